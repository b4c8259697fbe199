//! The helper that starts moto.

use cfnkit_testing::Moto;
use serde_json::json;

pub fn start() -> Moto {
    Moto::start_from(concat!(env!("CARGO_MANIFEST_DIR"), "/../.tools/venv/bin/moto_server")).unwrap()
}

#[tokio::test]
async fn a_json_api_can_be_called_and_a_reset_forgets_what_it_made() {
    let moto = start();
    let logs = async |action: &str, input| moto.call("logs", &format!("Logs_20140328.{action}"), input).await;
    logs("CreateLogGroup", json!({"logGroupName": "app"})).await;
    logs("PutRetentionPolicy", json!({"logGroupName": "app", "retentionInDays": 30})).await;
    assert_eq!(logs("DescribeLogGroups", json!({})).await["logGroups"][0]["retentionInDays"], 30);
    moto.reset().await;
    assert_eq!(logs("DescribeLogGroups", json!({})).await["logGroups"], json!([]));
}

#[test]
fn a_failed_start_says_why() {
    for (program, cause) in [("./no-such-moto", "Install it with"), ("false", "moto did not start")] {
        let error = Moto::start_from(program).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

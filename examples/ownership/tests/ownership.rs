//! Both types pass every rehearsal scenario against moto, which `make tools` installs.

use cfnkit_e2e::Emulator;
use cfnkit_testing::Rehearsal;
use serde::Deserialize;
use serde_json::json;

const PROVIDER: &str = env!("CARGO_BIN_EXE_ownership-provider");

#[tokio::test]
async fn no_stack_would_suffer_from_a_note() {
    #[derive(Deserialize)]
    struct Listing {
        #[serde(default, rename = "Contents")]
        objects: Vec<Object>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Object {
        key: String,
        e_tag: String,
    }
    let moto = &Emulator::moto().server;
    let rehearsal = (Rehearsal::new(PROVIDER).script("rehearsals/note.yaml").moto(moto))
        .furnish(async |_| moto.put("s3", "/notes/taken.txt", "somebody else's").await)
        .observe(async |_| {
            let listing: Listing = quick_xml::de::from_str(&moto.get("s3", "/notes").await).unwrap();
            listing.objects.into_iter().map(|object| (object.key, object.e_tag))
        });
    let report = rehearsal.run().await.unwrap();
    report.assert_complete();
    assert!(report.changed_world);
}

#[tokio::test]
async fn no_stack_would_suffer_from_a_log_retention() {
    let moto = &Emulator::moto().server;
    let logs = async |action: &str, input| moto.call("logs", &format!("Logs_20140328.{action}"), input).await;
    let rehearsal = (Rehearsal::new(PROVIDER).script("rehearsals/retention.yaml").moto(moto))
        .furnish(async |_| {
            for group in ["app", "unlimited"] {
                logs("CreateLogGroup", json!({"logGroupName": group})).await;
            }
            logs("PutRetentionPolicy", json!({"logGroupName": "app", "retentionInDays": 30})).await;
        })
        .observe(async |_| {
            let groups = logs("DescribeLogGroups", json!({})).await["logGroups"].as_array().unwrap().clone();
            groups
                .into_iter()
                .map(|group| (group["logGroupName"].to_string(), group["retentionInDays"].to_string()))
        });
    let report = rehearsal.run().await.unwrap();
    report.assert_complete();
    assert!(report.changed_world);
}

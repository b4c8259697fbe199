use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::{CREATE, Output, cfnkit, finish, invoke, run};

#[track_caller]
fn assert_refused(output: &Output, cause: &str) {
    assert_eq!((output.code, &*output.stdout), (2, ""), "{}", output.stderr);
    assert!(output.stderr.contains(cause), "{}", output.stderr);
}

#[tokio::test]
async fn an_unreadable_event_stops_the_run_before_any_is_sent() {
    let two_records = json!({"Records": [{"Sns": {"Message": "{}"}}, {"Sns": {"Message": "{}"}}]});
    let in_sns = json!({"Records": [{"Sns": {"Message": r#"{"A": 1, "A": 2}"#}}]});
    let cases = [
        (b"{\n  \"RequestType\": Create".to_vec(), "line 2"),
        (b"{\"A\": \"caf\xe9\"}".to_vec(), "save it as UTF-8"),
        (br#"{"A": {"B": 1, "B": 2}}"#.to_vec(), "A.B: The map has a duplicate key"),
        (
            in_sns.to_string().into_bytes(),
            "in its SNS message: line 1, column 10: A: The map has a duplicate key",
        ),
        (vec![b' '; (6 << 20) + 1], "larger than 6 MB"),
        (vec![b'['; 1000], "200 levels"),
        (two_records.to_string().into_bytes(), "one record"),
    ];
    for (content, cause) in cases {
        assert_refused(&finish(&mut cfnkit(&["invoke", CREATE, "-"]), &content).await, cause);
    }
    assert_refused(&run(&["invoke", CREATE, "missing.json"]).await, "missing.json");
}

#[tokio::test]
async fn an_event_of_no_known_protocol_shows_the_function_error() {
    let reports = invoke(&[json!({"hello": "world"})]).await.reports(1);
    assert!(reports[0]["Errors"][0].as_str().unwrap().starts_with("function error: "), "{reports:?}");
}

#[tokio::test]
async fn a_missing_provider_is_named() {
    assert_refused(&run(&["invoke", "--provider", "./nothing", CREATE]).await, "cannot run ./nothing");
}

#[tokio::test]
async fn a_crash_shows_the_logs_and_that_the_stack_would_hang() {
    let folder = tempfile::tempdir().unwrap();
    let provider = folder.path().join("bootstrap");
    fs::write(&provider, "#!/bin/sh\necho \"$LAST_WORDS\"\nexit 3\n").unwrap();
    fs::set_permissions(&provider, Permissions::from_mode(0o755)).unwrap();

    let mut command = cfnkit(&["invoke", "-e", "LAST_WORDS=a=b", CREATE]);
    let output = finish(command.env("CFNKIT_PROVIDER", &provider), b"").await;
    assert_eq!((output.code, &*output.stderr), (1, "a=b\n"));
    for text in ["FAILED", "exit status: 3", "no reply reached the ResponseURL"] {
        assert!(output.stdout.contains(text), "{}", output.stdout);
    }
}

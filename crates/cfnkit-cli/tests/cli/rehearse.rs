//! `cfnkit rehearse`

use serde_json::json;

use crate::{Output, run};

async fn rehearse(script: &str, flags: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rehearsal.yaml");
    std::fs::write(&path, script).unwrap();
    run(&[&["rehearse", path.to_str().unwrap()], flags].concat()).await
}

#[tokio::test]
async fn a_sound_provider_gets_a_table_and_exit_code_0() {
    let output =
        run(&["rehearse", "functions/upper.rehearsal.yaml", "--only", "replacement,lifecycle"]).await;
    let table = "Custom::Upper
  lifecycle                passed
  replacement              skipped  the script has no Replacing
  logs                     passed
2 passed, 1 skipped. The provider was not seen to change anything, so only its replies were judged.
";
    assert_eq!((output.code, output.stdout.as_str()), (0, table), "{}", output.stderr);
}

#[tokio::test]
async fn a_finding_is_in_the_json_and_gives_exit_code_1() {
    let flags = ["--json", "--logs", "-e", "WORD=farewell", "--", "/bin/sh", "-c", "echo $WORD; exit 3"];
    let output = rehearse("{Type: Custom::Any, Valid: {}}", &flags).await;
    let report = &output.reports(1)[0];
    let finding = json!({
        "Harm": "Hang",
        "Consequence": "the stack hangs until ServiceTimeout",
        "Detail": "Create got no reply: the process ended with exit status: 3",
    });
    assert_eq!(report["Passed"], false);
    assert_eq!(report["Scenarios"][0]["Findings"], json!([finding]));
    assert_eq!(report["Scenarios"][1]["Verdict"], "Skipped");
    assert_eq!(output.stderr, "lifecycle\n  farewell\n  farewell\n  farewell\n");
}

#[tokio::test]
async fn a_provider_or_an_endpoint_that_cannot_be_used_gives_exit_code_2() {
    for (flags, cause) in [
        (["--", "./no-such-provider"], "cannot run ./no-such-provider"),
        (["--endpoint-url", "https://127.0.0.1:0"], "write it as http://HOST:PORT"),
        (["--endpoint-url", "http://127.0.0.1:0"], "cannot use the endpoint http://127.0.0.1:0"),
    ] {
        let output = rehearse("{Type: Custom::Any, Valid: {}}", &flags).await;
        assert_eq!((output.code, output.stdout.as_str()), (2, ""));
        assert!(output.stderr.contains(cause), "{}", output.stderr);
    }
}

#[tokio::test]
async fn a_bad_script_is_refused_with_its_cause() {
    let deep = format!("Valid: {}{}", "[".repeat(40), "]".repeat(40));
    let large = format!("# {}", "x".repeat(1 << 20));
    for (script, cause) in [
        ("", "it must be a map with the keys Type, Valid"),
        ("- Type", "it must be a map with the keys Type, Valid"),
        ("Type: Custom::A\nValid: {}\nChange: {}", "\"Change\" is not a known key"),
        ("Type: A\nValid: {}", "Type must name a custom resource type"),
        ("Type: Custom::A", "Valid is missing"),
        ("Type: Custom::A\nValid: [a]", "Valid must be a map"),
        ("Type: Custom::A\nValid: {A: b}\nChanged: {A: b}", "Changed is the same as Valid"),
        ("Type: Custom::A\nValid: {}\nValid: {}", "line 3: Valid: This is a duplicate key"),
        ("Type: Custom::A\nValid:\n  A: !Ref B", "line 3: Ref is not resolved here"),
        ("Type: Custom::A\nValid:\n  A: ~", "line 3: CloudFormation allows no null"),
        (&deep, "nested more than 32 deep"),
        (&large, "larger than 1 MB"),
    ] {
        let output = rehearse(script, &[]).await;
        assert_eq!(output.code, 2, "{cause}");
        assert!(output.stderr.contains(cause), "{cause}: {}", output.stderr);
    }
}

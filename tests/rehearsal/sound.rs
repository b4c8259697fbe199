//! A sound provider passes however it works, and what cannot be seen is not called a pass.

use std::time::Duration;

use cfnkit_testing::{Fault, Harm, Operation, Scenario, Verdict};
use serde_json::json;

use crate::{another_aws, notes, with_verdict};

#[tokio::test]
async fn a_provider_that_owes_nothing_to_cfnkit_passes() {
    let report = notes("").run().await.unwrap();
    report.assert_complete();
    assert!(report.changed_world);
}

#[tokio::test]
async fn a_provider_may_hand_work_on_and_write_the_time() {
    notes("hands-on-once writes-the-time").run().await.unwrap().assert_complete();
}

#[tokio::test]
async fn a_rename_may_be_refused() {
    let rehearsal = notes("shares-its-name refuses-existing ignores-unknown-id");
    let report = rehearsal.only([Scenario::RenamedLogicalId]).run().await.unwrap();
    report.assert_complete();
    assert_eq!(report.rows[0].notes, ["the rename is refused, and the stack rolls back"]);
}

#[tokio::test]
async fn an_abandoned_lock_may_outlast_the_timeout() {
    let rehearsal = notes("locks-for-six-seconds").timeout(Duration::from_secs(2));
    rehearsal.only([Scenario::ShortDeadline]).run().await.unwrap().assert_complete();
}

#[tokio::test]
async fn an_abandoned_cfnkit_lease_is_not_waited_for() {
    let rehearsal = notes("leases-for-an-hour").only([Scenario::CrashAtEachCall, Scenario::ShortDeadline]);
    rehearsal.run().await.unwrap().assert_complete();
}

#[tokio::test]
async fn work_that_is_left_to_another_service_is_unobserved_rather_than_a_hang() {
    let accept_the_call = Fault::error(200, "Accepted", "").on(Operation::Unsupported);
    let rehearsal = notes("starts-state-machine").furnish(async |it| it.inject(accept_the_call.clone()));
    let report = rehearsal.only([Scenario::Lifecycle]).run().await.unwrap();
    assert_eq!(report.rows[0].verdict, Verdict::Unobserved, "{report}");
    assert!(report.rows[0].notes[0].contains("continues through states:StartExecution"), "{report}");
}

#[tokio::test]
async fn lambdas_retries_count_if_the_stack_waits_for_them() {
    for (service_timeout, passes) in [(600, true), (120, false)] {
        let valid =
            json!({"Bucket": "notes", "Name": "a", "Text": "first", "ServiceTimeout": service_timeout});
        let rehearsal = notes("replies-once leaves-retry-to-lambda")
            .script(json!({"Type": "Custom::Note", "Valid": valid}))
            .only([Scenario::FlakyResponseEndpoint]);
        let report = rehearsal.run().await.unwrap();
        assert_eq!(report.passed(), passes, "{report}");
    }
}

#[tokio::test]
async fn a_script_keeps_its_spelling_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rehearsal");
    for script in [
        "\u{feff}Type: Custom::Note\r\nValid: {Bucket: notes, Name: 007, Text: 1.10, Flag: yes}\r\n",
        r#"{"Type": "Custom::Note", "Valid": {"Bucket": "notes", "Name": "007", "Text": 1.10, "Flag": "yes"}}"#,
    ] {
        std::fs::write(&path, script).unwrap();
        let report = notes("logs-event").script(&path).only([Scenario::Lifecycle]).run().await.unwrap();
        let logs = &report.rows[0].logs;
        assert!(logs.contains(r#""Name":"007","Text":"1.10","Flag":"yes""#), "{logs}");
    }
}

#[tokio::test]
async fn work_in_a_service_that_the_sandbox_lacks_is_unobserved() {
    let report = notes("calls-dynamodb").only([Scenario::Lifecycle]).run().await.unwrap();
    assert_eq!(report.rows[0].verdict, Verdict::Unobserved, "{report}");
    assert!(report.rows[0].notes[0].contains("does not serve dynamodb:PutItem"), "{report}");
}

#[tokio::test]
async fn a_state_bucket_of_another_name_is_versioned_too() {
    let rehearsal = notes("").state_bucket("records").furnish(async |sandbox| {
        assert!(sandbox.put_object("records", "key", "").is_some(), "the write got no version id");
    });
    rehearsal.only([Scenario::Lifecycle]).run().await.unwrap().assert_complete();
}

#[tokio::test]
async fn another_aws_is_unobserved_by_default() {
    let (aws, server) = another_aws().await;
    let rehearsal = notes("deletes-nothing").endpoint(server.url());
    let report = rehearsal.only([Scenario::Lifecycle, Scenario::NoOpUpdate]).run().await.unwrap();
    assert_eq!(with_verdict(&report, Verdict::Unobserved).len(), 2, "{report}");
    assert_eq!(aws.objects("notes").len(), 2);
}

#[tokio::test]
async fn an_observer_finds_orphans_on_another_aws() {
    let (aws, server) = another_aws().await;
    let rehearsal = notes("forgets-cancellation hands-on-once")
        .endpoint(server.url())
        .state_bucket("records")
        .observe(async |_| aws.objects("notes").into_iter().map(|(key, object)| (key, object.etag)));
    let report = rehearsal.run().await.unwrap();

    assert_eq!(with_verdict(&report, Verdict::Failed), [Scenario::OvertakenCreate], "{report}");
    assert_eq!(with_verdict(&report, Verdict::Passed).len(), Scenario::all().len() - 1);
    assert!(report.rows.iter().flat_map(|row| &row.findings).all(|finding| finding.harm == Harm::Orphan));
    assert!(!aws.objects("records").is_empty());
}

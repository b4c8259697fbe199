//! Each flaw is found by its scenario, as the harm that it does and no other.

use std::time::Duration;

use cfnkit_testing::Harm::*;
use cfnkit_testing::Scenario::*;
use cfnkit_testing::{Harm, Rehearsal, Scenario, Verdict};
use serde_json::json;

use crate::{another_aws, notes, with_verdict};

pub async fn expect(rehearsal: Rehearsal<'_>, scenario: Scenario, expected: &[Harm], evidence: &str) {
    let report = rehearsal.only([scenario]).run().await.unwrap();
    let findings = report.rows[0].findings.iter().chain(&report.log_findings);
    assert_eq!(findings.map(|finding| finding.harm).collect::<Vec<_>>(), expected, "{report}");
    assert!(!report.passed() && report.to_string().contains(evidence), "{report}");
}

macro_rules! flaws {
    ($($test:ident: $quirks:literal in $scenario:ident => $harms:expr, $evidence:literal;)*) => {$(
        #[tokio::test]
        async fn $test() {
            expect(notes($quirks), $scenario, &$harms, $evidence).await;
        }
    )*};
}

flaws! {
    an_error_with_no_reply_hangs:
        "raises" in FailedCreate => [Hang], "failed with \"Text must be text\"";
    a_failed_start_hangs:
        "fails-to-start" in Lifecycle => [Hang], "failed with \"no module named app\"";
    endless_self_invocation_hangs:
        "hands-on-forever" in Lifecycle => [Hang], "invoked itself 16 times";
    one_try_at_replying_hangs:
        "replies-once" in FlakyResponseEndpoint => [Hang], "not sent again";
    taking_a_503_for_delivery_hangs:
        "ignores-reply-status" in FlakyResponseEndpoint => [Hang], "lost 2 times";
    a_malformed_put_hangs:
        "sends-content-type" in Lifecycle => [Hang], "Content-Type is not empty";
    waiting_past_the_deadline_hangs:
        "ignores-deadline" in ShortDeadline => [Hang], "timed out after 3s";
    too_much_data_is_a_bad_reply:
        "returns-too-much" in Lifecycle => [BadReply], "at most 4096";
    a_failure_with_no_id_is_a_bad_reply:
        "fails-without-id" in FailedCreate => [BadReply], "PhysicalResourceId";
    a_logged_event_leaks_its_url:
        "logs-event" in Lifecycle => [UrlLeaked], "signed URL in the logs";
    refusing_a_duplicate_fails_a_deployment:
        "refuses-existing" in DuplicatesInSequence => [DeploymentFails], "one of the replies";
    refusing_a_failed_id_fails_the_rollback:
        "refuses-unknown-id" in FailedCreate => [RollbackFails], "Delete said FAILED";
    refusing_a_made_up_id_fails_the_rollback:
        "refuses-unknown-id" in CancelledCreate => [RollbackFails], "rollback fails";
    checking_old_properties_fails_the_rollback:
        "checks-old-properties" in FailedUpdate => [RollbackFails], "Update said FAILED";
    a_failing_delete_fails_cleanup_and_deletion:
        "cannot-delete" in Replacement => [CleanupFails, DeletionFails], "cannot be deleted";
    deleting_nothing_leaves_an_orphan:
        "deletes-nothing" in Lifecycle => [Orphan], "s3://notes/a-";
    ignoring_a_made_up_id_leaves_an_orphan:
        "ignores-unknown-id" in CancelledCreate => [Orphan], "orphan left";
    ignoring_a_half_made_resource_leaves_an_orphan:
        "ignores-unknown-id" in ShortDeadline => [Orphan], "orphan left";
    creating_after_the_delete_leaves_an_orphan:
        "forgets-cancellation" in OvertakenCreate => [Orphan], "orphan left";
    random_names_leave_an_orphan_in_sequence:
        "names-at-random" in DuplicatesInSequence => [TwoIds, Orphan], "orphan left";
    random_names_leave_an_orphan_together:
        "names-at-random" in DuplicatesTogether => [TwoIds, Orphan], "orphan left";
    a_needless_new_id_deletes_the_resource:
        "new-id-each-time" in Lifecycle => [LiveDeleted], "cleanup's Delete";
    a_new_id_for_no_change_deletes_the_resource:
        "new-id-each-time" in NoOpUpdate => [LiveDeleted], "cleanup's Delete";
    a_failure_with_a_new_id_deletes_the_resource:
        "fails-with-new-id" in FailedUpdate => [LiveDeleted], "after the rollback";
    deleting_during_a_replacement_loses_the_resource:
        "deletes-old-at-once" in RolledBackReplacement => [LiveDeleted], "after the rollback";
    a_rename_deletes_a_shared_resource:
        "shares-its-name" in RenamedLogicalId => [LiveDeleted], "the live resource is deleted";
    a_refused_rename_may_still_delete_it:
        "shares-its-name refuses-existing" in RenamedLogicalId => [LiveDeleted], "after the rollback";
    a_second_stack_deletes_a_shared_resource:
        "shares-its-name" in SecondStack => [LiveDeleted], "when the second stack is deleted";
    a_refused_second_stack_may_still_delete_it:
        "shares-its-name refuses-existing" in SecondStack => [LiveDeleted], "the second stack's rollback";
    refusing_a_foreign_id_blocks_the_deletion:
        "refuses-unknown-id" in ForeignPhysicalId => [DeletionFails], "Delete said FAILED";
    replacing_a_foreign_id_deletes_the_resource:
        "replaces-foreign-id" in ForeignPhysicalId => [LiveDeleted], "cleanup's Delete";
    random_names_leave_an_orphan_after_a_crash:
        "names-at-random" in CrashAtEachCall => [Orphan], "interrupted at the Create's call 2 (PUT /notes/a-";
    an_ignored_rollback_leaves_the_change:
        "only-moves-forward" in RolledBackUpdate => [NotRestored], "as the update left it";
    deleting_a_foreign_object_harms_a_neighbour:
        "deletes-foreign-object" in Lifecycle => [NeighbourHarmed], "s3://notes/somebody-elses";
    wiping_the_notifications_harms_a_neighbour:
        "wipes-notifications" in Lifecycle => [NeighbourHarmed], "notification somebody-elses of bucket notes";
    an_update_without_data_breaks_get_att:
        "forgets-attributes" in NoOpUpdate => [AttributeLost], "omitted attributes that Create returned: Path";
    invalid_properties_must_fail_a_create:
        "accepts-anything" in FailedCreate => [InvalidAccepted], "SUCCESS";
    invalid_properties_must_fail_an_update:
        "accepts-anything" in FailedUpdate => [InvalidAccepted], "SUCCESS";
}

#[tokio::test]
async fn two_ids_are_found_where_nothing_is_observed() {
    let (_aws, server) = another_aws().await;
    for scenario in [DuplicatesInSequence, DuplicatesTogether] {
        let rehearsal = notes("names-at-random").endpoint(server.url());
        expect(rehearsal, scenario, &[TwoIds], "Create succeeded with notes/a-").await;
    }
}

#[tokio::test]
async fn harm_to_a_neighbour_is_found() {
    let rehearsal = notes("deletes-neighbour")
        .furnish(async |sandbox| drop(sandbox.put_object("notes", "neighbour", "not yours")));
    expect(rehearsal, Lifecycle, &[NeighbourHarmed], "s3://notes/neighbour").await;
}

#[tokio::test]
async fn a_finding_in_the_lifecycle_does_not_stop_the_other_scenarios() {
    let rehearsal = notes("never-returns").timeout(Duration::from_millis(200));
    let report = rehearsal.only([Lifecycle, FailedCreate, SecondStack]).run().await.unwrap();
    assert_eq!(report.rows[0].findings[0].detail, "Create got no reply: the function timed out after 200ms");
    assert_eq!(with_verdict(&report, Verdict::Failed), [Lifecycle, FailedCreate, SecondStack]);
}

#[tokio::test]
async fn a_handler_that_answers_with_its_log_stream_is_judged_by_its_effects() {
    let rehearsal = || notes("names-after-log-stream forgets-cancellation");
    expect(rehearsal(), Lifecycle, &[LiveDeleted], "Delete was answered with another physical id").await;
    rehearsal().only([FailedCreate, RenamedLogicalId]).run().await.unwrap().assert_complete();
}

#[tokio::test]
async fn each_invalid_set_is_played_and_a_finding_names_its_set() {
    let note = |bucket: &str, text| json!({"Bucket": bucket, "Name": "a", "Text": text});
    let invalid = [note("notes", json!([])), note("missing", json!("b")), note("notes", json!("accepted"))];
    let script = json!({"Type": "Custom::Note", "Valid": note("notes", json!("a")), "Invalid": invalid});
    for scenario in [FailedCreate, FailedUpdate] {
        expect(notes("").script(script.clone()), scenario, &[InvalidAccepted], "(with set 3 of Invalid)")
            .await;
    }
}

#[tokio::test]
async fn control_characters_in_a_reason_are_spelt_out() {
    let rehearsal = notes("fails-with-control-characters");
    expect(rehearsal, Lifecycle, &[DeploymentFails], r"FAILED: red\u{1b}[31m\u{9b}2J").await;
}

// Nothing is asked of the process, so the wait for it can pass on a paused clock.
#[tokio::test(start_paused = true)]
async fn a_process_that_never_asks_for_an_event_is_told_from_a_slow_handler() {
    expect(notes("never-starts"), Lifecycle, &[Hang], "asked for no event within 10s").await;
}

#[tokio::test]
#[should_panic = "orphan left"]
async fn a_failed_assertion_shows_the_table() {
    notes("deletes-nothing").only([Lifecycle]).run().await.unwrap().assert_passed();
}

#[tokio::test]
async fn a_new_id_for_the_same_properties_is_noted() {
    for (quirks, is_noted) in [("new-id-each-time", true), ("", false)] {
        let report = notes(quirks).only([NoOpUpdate]).run().await.unwrap();
        assert_eq!(
            report.rows[0].notes.iter().any(|note| note.contains("gave a new id")),
            is_noted,
            "{report}"
        );
    }
}

//! A script's exemption turns the finding that it names into a note, and no other.

use cfnkit_testing::Harm::{CleanupFails, DeletionFails};
use cfnkit_testing::{Rehearsal, Scenario};
use serde_json::{Value, json};

use crate::flaws::expect;
use crate::notes;

/// Without exemptions, its replacement finds that the cleanup fails, and then that the deletion does.
fn cannot_delete<'a>(exemptions: Value) -> Rehearsal<'a> {
    notes("cannot-delete").script(json!({
        "Type": "Custom::Note",
        "Valid": {"Bucket": "notes", "Name": "a", "Text": "first"},
        "Replacing": {"Bucket": "notes", "Name": "b", "Text": "first"},
        "Exemptions": exemptions,
    }))
}

#[tokio::test]
async fn an_exempt_finding_becomes_a_note_and_other_harms_are_still_found() {
    let exemptions =
        json!([{"Harm": "CleanupFails", "Scenarios": ["replacement"], "Because": "It is locked."}]);
    let note = "exempt: cleanup fails, and the stack abandons the resource. It is locked.";
    expect(cannot_delete(exemptions), Scenario::Replacement, &[DeletionFails], note).await;
}

#[tokio::test]
async fn an_exemption_for_another_scenario_or_another_failure_does_not_apply() {
    let exemptions = json!([
        {"Harm": "CleanupFails", "Scenarios": ["lifecycle"], "Because": "It is locked."},
        {"Harm": "DeletionFails", "AfterFailure": "another reason", "Because": "It is locked."},
    ]);
    expect(cannot_delete(exemptions), Scenario::Replacement, &[CleanupFails, DeletionFails], "FAILED").await;
}

#[tokio::test]
async fn a_bad_exemption_is_refused_with_its_cause() {
    for (exemptions, cause) in [
        (json!({"Harm": "Orphan"}), "Exemptions must be a list"),
        (json!(["Orphan"]), "expected a map with Harm and Because"),
        (json!([{"Harm": "Orphan"}]), "item 1 of Exemptions: missing field `Because`"),
        (json!([{"Harm": "Orphan", "Because": " "}]), "Because must say why"),
        (json!([{"Harm": "Orfan", "Because": "x"}]), "unknown variant `Orfan`"),
        (json!([{"Harm": "Orphan", "Because": "x", "Scenario": "lifecycle"}]), "unknown field `Scenario`"),
        (json!([{"Harm": "Orphan", "Because": "x", "Scenarios": ["crash"]}]), "\"crash\" is not a scenario"),
    ] {
        let error = cannot_delete(exemptions).run().await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

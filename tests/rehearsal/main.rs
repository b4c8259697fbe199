//! Rehearsals of the ready resources, and of the rehearsal itself.

mod added_service;
mod exemptions;
mod flaws;
mod moto;
mod ownership;
mod ready;
mod sound;

use cfnkit_testing::{Rehearsal, Report, Sandbox, Scenario, Server, Verdict};
use serde_json::json;

const FLAWED_PROVIDER: &str = env!("CARGO_BIN_EXE_flawed-provider");

/// A rehearsal of the note provider, with quirks that are separated by spaces.
fn notes<'a>(quirks: &str) -> Rehearsal<'a> {
    let script = json!({
        "Type": "Custom::Note",
        "Valid": {"Bucket": "notes", "Name": "a-${Unique}", "Text": "first"},
        "Changed": {"Bucket": "notes", "Name": "a-${Unique}", "Text": "second"},
        "Replacing": {"Bucket": "notes", "Name": "b-${Unique}", "Text": "first"},
        "Invalid": {"Bucket": "notes", "Name": "a-${Unique}", "Text": ["not", "text"]},
    });
    Rehearsal::new(FLAWED_PROVIDER).args(quirks.split_whitespace()).script(script)
}

async fn another_aws() -> (Sandbox, Server) {
    let aws = Sandbox::new();
    aws.create_bucket("notes");
    aws.create_bucket("records");
    let server = aws.serve().await.unwrap();
    (aws, server)
}

fn with_verdict(report: &Report, verdict: Verdict) -> Vec<Scenario> {
    report.rows.iter().filter(|row| row.verdict == verdict).map(|row| row.scenario).collect()
}

//! Every type in the provider's catalog passes the script beside its sample events.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use cfnkit_schema::{Catalog, Kind};
use cfnkit_testing::{Entry, Rehearsal, Sandbox, Scenario, Verdict};

use crate::{FLAWED_PROVIDER, with_verdict};

const EVENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../events");

#[tokio::test]
async fn every_ready_type_passes_its_rehearsal() {
    let provider = Path::new(FLAWED_PROVIDER).with_file_name("cfnkit-provider");
    let described = Command::new(&provider).arg("--describe").env_clear().output();
    let described = described.expect("the provider is built: run `cargo test --workspace`");
    let catalog: Catalog = serde_json::from_slice(&described.stdout).unwrap();

    let mut unrehearsed: BTreeSet<_> = catalog.types.iter().map(|it| it.name.clone()).collect();
    for script in scripts() {
        let rehearsal = Rehearsal::new(&provider).script(script).furnish(async |it| add_neighbours(it));
        let report = rehearsal.run().await.unwrap();
        report.assert_passed();
        if catalog.get(&report.resource_type).unwrap().kind == Kind::Resource {
            report.assert_complete();
            assert!(report.changed_world, "{report}");
        } else {
            let replacements = [Scenario::Replacement, Scenario::RolledBackReplacement];
            assert_eq!(with_verdict(&report, Verdict::Skipped), replacements, "{report}");
        }
        unrehearsed.remove(&report.resource_type);
    }
    assert!(unrehearsed.is_empty(), "put a rehearsal.yaml beside the sample events of {unrehearsed:?}");
}

fn scripts() -> Vec<PathBuf> {
    let folders = std::fs::read_dir(EVENTS).unwrap().map(|folder| folder.unwrap().path());
    let files = folders.flat_map(|folder| folder.read_dir().unwrap()).map(|file| file.unwrap().path());
    files.filter(|path| path.to_string_lossy().ends_with("rehearsal.yaml")).collect()
}

/// What belongs to somebody else, and has to be there at the end.
fn add_neighbours(sandbox: &Sandbox) {
    let queue = "arn:aws:sqs:us-east-1:123456789012:audit";
    sandbox.allow_destination(queue);
    for bucket in sandbox.buckets() {
        sandbox.set_notification(&bucket, [Entry::new("audit", queue, &["s3:ObjectRemoved:*"])]);
    }
    for function in sandbox.functions() {
        sandbox.publish_version(&function, "Somebody else's").unwrap();
    }
}

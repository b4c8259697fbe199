//! Every type in the provider's catalog passes the script beside its sample events.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use cfnkit_schema::{Catalog, Kind};
use cfnkit_testing::{Entry, Rehearsal, Sandbox, Scenario, Verdict};
use futures_util::stream::{self, StreamExt, TryStreamExt};

use crate::with_verdict;

const EVENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../events");
/// Much of a rehearsal is spent waiting for deadlines.
const PARALLEL_SCRIPTS: usize = 3;

#[tokio::test]
async fn every_ready_type_passes_its_rehearsal() {
    let provider = cfnkit_e2e::built("cfnkit-provider");
    let described = Command::new(&provider).arg("--describe").env_clear().output().unwrap();
    let catalog: Catalog = serde_json::from_slice(&described.stdout).unwrap();

    let mut unrehearsed: BTreeSet<_> = catalog.types.iter().map(|it| it.name.clone()).collect();
    let rehearsals = stream::iter(scripts())
        .map(|script| Rehearsal::new(&provider).script(script).furnish(async |it| add_neighbours(it)).run());
    let reports: Vec<_> = rehearsals.buffer_unordered(PARALLEL_SCRIPTS).try_collect().await.unwrap();
    let failed: String = reports.iter().filter(|report| !report.passed()).map(ToString::to_string).collect();
    assert!(failed.is_empty(), "\n{failed}");
    for report in reports {
        if catalog.get(&report.resource_type).unwrap().kind == Kind::Resource {
            report.assert_complete();
            // That type acts only on its own stack's buckets, and a rehearsal's stack has none.
            assert_eq!(report.changed_world, report.resource_type != "Custom::EmptyOnDelete", "{report}");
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

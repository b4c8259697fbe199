//! What the provider takes up: as a package, and in memory over a long life.

use std::io::Write as _;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use serde_json::json;

use crate::notification::{BUCKET, make_bucket, properties};
use crate::provider::Provider;
use crate::sample::{Metric, Sample};
use crate::stage::{Setup, Stage, answer};
use crate::usage;

/// The binary and the API models beside it, as a zip stores them, without the zip's 200 bytes of headers.
pub fn zipped(setup: &Setup) -> Result<Sample> {
    let mut bytes = 0;
    for path in [&setup.provider, &setup.models] {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(&std::fs::read(path)?)?;
        bytes += encoder.finish()?.len();
    }
    Ok(Sample::default().with(Metric::Size, bytes as f64 / f64::from(1 << 20)))
}

/// 10,000 requests to one process: a function's Create and a notification's whole life, in turn.
pub async fn warm(stage: &Stage<'_>) -> Result<Sample> {
    let (sandbox, function) = (&stage.sandbox, stage.function()?);
    make_bucket(sandbox);
    let entry = |prefix| properties(Provider::Cfnkit, prefix);
    let mut early = None;
    for round in 0..2500 {
        // A bucket's record remembers an hour's removals, so one bucket would measure that and not a leak.
        sandbox.delete_object(cfnkit_testing::STATE_BUCKET, &format!("bucket/{BUCKET}.json"));
        let resource = |name, kind| sandbox.resource(&format!("app-{round}"), name, kind);
        answer(&function, &resource("Name", "Custom::Upper").create(json!({"Value": "hello"}))).await?;
        let trigger = resource("Trigger", "Custom::BucketNotification");
        let create = trigger.create(entry("old-"));
        answer(&function, &create).await?;
        let id = create.reply()?.physical_id;
        answer(&function, &trigger.update(&id, entry("old-"), entry("new-"))).await?;
        answer(&function, &trigger.delete(&id, entry("new-"))).await?;
        if round == 250 {
            let pid = function.pid().context("the process ended")?;
            early = Some((pid, usage::peak_megabytes(pid)?));
        }
    }
    let (pid, early) = early.context("there were too few rounds")?;
    ensure!(function.pid() == Some(pid), "the process did not last");
    let memory = usage::peak_megabytes(pid)?;
    Ok(Sample::default().with(Metric::Memory, memory).with(Metric::MemoryDrift, memory - early))
}

//! `Custom::BucketContents`, beside CDK's `BucketDeployment`.

use std::io::Write as _;
use std::time::Duration;

use anyhow::{Result, ensure};
use cfnkit_testing::{Event, Operation, Resource};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use serde_json::{Value, json};

use crate::provider::Provider;
use crate::sample::{Metric, Sample};
use crate::stage::{Setup, Stage};

const TYPE: &str = "Custom::BucketContents";
const ROLE: &str = "arn:aws:iam::123456789012:role/cfnkit/bench";
const SITE: &str = "site";
const SOURCES: &str = "sources";
const SITE_FILES: usize = 2500;
/// A short run varies too much to be compared once.
const CROWDED_RUNS: usize = 7;

type Files = Vec<(String, Vec<u8>)>;

#[derive(Clone, Copy)]
pub enum Contents {
    /// A Create of 2,500 small files.
    Site,
    /// An Update of those files in which one differs.
    OneChange,
    /// A Create of one file of 2 GB, and of a tenth of that.
    LargeFile,
    /// A Create of 100,000 small files, and of a tenth of that.
    ManyFiles,
    /// A Create of two files among a million objects, and in an empty bucket.
    CrowdedBucket,
}

impl Contents {
    pub async fn run(self, provider: Provider, setup: &Setup) -> Result<Sample> {
        let create = async |files: Files| {
            let stage = new_stage(provider, setup).await?;
            let event = resource(&stage).create(release(&stage, "1.zip", &files)?);
            deploy(&stage, event, &files).await
        };
        match self {
            Self::Site => create(small_files(setup.scaled(SITE_FILES))).await,
            Self::OneChange => change_one(&new_stage(provider, setup).await?, setup.scaled(SITE_FILES)).await,
            Self::LargeFile => {
                let (size, file) = (setup.scaled(2 << 30), |size| vec![("large.txt".into(), text(0, size))]);
                create(file(size)).await?.with_growth_from(&create(file(size / 10)).await?)
            }
            Self::ManyFiles => {
                let count = setup.scaled(100_000);
                create(small_files(count)).await?.with_growth_from(&create(small_files(count / 10)).await?)
            }
            Self::CrowdedBucket => crowded(&new_stage(provider, setup).await?, setup.scaled(1_000_000)).await,
        }
    }
}

async fn new_stage(provider: Provider, setup: &Setup) -> Result<Stage<'_>> {
    let stage = Stage::new(provider, setup).await?;
    if provider == Provider::Cfnkit {
        stage.remove_scratch()?;
    }
    stage.sandbox.set_latency(Duration::from_millis(20));
    stage.sandbox.create_role(ROLE, None);
    [SITE, SOURCES].into_iter().for_each(|bucket| stage.sandbox.create_bucket(bucket));
    Ok(stage)
}

fn resource(stage: &Stage<'_>) -> Resource {
    stage.sandbox.resource("app", "Site", TYPE)
}

/// Runs `event`, after which the bucket has to hold exactly `files`.
async fn deploy(stage: &Stage<'_>, event: Event, files: &Files) -> Result<Sample> {
    let mut sample = stage.run(&[event]).await?;
    if stage.provider == Provider::BucketDeployment {
        // The AWS CLI does the work, and its processes have ended before their memory can be read.
        sample = sample.without(Metric::Memory);
    }
    let objects = stage.sandbox.objects(SITE);
    ensure!(objects.len() == files.len(), "the bucket has {} objects, not {}", objects.len(), files.len());
    for (key, content) in files {
        ensure!(objects.get(key).is_some_and(|it| it.body == *content), "{key} is missing or wrong");
    }
    let calls = stage.sandbox.calls().into_iter().filter(|call| call.resource == SITE);
    let writes = calls.filter(|call| matches!(call.operation, Operation::PutObject | Operation::CopyObject));
    Ok(sample.with(Metric::Writes, writes.count() as f64))
}

async fn change_one(stage: &Stage<'_>, count: usize) -> Result<Sample> {
    let mut files = small_files(count);
    let old = release(stage, "1.zip", &files)?;
    let create = [resource(stage).create(old.clone())];
    stage.run(&create).await?;
    // The size stays, so that only the bytes show the change.
    files[count / 2].1[0] = b'#';
    let new = release(stage, "2.zip", &files)?;
    deploy(stage, resource(stage).update(&create[0].reply()?.physical_id, old, new), &files).await
}

async fn crowded(stage: &Stage<'_>, others: usize) -> Result<Sample> {
    let sandbox = &stage.sandbox;
    (0..others).for_each(|number| drop(sandbox.put_object(SITE, &format!("uploads/{number:07}"), "x")));
    let (mut in_crowded, mut in_empty) = (Vec::new(), Vec::new());
    for run in 0..CROWDED_RUNS {
        // One key sorts before the other objects and one after, so a listing between the two would read them all.
        let files = Files::from(
            [format!("app-{run}.js"), format!("web-{run}.html")].map(|key| (key, text(run, 2000))),
        );
        let (mut properties, empty) =
            (release(stage, &format!("{run}.zip"), &files)?, format!("empty-{run}"));
        sandbox.create_bucket(&empty);
        for (bucket, samples) in [(SITE, &mut in_crowded), (&empty, &mut in_empty)] {
            properties["BucketName"] = bucket.into();
            let resource = sandbox.resource(&format!("{bucket}-{run}"), "Site", TYPE);
            samples.push(stage.run(&[resource.create(properties.clone())]).await?);
            for (key, content) in &files {
                ensure!(
                    sandbox.object(bucket, key).is_some_and(|it| it.body == *content),
                    "{key} is missing or wrong"
                );
            }
        }
    }
    ensure!(sandbox.objects(SITE).len() == others + 2 * CROWDED_RUNS, "other objects were deleted");
    let sample = Sample::median(&in_crowded);
    let ratio = sample.require(Metric::Time)? / Sample::median(&in_empty).require(Metric::Time)?;
    Ok(sample.with(Metric::Crowding, ratio))
}

/// Stores `files` as a zip under `key`, and gives the properties with which the stage's provider deploys it.
fn release(stage: &Stage<'_>, key: &str, files: &Files) -> Result<Value> {
    let mut bytes = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut bytes);
    for (name, content) in files {
        let file = archive.new_file(name.as_str()).compression_method(CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start()?;
        let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
        writer.write_all(content)?;
        let (encoder, descriptor) = writer.finish()?;
        encoder.finish()?;
        entry.finish(descriptor)?;
    }
    archive.finish()?;
    stage.sandbox.put_object(SOURCES, key, bytes);
    Ok(if stage.provider == Provider::BucketDeployment {
        json!({"SourceBucketNames": [SOURCES], "SourceObjectKeys": [key], "DestinationBucketName": SITE})
    } else {
        json!({"RoleArn": ROLE, "BucketName": SITE, "Sources": [{"S3Bucket": SOURCES, "S3Key": key}]})
    })
}

/// Files of 1 to 7 KB, a hundred to a folder. Every tenth is a page.
fn small_files(count: usize) -> Files {
    let file = |number: usize| {
        let extension = if number.is_multiple_of(10) { "html" } else { "js" };
        (format!("{:04}/{number:06}.{extension}", number / 100), text(number, (1 + number % 7) << 10))
    };
    (0..count).map(file).collect()
}

/// Random words from a small vocabulary, which deflate to a fraction of their size as source code does.
fn text(seed: usize, size: usize) -> Vec<u8> {
    const WORDS: [&str; 8] =
        ["function ", "return ", "const ", "value", "element", " = ", "();\n", "document."];
    let (mut random, mut text) = (fastrand::Rng::with_seed(seed as u64), Vec::with_capacity(size + 16));
    while text.len() < size {
        text.extend_from_slice(WORDS[random.usize(..WORDS.len())].as_bytes());
    }
    text.truncate(size);
    text
}

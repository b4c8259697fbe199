//! What exists before any stack does, and what must exist after.

use std::collections::BTreeSet;
use std::time::{Duration, UNIX_EPOCH};

use cfnkit_testing::{Code, Entry, Sandbox, Snapshot, code_sha256, zip};
use fastrand::Rng;
use serde_json::{Value, json};

pub const BUCKETS: [&str; 2] = ["one", "two"];
pub const COLOURS: [&str; 3] = ["blue", "green", "own"];
pub const QUEUE: &str = "arn:aws:sqs:us-east-1:123456789012:jobs";
pub const FUNCTION: &str = "api";

#[derive(Clone)]
pub struct Account {
    pub sandbox: Sandbox,
    /// A stale read may leave the EventBridge switch on, which is a documented limit. So a history has stale
    /// reads or the switch, never both.
    pub has_stale_reads: bool,
    foreign: Entry,
    latest: Snapshot,
    older_version: Option<u64>,
}

impl Account {
    pub fn new(random: &mut Rng) -> Self {
        let sandbox = Sandbox::starting_at(UNIX_EPOCH + Duration::from_secs(1_800_000_000));
        sandbox.set_latency(Duration::from_millis(20));
        sandbox.set_update_delay(Duration::from_millis(50));
        sandbox.publish_compares_content(random.bool());
        sandbox.allow_destination(QUEUE);
        let destination = if random.bool() { QUEUE.to_owned() } else { format!("{QUEUE}-deleted") };
        let foreign = Entry::new("theirs", &destination, &["s3:ObjectCreated:*"]).prefix("theirs/");
        for bucket in BUCKETS {
            sandbox.create_bucket(bucket);
            // Twice, so that a stale read has it too.
            (0..2).for_each(|_| sandbox.set_notification(bucket, [foreign.clone()]));
        }
        sandbox.create_bucket("code");
        COLOURS.into_iter().for_each(|colour| _ = sandbox.put_object("code", colour, zip(colour)));
        let settings = json!({"Environment": {"Variables": {"COLOUR": "own"}}});
        sandbox.create_function(FUNCTION, Code::Zip(zip("own")), settings).unwrap();
        let older_version = random.bool().then(|| sandbox.publish_version(FUNCTION, "theirs").unwrap());
        Self {
            latest: sandbox.latest(FUNCTION),
            sandbox,
            has_stale_reads: random.bool(),
            foreign,
            older_version,
        }
    }

    /// Nothing foreign has changed, each of the `owned` ids and properties is there, and nothing else is.
    pub fn check(&self, owned: &[(&str, &Value)]) {
        for bucket in BUCKETS {
            let found = self.sandbox.notification(bucket);
            assert!(found.entries.contains(&self.foreign), "the foreign entry has changed");
            let wanted =
                || owned.iter().map(|(_, properties)| properties).filter(|it| it["BucketName"] == bucket);
            let prefixes: BTreeSet<_> =
                wanted().filter_map(|it| it["Prefix"].as_str()).chain(["theirs/"]).collect();
            assert_eq!(
                found.entries.iter().flat_map(|it| it.prefix.as_deref()).collect::<BTreeSet<_>>(),
                prefixes
            );
            assert_eq!(found.event_bridge, wanted().any(|it| it["EventBridge"] == true), "the switch");
        }

        assert_eq!(self.sandbox.latest(FUNCTION), self.latest, "$LATEST has changed");
        let mut versions = self.sandbox.versions(FUNCTION);
        if let Some(number) = self.older_version {
            versions.remove(&number).expect("the foreign version is there");
        }
        for (arn, properties) in owned.iter().filter(|(_, properties)| properties["FunctionName"] == FUNCTION)
        {
            let number = arn.rsplit(':').next().unwrap().parse().unwrap();
            let version = versions.remove(&number).expect("a live version is there, and is not shared");
            let colour = properties["Code"]["S3Key"].as_str().unwrap();
            assert_eq!(version.code_sha256, code_sha256(&zip(colour)));
            assert_eq!(
                &version.settings["Environment"],
                properties.get("Environment").unwrap_or(&self.latest.settings["Environment"])
            );
        }
        assert!(versions.is_empty(), "orphaned versions: {versions:?}");
    }
}

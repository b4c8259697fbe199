//! `Custom::BucketContents`.

mod archives;
mod lifecycle;
mod model;
mod neighbours;
mod scale;
mod stored;
mod zip;

use std::collections::BTreeMap;

use cfnkit_testing::{InMemory, Operation, Sandbox, TestStack};
use serde_json::{Value, json};

use self::zip::{deflated, zip};
use crate::says;

const CONTENTS: &str = "Custom::BucketContents";
const ROLE: &str = "arn:aws:iam::123456789012:role/cfnkit/contents";
const SITE: &str = "site";
const SOURCES: &str = "sources";

fn setup() -> (InMemory, Sandbox, TestStack) {
    let world = crate::world();
    world.sandbox.create_role(ROLE, None);
    [SITE, SOURCES].into_iter().for_each(|bucket| world.sandbox.create_bucket(bucket));
    let (sandbox, stack) = (world.sandbox.clone(), world.stack("app"));
    (world, sandbox, stack)
}

/// Stores `archive` under `key`, and gives the properties that deploy it.
fn from_bytes(sandbox: &Sandbox, key: &str, archive: Vec<u8>) -> Value {
    sandbox.put_object(SOURCES, key, archive);
    json!({"RoleArn": ROLE, "BucketName": SITE, "Sources": [{"S3Bucket": SOURCES, "S3Key": key}]})
}

/// `files` is an object of names and texts.
fn release(sandbox: &Sandbox, key: &str, files: Value) -> Value {
    let files = files.as_object().unwrap().iter().map(|(name, text)| deflated(name, text.as_str().unwrap()));
    from_bytes(sandbox, key, zip(files))
}

/// Each key of the site, with its text.
fn site(sandbox: &Sandbox) -> Value {
    let objects = sandbox.objects(SITE).into_iter();
    json!(BTreeMap::from_iter(objects.map(|(key, it)| (key, String::from_utf8_lossy(&it.body).into_owned()))))
}

/// The changes that were asked of the site since the last time: a written key, or `-` for a batch of deletes.
fn take_changes(sandbox: &Sandbox) -> Vec<String> {
    let calls = sandbox.calls().into_iter().filter(|call| call.resource == SITE);
    sandbox.clear_calls();
    let changes = calls.filter_map(|call| match call.operation {
        Operation::PutObject | Operation::CopyObject => Some(call.key),
        Operation::DeleteObjects => Some("-".into()),
        _ => None,
    });
    changes.collect()
}

const NO_CHANGES: [&str; 0] = [];

//! What somebody else keeps in each bucket, so that a provider that clears too much is seen to.

use super::script::Script;
use crate::{Entry, Sandbox};

const NAME: &str = "somebody-elses";
const QUEUE: &str = "arn:aws:sqs:us-east-1:123456789012:somebody-elses";

/// Events that overlap none but themselves, the least used first.
const EVENTS: [&str; 3] =
    ["s3:ReducedRedundancyLostObject", "s3:IntelligentTiering", "s3:LifecycleTransition"];

/// Gives each bucket an object, and a notification entry for an event that the script does not name.
pub(super) fn add(sandbox: &Sandbox, script: &Script) {
    let written: String = script.workable().map(ToString::to_string).collect();
    let event = EVENTS.into_iter().find(|event| !written.contains(event));
    sandbox.allow_destination(QUEUE);
    for bucket in sandbox.buckets() {
        sandbox.put_object(&bucket, NAME, "Not the provider's.");
        sandbox.set_notification(&bucket, event.map(|event| Entry::new(NAME, QUEUE, &[event])));
    }
}

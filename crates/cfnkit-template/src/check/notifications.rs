//! What S3 would refuse or undo in one `Custom::BucketNotification`.

use std::collections::HashMap;

use cfnkit_schema::Problems;

use super::conditions::When;
use super::permissions::{DESTINATIONS, sam_s3_events};
use super::resource::{Resource, SAM_FUNCTION};
use super::stack::Stack;
use super::text::Text;
use super::types::property_finding;
use super::{Finding, Rule};
use crate::Node;
use crate::s3::Outline;

/// The provider's own rules for which properties go together, as far as the template settles them.
pub(super) fn check_outline(stack: &Stack, resource: &Resource) -> Vec<Finding> {
    if resource.is_partial() {
        return Vec::new();
    }
    // A parameter may be blank, which counts as left out.
    let is_sure = |text: &Text| !text.known_parts().is_empty() || stack.source(text).is_some();
    let sure = |name| resource.text(name).filter(is_sure);
    let may_have = |name| {
        resource
            .given(name)
            .any(|(_, it)| it.as_str() != Some("") && it.as_list().is_none_or(|it| !it.is_empty()))
    };
    let event_bridge =
        resource.text("EventBridge").is_some_and(|it| it.as_str().eq_ignore_ascii_case("true"));
    let may_bridge = resource.given("EventBridge").any(|(_, it)| it.is_true() || it.as_scalar().is_none());
    let least = DESTINATIONS.into_iter().filter_map(sure).count() + usize::from(event_bridge);
    let may_have_one = may_bridge || DESTINATIONS.into_iter().any(may_have);
    let lists_events = resource.node.at(&["Properties", "Events"]).is_some_and(|it| !it.items().is_empty());
    let [prefix, suffix] = ["Prefix", "Suffix"].map(|name| sure(name).map(|it| it.known_parts()));

    let mut problems = Problems::default();
    Outline {
        destinations: least.max(may_have_one.into()),
        event_bridge,
        has_events: if event_bridge && least == 1 { lists_events } else { may_bridge || may_have("Events") },
        prefix: prefix.as_deref(),
        suffix: suffix.as_deref(),
    }
    .check(&mut problems);
    problems.into_iter().map(|problem| property_finding(resource, Rule::Property, &problem)).collect()
}

/// CloudFormation writes a bucket's own `NotificationConfiguration` over every entry. So does CDK's handler.
pub(super) fn check_buckets<'t>(
    stack: &Stack<'t>,
    notifications: &[&Resource<'t>],
    findings: &mut Vec<Finding>,
) {
    let mut by_bucket: HashMap<_, Vec<_>> = HashMap::new();
    for notification in notifications {
        for (when, name) in notification.given("BucketName") {
            by_bucket.entry(stack.bucket(Text::of(name))).or_default().push((when, notification.id));
        }
    }
    let victim = |bucket: &Text, when: &When<'t>| {
        by_bucket
            .get(bucket)?
            .iter()
            .find(|(own, _)| stack.conditions.may_hold(&[own, when]))
            .map(|(_, id)| *id)
    };
    for bucket in stack.all("AWS::S3::Bucket").filter(|it| !it.is_partial()) {
        let name = Text::unknown(bucket.id);
        if let Some(id) = bucket.given("NotificationConfiguration").find_map(|(when, _)| victim(&name, &when))
        {
            let message = format!(
                "Any change to the NotificationConfiguration of {} erases the entry of {id}. Declare each of its \
                 entries as a Custom::BucketNotification instead.",
                bucket.id
            );
            findings.push(bucket.finding_at(Rule::OwnNotifications, "NotificationConfiguration", message));
        }
    }
    for handler in stack.all("Custom::S3BucketNotifications").filter(|it| !it.is_partial()) {
        // The handler takes a missing `Managed` as true.
        let managed = handler.cases(&["Managed"]).into_iter().filter(|it| it.value.is_none_or(Node::is_true));
        let mut buckets = managed.flat_map(|case| handler.cases_within(&case.when, &["BucketName"]));
        if let Some(id) = buckets.find_map(|case| victim(&stack.bucket(case.text()), &case.when)) {
            let message = format!(
                "CDK's handler replaces all the notifications of a bucket that it manages, which erases the entry of \
                 {id}. Add CDK's entries through Bucket.fromBucketName, or declare each as a \
                 Custom::BucketNotification."
            );
            findings.push(handler.finding_at(Rule::OwnNotifications, "Managed", message));
        }
    }
    for function in stack.all(SAM_FUNCTION) {
        for (event, bucket) in sam_s3_events(function) {
            let Some(id) = victim(&stack.bucket(Text::of(bucket)), &function.when) else { continue };
            let message = format!(
                "SAM puts the event {event} in the bucket's own NotificationConfiguration, any change to which erases \
                 the entry of {id}. Declare it as a Custom::BucketNotification and a permission instead."
            );
            findings.push(function.finding_at(Rule::OwnNotifications, &format!("Events.{event}"), message));
        }
    }
}

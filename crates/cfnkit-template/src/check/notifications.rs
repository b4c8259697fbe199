//! What S3 would refuse or undo in a template's `Custom::BucketNotification`s.

use std::collections::HashMap;

use cfnkit_schema::Problems;

use super::conditions::When;
use super::permissions::{DESTINATIONS, destination, sam_s3_events};
use super::resource::{Case, Resource, SAM_FUNCTION};
use super::stack::{Lambda, Stack};
use super::text::Text;
use super::types::property_finding;
use super::{Finding, Rule};
use crate::s3::{self, Outline, Selection};

/// Of the entries that one resource's `Fn::If`s can make, this many are compared.
const MOST_FORMS: usize = 64;

/// One entry that a resource may put on a bucket.
struct Entry<'s, 't> {
    resource: &'s Resource<'t>,
    when: When<'t>,
    bucket: Text,
    prefix: Text,
    suffix: Text,
    destination: Lambda,
    events: Vec<String>,
}

impl Entry<'_, '_> {
    fn selection(&self) -> Selection<'_> {
        Selection { events: &self.events, prefix: self.prefix.as_str(), suffix: self.suffix.as_str() }
    }

    /// Resources that declare the same entry share it.
    fn clashes_with(&self, other: &Self) -> bool {
        self.selection().overlaps(other.selection())
            && self.resource.id != other.resource.id
            && (self.destination != other.destination || self.selection() != other.selection())
    }
}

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

pub(super) fn check_overlaps<'t>(
    stack: &Stack<'t>,
    notifications: &[&Resource<'t>],
    findings: &mut Vec<Finding>,
) {
    let mut entries: Vec<_> = notifications.iter().flat_map(|it| entries(stack, it)).collect();
    // In this order, the only entries whose prefix starts another's are those that lead down to it.
    entries.sort_by(|a, b| (&a.bucket, &a.prefix).cmp(&(&b.bucket, &b.prefix)));
    let mut above: Vec<&Entry> = Vec::new();
    for entry in &entries {
        let leads_here =
            |it: &Entry| it.bucket == entry.bucket && entry.prefix.as_str().starts_with(it.prefix.as_str());
        while above.pop_if(|last| !leads_here(last)).is_some() {}
        let clash = above
            .iter()
            .find(|it| it.clashes_with(entry) && stack.conditions.may_hold(&[&it.when, &entry.when]));
        if let Some(other) = clash {
            let mut pair = [other.resource, entry.resource];
            pair.sort_by_key(|it| it.span);
            let [first, second] = pair;
            let message = format!(
                "{} and {} both match some event on some key, and S3 allows one destination for each. Give them \
                 different Events, or a Prefix or Suffix that no key can share.",
                second.id, first.id
            );
            findings.push(second.finding(Rule::Overlap, message));
        }
        above.push(entry);
    }
}

fn entries<'s, 't>(stack: &Stack<'t>, resource: &'s Resource<'t>) -> Vec<Entry<'s, 't>> {
    let lists = resource.cases(&["Events"]).into_iter().flat_map(Case::items);
    let conditions = lists.flat_map(|item| item.when).map(|(name, _)| name);
    let mut whens = vec![resource.when.clone()];
    let deciding = ["BucketName", "Prefix", "Suffix"].into_iter().chain(DESTINATIONS);
    let deciding =
        deciding.flat_map(|name| resource.cases(&[name])).flat_map(|case| case.when).map(|(name, _)| name);
    for name in conditions.chain(deciding) {
        if whens[0].iter().all(|(decided, _)| *decided != name) {
            if whens.len() == MOST_FORMS {
                return Vec::new();
            }
            whens = whens
                .iter()
                .flat_map(|when| [true, false].map(|holds| [&when[..], &[(name, holds)]].concat()))
                .collect();
        }
    }
    whens.into_iter().filter_map(|when| entry(stack, resource, when)).collect()
}

/// The entry that `resource` makes, once `when` has decided each of its conditions.
fn entry<'s, 't>(stack: &Stack<'t>, resource: &'s Resource<'t>, when: When<'t>) -> Option<Entry<'s, 't>> {
    let is_taken = |case: &Case| case.when.iter().all(|it| when.contains(it));
    let text =
        |name| resource.cases(&[name]).iter().find(|it| is_taken(it)).map(Case::text).unwrap_or_default();
    let items = resource.cases(&["Events"]).into_iter().flat_map(Case::items);
    let events: Vec<_> = items.filter(is_taken).map(|it| it.text()).collect();
    Some(Entry {
        resource,
        bucket: stack.bucket(Some(text("BucketName")).filter(|it| !it.is_empty())?),
        prefix: text("Prefix").map_known(s3::encode),
        suffix: text("Suffix").map_known(s3::encode),
        destination: destination(stack, DESTINATIONS.into_iter().map(text).find(|it| !it.is_empty())?),
        events: s3::distinct(events.iter().map(Text::as_str)),
        when,
    })
}

/// CloudFormation writes a bucket's own `NotificationConfiguration` over every entry.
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

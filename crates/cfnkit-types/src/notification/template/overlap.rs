use cfnkit_template::Diagnostic;
use cfnkit_template::check::{Context, Rule};
use cfnkit_template::model::{Case, Lambda, Model, Resource, Text, When};

use super::{DESTINATIONS, NOTIFICATION, bucket_of, destination};
use crate::notification::s3::{self, Selection};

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

pub(super) struct Overlap;

impl Rule for Overlap {
    const NAME: &str = "overlap";
    const FINDS: &str = "Two notifications that match the same event on the same key. Identical ones share an \
        entry, and pass.";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        let (model, mut findings) = (&cx.expanded, Vec::new());
        let mut entries: Vec<_> = cx.all(NOTIFICATION).flat_map(|it| entries(model, it)).collect();
        // In this order, the only entries whose prefix starts another's are those that lead down to it.
        entries.sort_by(|a, b| (&a.bucket, &a.prefix).cmp(&(&b.bucket, &b.prefix)));
        let mut above: Vec<&Entry> = Vec::new();
        for entry in &entries {
            let leads_here = |it: &Entry| {
                it.bucket == entry.bucket && entry.prefix.as_str().starts_with(it.prefix.as_str())
            };
            while above.pop_if(|last| !leads_here(last)).is_some() {}
            let clash =
                above.iter().find(|it| it.clashes_with(entry) && model.may_hold(&[&it.when, &entry.when]));
            if let Some(other) = clash {
                let mut pair = [other.resource, entry.resource];
                pair.sort_by_key(|it| it.span);
                let [first, second] = pair;
                let message = format!(
                    "{} and {} both match some event on some key, and S3 allows one destination for each. Give them \
                     different Events, or a Prefix or Suffix that no key can share.",
                    second.id, first.id
                );
                findings.push(second.diagnostic(message));
            }
            above.push(entry);
        }
        findings
    }
}

/// The entry for each outcome of the resource's `Fn::If`s.
fn entries<'s, 't>(model: &Model<'t>, resource: &'s Resource<'t>) -> Vec<Entry<'s, 't>> {
    let outcomes =
        resource.outcomes(["BucketName", "Events", "Prefix", "Suffix"].into_iter().chain(DESTINATIONS));
    outcomes.into_iter().filter_map(|when| entry(model, resource, when)).collect()
}

/// The entry that `resource` makes, once `when` has decided each of its conditions.
fn entry<'s, 't>(model: &Model<'t>, resource: &'s Resource<'t>, when: When<'t>) -> Option<Entry<'s, 't>> {
    let is_taken = |case: &Case| case.is_taken_in(&when);
    let text =
        |name| resource.cases(&[name]).iter().find(|it| is_taken(it)).map(Case::text).unwrap_or_default();
    let items = resource.cases(&["Events"]).into_iter().flat_map(Case::items);
    let events: Vec<_> = items.filter(is_taken).map(|it| it.text()).collect();
    Some(Entry {
        resource,
        bucket: bucket_of(model, Some(text("BucketName")).filter(|it| !it.is_empty())?),
        prefix: text("Prefix").map_known(s3::encode),
        suffix: text("Suffix").map_known(s3::encode),
        destination: destination(model, DESTINATIONS.into_iter().map(text).find(|it| !it.is_empty())?),
        events: s3::distinct(events.iter().map(Text::as_str)),
        when,
    })
}

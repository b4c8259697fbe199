//! Adds the generated resources and conditions that are used, each only when one of its users exists.

use std::collections::BTreeSet;
use std::mem;

use super::calls::Callee;
use super::conditions::{combine, not};
use super::generated::Generated;
use super::resources::{is_custom, members};
use super::{Expander, Result};
use crate::{Diagnostic, Entry, Node, Span, intrinsic};

/// A function answers at once, so a provider that does not should not hold the stack for the default hour.
const SERVICE_TIMEOUT: &str = "300";

const LOOP_COLLECTION: &str = "in the collection of an Fn::ForEach";

/// Conditions, each with the outcome that is needed.
type Guards = Vec<(String, bool)>;

/// What the template reads of all that was generated.
struct Uses {
    /// For each call, the guards of each of its uses.
    calls: Vec<BTreeSet<Guards>>,
    conditions: BTreeSet<String>,
}

/// What a part of a template may read.
#[derive(Clone, Copy, PartialEq)]
enum Site<'s> {
    Anything,
    /// The properties of a custom resource, where no secret is resolved.
    Custom,
    /// No resource. The text says where this is.
    Conditions(&'s str),
    /// No resource and no condition.
    Nothing(&'s str),
}

impl<'a> Expander<'a> {
    pub(super) fn place_generated(&mut self, template: &mut Node<'a>) {
        if self.generated.is_empty() {
            return;
        }
        self.place = Default::default();
        let mut uses = Uses::new(&self.generated);
        for section in template.entries() {
            let name = section.key();
            if !matches!(name, "Resources" | "Outputs") {
                let place = format!("in {name}");
                let site = if name == "Globals" { Site::Anything } else { Site::Nothing(&place) };
                let result = self.find(&section.value, site, &mut Guards::new(), &mut uses);
                self.report(result.map_err(|error| error.under(name)));
                continue;
            }
            for member in members(&section.value) {
                let result = match intrinsic::loop_name(member.key(), &member.value) {
                    Some(_) => member.value.items().get(1).map_or(Ok(()), |collection| {
                        let site = Site::Conditions(LOOP_COLLECTION);
                        self.find(collection, site, &mut Guards::new(), &mut uses).map_err(|it| it.in_item(1))
                    }),
                    None => self.find_in_member(&member.value, &mut uses),
                };
                self.report(result.map_err(|error| error.under(member.key()).under(name)));
            }
        }

        let mut resources = Vec::new();
        // From the last, so that each call's own uses are all known when its turn comes.
        for index in (0..self.generated.calls.len()).rev() {
            let guards = mem::take(&mut uses.calls[index]);
            if let Some(refusal) = self.generated.refusals.get(&self.generated.calls[index].id)
                && !guards.iter().all(|guards| self.is_unused(guards))
            {
                self.report(Err(refusal.clone()));
            }
            if !guards.is_empty() {
                resources.push(self.resource(index, &guards, &mut uses));
            }
        }
        add(template, "Resources", resources.into_iter().rev().collect());

        for name in uses.conditions.iter().filter(|name| self.conditions.has(name)) {
            let span = template.at(&["Conditions", name]).map_or(template.span, |node| node.span);
            let message = "This name collides with a generated condition. Rename it.";
            self.errors.push(Diagnostic::new(format!("Conditions.{name}"), span, message));
        }
        let condition =
            |name: String| Some(Entry::new(name.clone(), self.generated.condition(&name)?.clone()));
        add(template, "Conditions", uses.conditions.into_iter().filter_map(condition).collect());
    }

    /// Fails if `fragment` needs what only a whole template can be given.
    pub(super) fn refuse_generated(&self, fragment: &Node) -> Result {
        let mut uses = Uses::new(&self.generated);
        self.find(fragment, Site::Nothing("under Fn::Transform"), &mut Guards::new(), &mut uses)
    }

    fn find_in_member(&self, member: &Node, uses: &mut Uses) -> Result {
        let mut guards: Guards = guard(member.get("Condition"), true).into_iter().collect();
        member.entries().iter().try_for_each(|field| {
            let site = match field.key() {
                "Properties" if is_custom(member) => Site::Custom,
                "Export" => Site::Conditions("in an export's name"),
                "DeletionPolicy" | "UpdateReplacePolicy" => Site::Conditions("in a policy"),
                "Type" | "DependsOn" | "Condition" | "Description" => {
                    Site::Nothing("where a literal belongs")
                }
                _ => Site::Anything,
            };
            self.find(&field.value, site, &mut guards, uses).map_err(|error| error.under(field.key()))
        })
    }

    fn find(&self, node: &Node, site: Site, guards: &mut Guards, uses: &mut Uses) -> Result {
        if let Some(id) = intrinsic::argument(node, "Fn::GetAtt").and_then(intrinsic::attribute_owner)
            && let Some(index) = self.generated.index(id)
        {
            return self.use_call(index, node.span, site).map(|is_used| {
                uses.calls[index]
                    .extend(is_used.then(|| BTreeSet::from_iter(guards.clone()).into_iter().collect()));
            });
        }
        if let Some([name, yes, no]) = intrinsic::argument(node, "Fn::If").map(Node::items) {
            if let Some(name) = name.as_str().filter(|name| self.generated.condition(name).is_some()) {
                if let Site::Nothing(place) = site {
                    return Err(self.unavailable(name, node.span, place));
                }
                uses.conditions.insert(name.to_owned());
            }
            return [(1, yes), (2, no)].into_iter().try_for_each(|(index, branch)| {
                let outer = guards.len();
                guards.extend(guard(Some(name), index == 1));
                let result = self.find(branch, site, guards, uses);
                guards.truncate(outer);
                result.map_err(|error| error.in_item(index).under("Fn::If"))
            });
        }
        for (index, item) in node.items().iter().enumerate() {
            self.find(item, site, guards, uses).map_err(|error| error.in_item(index))?;
        }
        let mut entries = node.entries().iter();
        entries.try_for_each(|it| {
            self.find_in_entry(it, site, guards, uses).map_err(|error| error.under(it.key()))
        })
    }

    /// CloudFormation needs some arguments of its own functions before any resource exists.
    fn find_in_entry(&self, entry: &Entry, site: Site, guards: &mut Guards, uses: &mut Uses) -> Result {
        let early = |place| if matches!(site, Site::Nothing(_)) { site } else { Site::Conditions(place) };
        let (indexes, place) = match entry.key() {
            "Fn::ImportValue" => return self.find(&entry.value, early("in an import's name"), guards, uses),
            "Fn::FindInMap" if entry.value.as_list().is_some() => (0..3, "as a key of Fn::FindInMap"),
            key if intrinsic::loop_name(key, &entry.value).is_some() => (1..2, LOOP_COLLECTION),
            _ => return self.find(&entry.value, site, guards, uses),
        };
        entry.value.items().iter().enumerate().try_for_each(|(index, item)| {
            let site = if indexes.contains(&index) { early(place) } else { site };
            self.find(item, site, guards, uses).map_err(|error| error.in_item(index))
        })
    }

    /// Whether the call needs its resource for this use.
    fn use_call(&self, index: usize, span: Span, site: Site) -> Result<bool> {
        let call = &self.generated.calls[index];
        match site {
            Site::Custom if matches!(call.callee, Callee::GenPasswd) => {
                let message = "CloudFormation resolves no secret for a custom resource. Declare a \
                               Custom::GenPasswd, and pass its Name.";
                Err(self.error(span, message))
            }
            Site::Anything | Site::Custom => Ok(true),
            _ if self.is_excused(&call.id) => Ok(false),
            Site::Conditions(place) | Site::Nothing(place) => Err(self.unavailable(&call.id, span, place)),
        }
    }

    fn resource(&mut self, index: usize, used_under: &BTreeSet<Guards>, uses: &mut Uses) -> Entry<'a> {
        let span = self.generated.calls[index].properties.span;
        let condition = self.condition_for(used_under, span);
        uses.conditions.extend(condition.clone().filter(|name| self.generated.condition(name).is_some()));

        let call = &self.generated.calls[index];
        let mut guards = condition.iter().map(|name| (name.clone(), true)).collect();
        let result = self.find(&call.properties, Site::Custom, &mut guards, uses);
        let result = result.map_err(|error| error.under(&call.path));

        let mut properties = call.properties.clone();
        if properties.get("ServiceTimeout").is_none() {
            properties.set("ServiceTimeout", Node::text(SERVICE_TIMEOUT, span));
        }
        let kind = Entry::new("Type", Node::text(format!("Custom::{}", call.callee.name()), span));
        let mut resource = Node::map(vec![kind], span);
        resource.extend(condition.map(|name| Entry::new("Condition", Node::text(name, span))));
        resource.set("Properties", properties);
        let entry = Entry::new(call.id.clone(), resource);
        self.report(result);
        entry
    }

    /// The name of a condition that holds when any of the uses is reached, unless one always is.
    fn condition_for(&mut self, used_under: &BTreeSet<Guards>, span: Span) -> Option<String> {
        match (used_under.first()?.as_slice(), used_under.len()) {
            ([], _) => return None,
            ([(name, true)], 1) => return Some(name.clone()),
            _ => {}
        }
        let test = |(name, needed): &(String, bool)| {
            let holds = Node::call("Condition", Node::text(name.clone(), span));
            if *needed { holds } else { not(holds) }
        };
        let reached =
            used_under.iter().map(|guards| combine("Fn::And", guards.iter().map(test).collect(), span));
        Some(self.name_condition("When", combine("Fn::Or", reached.collect(), span)))
    }
}

impl Uses {
    fn new(generated: &Generated) -> Self {
        Self { calls: vec![BTreeSet::new(); generated.calls.len()], conditions: BTreeSet::new() }
    }
}

/// None for a name that a loop has yet to complete.
fn guard(name: Option<&Node>, needed: bool) -> Option<(String, bool)> {
    name?.as_str().filter(|name| !name.contains('{')).map(|name| (name.to_owned(), needed))
}

fn add<'a>(template: &mut Node<'a>, section: &'static str, entries: Vec<Entry<'a>>) {
    if !entries.is_empty()
        && let Some(section) = template.get_or_add(section)
    {
        section.extend(entries);
    }
}

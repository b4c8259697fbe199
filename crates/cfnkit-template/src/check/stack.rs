//! A template's resources, and the many ways to name each.

use std::collections::HashMap;

use cfnkit_schema::adds_fields;

use super::conditions::Conditions;
use super::resource::{Resource, is_opaque};
use super::text::Text;
use crate::expand::MACRO;
use crate::{Entry, Node, intrinsic};

pub(super) struct Stack<'t> {
    pub template: &'t Node<'t>,
    pub resources: Vec<Resource<'t>>,
    /// The patterns inside `Fn::ForEach`, each of which stands for any number of resources.
    pub looped: Vec<Resource<'t>>,
    pub conditions: Conditions<'t>,
    by_id: HashMap<&'t str, usize>,
    /// Buckets and functions, by the name that the template gives them.
    by_name: HashMap<(&'static str, Text), usize>,
}

/// A Lambda function, or an alias or version of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Lambda {
    /// A `Ref` to it if it is in the template, and otherwise its name.
    pub function: Text,
    /// Empty for the function itself.
    pub qualifier: Text,
}

impl<'t> Stack<'t> {
    pub fn of(template: &'t Node<'t>) -> Self {
        let globals = template.at(&["Globals", "Function"]);
        let (mut resources, mut looped) = (Vec::new(), Vec::new());
        for entry in template.entries_of("Resources") {
            if adds_fields(entry.key()) {
                in_loop(entry, &mut |entry| looped.push(Resource::new(entry, globals)));
            } else {
                resources.push(Resource::new(entry, globals));
            }
        }
        let by_id = resources.iter().enumerate().map(|(index, it)| (it.id, index)).collect();
        let named = resources.iter().enumerate().filter_map(|(index, it)| {
            let property = match it.kind {
                "AWS::S3::Bucket" => "BucketName",
                _ if it.is_function() => "FunctionName",
                _ => return None,
            };
            Some(((property, it.text(property)?), index))
        });
        let mut by_name = HashMap::new();
        let shared: Vec<_> =
            named.filter(|(name, index)| by_name.insert(name.clone(), *index).is_some()).collect();
        // Resources under opposite conditions may share a name, which then points to neither.
        shared.iter().for_each(|(name, _)| _ = by_name.remove(name));
        Self { template, resources, looped, conditions: Conditions::of(template), by_id, by_name }
    }

    pub fn get(&self, id: &str) -> Option<&Resource<'t>> {
        self.place(id).map(|index| &self.resources[index])
    }

    pub fn place(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    pub fn all(&self, kind: &'static str) -> impl Iterator<Item = &Resource<'t>> {
        self.resources.iter().filter(move |it| it.kind == kind)
    }

    /// The resource that `text` is a `Ref` or an attribute of.
    pub fn source(&self, text: &Text) -> Option<&Resource<'t>> {
        self.get(text.reference()?.0)
    }

    /// Whether the template's `Transform` names cfnkit's macro.
    pub fn has_own_macro(&self) -> bool {
        intrinsic::macros(self.template).any(|name| name == MACRO)
    }

    /// Whether a macro that is neither AWS's nor ours may change anything.
    pub fn has_other_macros(&self) -> bool {
        intrinsic::macros(self.template).any(|name| !name.starts_with("AWS::") && name != MACRO)
    }

    /// Whether the stack may have resources that the template does not show.
    pub fn has_hidden_resources(&self) -> bool {
        self.template.get("Resources").is_some_and(is_opaque)
            || self.has_other_macros()
            || self
                .resources
                .iter()
                .any(|it| it.node.get("Connectors").is_some() || it.kind.ends_with("::Connector"))
    }

    /// One text for a bucket, whether `text` is its name or its ARN: a `Ref` if it is in the template.
    pub fn bucket(&self, text: Text) -> Text {
        let name = text.split_once(":s3:::").map_or(text, |(_, name)| name);
        // A notification passes its bucket's name on.
        let passes_on =
            |name: &Text| self.source(name).filter(|it| it.kind == super::NOTIFICATION)?.text("BucketName");
        let name = std::iter::successors(Some(name), passes_on).take(100).last().unwrap_or_default();
        let found = self.source(&name).filter(|it| it.kind == "AWS::S3::Bucket");
        self.identify(found, "BucketName", name)
    }

    /// What `text`, a name or an ARN, invokes.
    pub fn lambda(&self, text: Text) -> Lambda {
        let name = text.split_once(":function:").map_or(text, |(_, name)| name);
        let (name, qualifier) = name.split_once(":").unwrap_or((name, Text::default()));
        let qualifier = if qualifier.as_str() == "$LATEST" { Text::default() } else { qualifier };
        let Some(resource) = self.source(&name) else {
            return Lambda { function: self.function(name), qualifier };
        };
        let parent = || self.function(resource.text("FunctionName").unwrap_or_else(|| name.clone()));
        let (function, qualifier) = match (resource.kind, name.reference().unwrap_or_default().1) {
            ("AWS::Lambda::Alias", _) => (parent(), resource.text("Name")),
            ("AWS::Lambda::Version" | super::DEPLOYMENT, _) => (parent(), None),
            (_, "Alias") if resource.is_function() => {
                (self.function(name), resource.text("AutoPublishAlias"))
            }
            (_, "Version") if resource.is_function() => (self.function(name), None),
            _ => (self.function(name), Some(qualifier)),
        };
        Lambda { function, qualifier: qualifier.unwrap_or_else(|| Text::unknown(resource.id)) }
    }

    fn function(&self, text: Text) -> Text {
        let name = text.split_once(":function:").map_or(text, |(_, name)| name);
        self.identify(self.source(&name).filter(|it| it.is_function()), "FunctionName", name)
    }

    fn identify(&self, found: Option<&Resource>, property: &'static str, name: Text) -> Text {
        let named = || self.by_name.get(&(property, name.clone())).map(|index| self.resources[*index].id);
        found.map(|it| it.id).or_else(named).map_or(name.clone(), Text::unknown)
    }
}

fn in_loop<'t>(entry: &'t Entry<'t>, visit: &mut impl FnMut(&'t Entry<'t>)) {
    for inner in entry.value.items().get(2).map_or(&[][..], Node::entries) {
        if adds_fields(inner.key()) { in_loop(inner, visit) } else { visit(inner) }
    }
}

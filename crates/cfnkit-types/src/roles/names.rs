//! What generated roles need to know of the rest of the template, which cannot be read while it is being changed.

use std::collections::{HashMap, HashSet};

use cfnkit_template::model::members;
use cfnkit_template::{Node, content_id};

pub(crate) struct Names {
    /// The `Type` of each parameter and resource.
    types: HashMap<String, String>,
    secrets: HashSet<String>,
    /// A digest of the section `Mappings`.
    pub(super) mappings: String,
}

impl Names {
    /// `None` if the template has no resource of the type `kind`.
    pub(super) fn if_used(template: &Node, kind: &str) -> Option<Self> {
        let (resources, parameters) =
            (members(template.get("Resources")?), template.entries_of("Parameters"));
        resources.iter().find(|it| it.value.type_name() == kind)?;
        let all = resources.into_iter().chain(parameters);
        Some(Self {
            types: all.map(|it| (it.key().into(), it.value.type_name().into())).collect(),
            secrets: parameters.iter().filter(|it| it.value.is_secret()).map(|it| it.key().into()).collect(),
            mappings: template.get("Mappings").map(|it| content_id("", it)).unwrap_or_default(),
        })
    }

    /// The `Type` of a parameter or a resource. It is empty for any other name.
    pub(crate) fn type_of(&self, name: &str) -> &str {
        self.types.get(name).map_or("", String::as_str)
    }

    pub(super) fn is_taken(&self, name: &str) -> bool {
        self.types.contains_key(name)
    }

    pub(super) fn is_secret(&self, name: &str) -> bool {
        self.secrets.contains(name)
    }

    pub(super) fn is_list(&self, name: &str) -> bool {
        ["List<", "CommaDelimitedList"].iter().any(|it| self.type_of(name).contains(it))
    }
}

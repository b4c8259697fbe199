//! Which of an enum's variants a value is meant as. Only its outermost level is looked at: trying each variant
//! in full would take twice as long for each level of a recursive type.

use serde_json::{Map, Value, json};

use crate::constraints::not_among;
use crate::deferred;
use crate::keywords::{alternatives, distinct, field_names, other_fields, required, resolve, types};
use crate::kinds::holds_kind;

/// An enum's variants, held against one value.
pub(crate) struct Variants<'a> {
    pub(crate) all: Vec<&'a Value>,
    value: &'a Value,
    in_template: bool,
}

/// How far a value is from a variant, with what counts most first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    wrong_tags: usize,
    undeclared: usize,
    missing: usize,
}

impl<'a> Variants<'a> {
    pub(crate) fn new(root: &'a Value, schema: &'a Value, value: &'a Value, in_template: bool) -> Self {
        Self { all: alternatives(schema).map(|variant| resolve(root, variant)).collect(), value, in_template }
    }

    /// Those that the value has the kind, the tags and the fields of.
    pub(crate) fn fitting(&self) -> Vec<&'a Value> {
        self.of_its_kind().filter(|variant| self.distance(variant) == Distance::default()).collect()
    }

    pub(crate) fn closest(&self) -> Vec<&'a Value> {
        // Beside a field that does not belong, it says little which others are missing.
        let rank = |variant| match self.distance(variant) {
            distance if distance.undeclared > 0 => Distance { missing: 0, ..distance },
            distance => distance,
        };
        let least = self.of_its_kind().map(rank).min();
        self.of_its_kind().filter(|variant| Some(rank(variant)) == least).collect()
    }

    /// Whether serde would stop at a variant before `chosen`, and drop the fields that only `chosen` has.
    pub(crate) fn is_shadowed(&self, chosen: &Value) -> bool {
        self.of_its_kind().take_while(|variant| !std::ptr::eq(*variant, chosen)).any(|earlier| {
            let Distance { wrong_tags, undeclared, missing } = self.distance(earlier);
            let reads_alike = |(name, _)| {
                earlier["properties"].get(name).is_none_or(|it| *it == chosen["properties"][name])
            };
            (wrong_tags, missing) == (0, 0)
                && undeclared > 0
                && earlier["additionalProperties"] != false
                && self.given().all(reads_alike)
        })
    }

    /// A field, such as a `Kind`, whose value names no variant, and what to say of it.
    pub(crate) fn unknown_tag(&self) -> Option<(&'a str, String)> {
        self.given().filter(|(_, value)| self.is_known(value)).find_map(|(name, value)| {
            let declared = self.all.iter().filter_map(|variant| variant["properties"].get(name));
            let tags = distinct(declared.map(|field| field.get("const")).collect::<Option<Vec<_>>>()?);
            (!tags.is_empty() && !tags.contains(&value)).then(|| (name, not_among(&tags, value)))
        })
    }

    /// Whether the fields are certain and each is some variant's, so that only their combination can be wrong.
    pub(crate) fn only_lack_a_choice(&self) -> bool {
        self.given().all(|(name, value)| {
            self.is_certain(name, value) && self.of_its_kind().any(|variant| declares(variant, name))
        })
    }

    /// A map with the rules that `candidates` agree on. It takes anything for a field of another variant.
    pub(crate) fn common_ground(&self, candidates: &[&Value]) -> Value {
        let agreed = |name: &str| {
            let first = candidates[0]["properties"].get(name);
            first.filter(|_| candidates.iter().all(|it| it["properties"].get(name) == first)).cloned()
        };
        let names = self.all.iter().flat_map(|variant| field_names(variant));
        let fields: Map<_, _> =
            names.map(|name| (name.to_owned(), agreed(name).unwrap_or(true.into()))).collect();
        let is_required = |name: &&str| candidates.iter().all(|it| required(it).any(|other| other == *name));
        json!({
            "type": "object",
            "properties": fields,
            "required": required(candidates[0]).filter(is_required).collect::<Vec<_>>(),
            "additionalProperties": candidates.iter().any(|it| is_open(it)),
        })
    }

    fn of_its_kind(&self) -> impl Iterator<Item = &'a Value> {
        self.all.iter().copied().filter(|variant| holds_kind(variant, self.value))
    }

    fn distance(&self, variant: &Value) -> Distance {
        let is_wrong_tag = |(name, value): &(&str, &Value)| {
            self.is_known(value) && variant["properties"][name].get("const").is_some_and(|tag| tag != *value)
        };
        let may_gain = self.in_template && self.given().any(|(name, _)| deferred::adds_fields(name));
        let is_missing =
            |name: &&str| self.value.is_object() && !may_gain && !self.is_present(&self.value[name]);
        let is_undeclared =
            |(name, it): &(&str, &Value)| self.is_certain(name, it) && !declares(variant, name);
        Distance {
            wrong_tags: self.given().filter(is_wrong_tag).count(),
            undeclared: self.given().filter(is_undeclared).count(),
            missing: required(variant).filter(is_missing).count(),
        }
    }

    fn given(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let fields = self.value.as_object().into_iter().flatten();
        fields.filter(|(_, value)| self.is_present(value)).map(|(name, value)| (name.as_str(), value))
    }

    fn is_present(&self, value: &Value) -> bool {
        deferred::is_present(value, self.in_template)
    }

    fn is_certain(&self, name: &str, value: &Value) -> bool {
        !(self.in_template && (deferred::adds_fields(name) || deferred::may_vanish(value)))
    }

    fn is_known(&self, value: &Value) -> bool {
        !(self.in_template && deferred::is_unknown(value))
    }
}

fn declares(variant: &Value, name: &str) -> bool {
    variant["properties"].get(name).is_some() || is_open(variant)
}

fn is_open(variant: &Value) -> bool {
    variant.get("type").is_none() || other_fields(variant).is_some()
}

/// The fields that tell the variants that are maps apart, if there are several such.
pub(crate) fn sets<'s>(variants: impl Iterator<Item = &'s Value>) -> Option<String> {
    let maps: Vec<_> = variants.filter(|variant| types(variant).any(|kind| kind == "object")).collect();
    let outline = |variant: &&Value| {
        let field = |name: &str| &variant["properties"][name];
        let telling =
            field_names(variant).filter(|name| maps.iter().any(|it| it["properties"][name] != *field(name)));
        let shown = telling.map(|name| match field(name)["const"].as_str() {
            Some(tag) => format!("{name}: {tag}"),
            None => name.to_owned(),
        });
        format!("{{{}}}", shown.collect::<Vec<_>>().join(", "))
    };
    let outlines: Vec<_> = maps.iter().map(outline).collect();
    (maps.len() > 1).then(|| format!("exactly one of these sets: {}", outlines.join(" or ")))
}

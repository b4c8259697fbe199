//! Runs a provider's own validation on properties of which only some are known before deployment.
//!
//! Each unknown value gets two samples that are far apart, such as blank and not blank. A problem is certain if
//! it is not about an unknown value, and no choice between the samples makes it go away.

use cfnkit_schema::{Problem, Problems, join_path, texts};
use serde_json::{Map, Value};

use super::Context;
use super::context::KnownType;
use crate::functions::FUNCTIONS;
use crate::intrinsic::DYNAMIC_REFERENCE;
use crate::model::{Case, Model, Resource, Text, When, is_opaque};
use crate::{Entry, Node};

/// What the provider is certain to refuse in `resource`, for some outcome of its conditions.
pub(super) fn problems<'t>(cx: &Context<'t>, known: &KnownType, resource: &Resource<'t>) -> Vec<Problem> {
    let (shape, ready) = (&known.listed.properties, cx.language.get(resource.kind));
    let function = FUNCTIONS.iter().find(|it| known.is_ready && it.name == known.listed.short_name());
    if resource.is_partial() || ready.is_none() && function.is_none() {
        return Vec::new();
    }
    let entries = resource.node.entries_of("Properties").iter();
    let entries: Vec<_> =
        entries.filter(|it| !matches!(it.key(), "ServiceToken" | "ServiceTimeout")).collect();
    let outcomes = resource.outcomes(entries.iter().map(|it| it.key()));
    let mut by_outcome = Vec::new();
    for outcome in outcomes.iter().filter(|it| outcomes.len() == 1 || cx.expanded.may_hold(&[it])) {
        let mut sampler = Sampler { model: &cx.expanded, outcome, unknown: Vec::new() };
        let samples = sampler.map(entries.iter().copied(), shape.as_json(), "");
        let mut unknown = sampler.unknown;
        unknown
            .retain(|path| ready.is_none_or(|it| !it.extension.validated_in_part.contains(&path.as_str())));
        let problems = match (ready, function) {
            (Some(ready), _) => certain(|it| (ready.validate)(shape, it), &samples, &unknown),
            (_, Some(function)) if unknown.is_empty() => {
                function.body.call(shape, &samples[0], "").err().into_iter().flatten().collect()
            }
            _ => Vec::new(),
        };
        by_outcome.push((problems, samples));
    }
    // A template's Rules may exclude the outcome in which a property is missing, so that must hold in all of them.
    let is_everywhere = |problem| by_outcome.iter().all(|(problems, _)| problems.contains(problem));
    let found = by_outcome.iter().flat_map(|(problems, [sample, _])| {
        problems.iter().filter(|it| !sample[property_of(&it.path)].is_null() || is_everywhere(it))
    });
    found.cloned().collect()
}

fn certain(
    validate: impl Fn(&Value) -> Result<Problems, Problems>,
    [first, second]: &[Value; 2],
    unknown: &[String],
) -> Vec<Problem> {
    // A property whose sample does not fit the schema, as text does not fit a list, is left out.
    let run = |sample: &Value| {
        let without = |misfits: Problems| {
            let mut sample = sample.clone();
            misfits.into_iter().for_each(|it| sample[property_of(&it.path)] = Value::Null);
            let is_kept = |it: &Problem| {
                it.path.is_empty()
                    || !sample[property_of(&it.path)].is_null()
                    || first[property_of(&it.path)].is_null()
            };
            validate(&sample).map(|problems| problems.into_iter().filter(is_kept).collect())
        };
        validate(sample).or_else(without).ok()
    };
    let mut problems: Vec<_> =
        run(first).into_iter().flatten().filter(|it| !unknown.contains(&it.path)).collect();
    for name in first.as_object().into_iter().flat_map(|it| it.keys()) {
        for (base, other) in [(first, second), (second, first)] {
            if !problems.is_empty() && base[name] != other[name] {
                let mut sample = base.clone();
                sample[name] = other[name].clone();
                // A sample that is refused outright, such as a blank name, makes nothing valid.
                let Some(remaining) = run(&sample) else { continue };
                problems.retain(|it| remaining.as_slice().contains(it));
            }
        }
    }
    problems
}

/// `Code` of `Code.S3Key`.
fn property_of(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

struct Sampler<'s, 't> {
    model: &'s Model<'t>,
    outcome: &'s When<'t>,
    /// The paths of the values that are samples.
    unknown: Vec<String>,
}

impl<'t> Sampler<'_, 't> {
    fn map(
        &mut self,
        entries: impl Iterator<Item = &'t Entry<'t>>,
        schema: &Value,
        path: &str,
    ) -> [Value; 2] {
        let mut maps = [Map::new(), Map::new()];
        for (key, value) in entries.map(|it| (it.key(), &it.value)) {
            let samples = self.value(value, &schema["properties"][key], join_path(path, key));
            maps.iter_mut().zip(samples).for_each(|(map, sample)| _ = map.insert(key.into(), sample));
        }
        maps.map(Value::Object)
    }

    fn value(&mut self, node: &'t Node<'t>, schema: &Value, path: String) -> [Value; 2] {
        let cases = Case { when: When::new(), value: Some(node) }.at(&[]);
        let Some(node) = cases.iter().find(|it| it.is_taken_in(self.outcome)).and_then(|it| it.value) else {
            return [Value::Null, Value::Null];
        };
        if let Some(items) = node.as_list() {
            let mut lists = [Vec::new(), Vec::new()];
            for item in items {
                // The provider numbers only the items that are there.
                let samples = self.value(item, &schema["items"], format!("{path}[{}]", lists[0].len()));
                if !samples[0].is_null() {
                    lists.iter_mut().zip(samples).for_each(|(list, sample)| list.push(sample));
                }
            }
            return lists.map(Value::Array);
        }
        if node.as_map().is_some() && !is_opaque(node) {
            return self.map(node.entries().iter(), schema, &path);
        }
        let text = Text::of(node);
        // Another macro may change any text, and a loop fills in `&{Name}`.
        let is_final = |text: &&str| !text.contains(DYNAMIC_REFERENCE) && !text.contains("&{");
        if self.model.has_other_macros() || text.literal().filter(is_final).is_none() {
            self.unknown.push(path);
        }
        let is = |kind| texts(&schema["type"]).any(|it| it == kind);
        match text.literal() {
            Some(literal) => [literal.into(), literal.into()],
            None if is("boolean") => [true.into(), false.into()],
            None if is("integer") => [schema["maximum"].clone(), schema["minimum"].clone()],
            // A parameter may be blank, and a resource's name or attribute is not.
            None if self.model.source(&text).is_some() => ["x".into(), "x".into()],
            None => ["x", ""].map(|filler| text.with_unknown_as(filler).into()),
        }
    }
}

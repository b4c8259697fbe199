//! Replies that come in pages.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::expression::{pointer, search};
use crate::{Error, Kind, Shape};

/// How to ask for an operation's next page, and how to join the pages. The caller limits their number.
#[derive(Debug, Deserialize)]
pub struct Paginator {
    #[serde(deserialize_with = "one_or_more")]
    input_token: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    output_token: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    result_key: Vec<String>,
    limit_key: Option<String>,
    more_results: Option<String>,
}

impl Paginator {
    /// A paginator for an operation whose model has none, if its reply has lists and names its next page as the
    /// others do: a member such as `NextMarker`, for the parameter `NextMarker` or `Marker`.
    pub(crate) fn infer(input: Shape, output: Shape) -> Option<Self> {
        let named = |shape: Shape, name: &str| {
            shape.members().map(|it| it.name().to_owned()).find(|it| it.eq_ignore_ascii_case(name))
        };
        let more_results = named(output, "IsTruncated");
        let tokens = |prefix: &str| -> (Vec<_>, Vec<_>) {
            let pairs = output.members().filter(|it| it.kind() == Kind::Text).filter_map(|member| {
                let name = member.name().to_ascii_lowercase();
                let rest = name.strip_prefix(prefix)?;
                let is_token = match prefix {
                    "" => matches!(rest, "marker" | "paginationtoken" | "continuationtoken"),
                    _ => more_results.is_some() || rest.ends_with("token") || rest.ends_with("marker"),
                };
                let parameter = named(input, &name).or_else(|| named(input, rest)).filter(|_| is_token)?;
                Some((parameter, member.name().to_owned()))
            });
            pairs.unzip()
        };
        let (input_token, output_token) = ["next", ""].into_iter().map(tokens).find(|it| !it.0.is_empty())?;
        let lists = output.members().filter(|it| matches!(it.kind(), Kind::List | Kind::Map));
        let result_key = Vec::from_iter(lists.map(|it| it.name().to_owned()));
        (!result_key.is_empty()).then_some(Self {
            input_token,
            output_token,
            result_key,
            limit_key: None,
            more_results,
        })
    }

    /// The parameter that limits the size of one page, and not of all of them, such as `MaxResults`.
    pub fn page_size_parameter(&self) -> Option<&str> {
        self.limit_key.as_deref()
    }

    /// The parameters for the page after `page`, which was the reply to `parameters`. There are none after the last.
    pub fn next_parameters(&self, parameters: &Value, page: &Value) -> Result<Option<Value>, Error> {
        if let Some(more) = &self.more_results
            && is_blank(&search(more, page)?)
        {
            return Ok(None);
        }
        let mut next = parameters.as_object().cloned().unwrap_or_default();
        let mut has_token = false;
        for (parameter, expression) in self.input_token.iter().zip(&self.output_token) {
            let token = search(expression, page)?;
            if is_blank(&token) {
                next.shift_remove(parameter);
            } else {
                has_token = true;
                next.insert(parameter.clone(), token);
            }
        }
        if has_token && parameters.as_object() == Some(&next) {
            return Err(Error::Reply("it gives the same page as the next one".into()));
        }
        Ok(has_token.then(|| next.into()))
    }

    /// Adds `page` to `merged`, which starts as null. Lists, maps and text are joined, and counts are added. The
    /// tokens are the last page's, and any other member is the first page's.
    pub fn merge(&self, merged: &mut Value, mut page: Value) {
        if merged.is_null() {
            *merged = page;
            return;
        }
        for path in &self.result_key {
            let Some(more) = take(&mut page, path) else { continue };
            match (slot(merged, path), more) {
                (Some(Value::Array(all)), Value::Array(more)) => all.extend(more),
                (Some(Value::Object(all)), Value::Object(more)) => all.extend(more),
                (Some(Value::String(all)), Value::String(more)) => all.push_str(&more),
                (Some(all @ Value::Number(_)), Value::Number(more)) => {
                    *all = all.as_i64().zip(more.as_i64()).map(|(all, more)| all.saturating_add(more)).into();
                }
                (Some(all @ Value::Null), more) => *all = more,
                _ => {}
            }
        }
        for path in self.output_token.iter().chain(&self.more_results) {
            // S3's `NextMarker || Contents[-1].Key` names its token first.
            let path = path.split(' ').next().unwrap_or(path);
            take(merged, path);
            if let Some(last) = take(&mut page, path)
                && let Some(slot) = slot(merged, path)
            {
                *slot = last;
            }
        }
    }
}

/// Removes the member at a path of names and dots.
fn take(value: &mut Value, path: &str) -> Option<Value> {
    let pointer = pointer(path)?;
    let (parent, name) = pointer.rsplit_once('/')?;
    value.pointer_mut(parent)?.as_object_mut()?.shift_remove(name)
}

/// The member at a path of names and dots, which is added as null if it is missing.
fn slot<'v>(value: &'v mut Value, path: &str) -> Option<&'v mut Value> {
    path.split('.')
        .try_fold(value, |parent, name| (parent.is_object() || parent.is_null()).then(|| &mut parent[name]))
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(one) => Ok(vec![one]),
        more => Vec::deserialize(more).map_err(serde::de::Error::custom),
    }
}

//! The language as a CloudFormation macro.

use std::panic::catch_unwind;

use crate::evaluate::Inputs;
use crate::expand::{self, Mode};
use crate::write::to_compact_json;
use crate::{Diagnostic, Entry, Language, Node, Span, parameters, read_json};

/// A stack's reason is short, and the first errors say the most.
const MAX_ERRORS: usize = 5;

/// Lambda returns at most 6 MB, and CloudFormation would show only "malformed response".
const MAX_REPLY_BYTES: usize = 6_000_000;

impl Language {
    /// Answers a macro request. Both are JSON text, so that numbers keep their spelling.
    ///
    /// Whatever goes wrong, the reply is well formed, with an `errorMessage` that quotes no value.
    ///
    /// ```
    /// let language = cfnkit_template::Language::default();
    /// let reply = language.transform(r#"{"requestId": "7", "fragment": {"Kit::Upper": "a"}}"#);
    /// assert_eq!(reply, r#"{"requestId":"7","status":"success","fragment":"A"}"#);
    /// ```
    pub fn transform(self, request: &str) -> String {
        let message = match catch_unwind(|| succeed(self, request)) {
            Ok(Ok(reply)) => return reply,
            Ok(Err(message)) => message,
            Err(_) => "cfnkit has a bug: please report it.".into(),
        };
        let span = Span::default();
        let fields = [("fragment", Node::map(Vec::new(), span)), ("errorMessage", Node::text(message, span))];
        reply(&request_id(request), "failure", fields)
    }
}

fn succeed(language: Language, text: &str) -> Result<String, String> {
    let mut request = read_json(text).map_err(|error| {
        let error = error.to_string();
        error.strip_prefix("fragment.").unwrap_or(&error).to_owned()
    })?;
    let fragment = request.remove("fragment").ok_or("The request has no fragment.")?.value;
    let inputs = inputs(&request);
    let is_template = fragment.get("Resources").and_then(Node::as_map).is_some()
        || fragment.get("AWSTemplateFormatVersion").is_some();
    let expansion = if is_template {
        parameters::enforce(language, &fragment, &inputs, true)
            .and_then(|()| expand::run(language, fragment, &inputs, Mode::Macro))
    } else {
        expand::snippet(language, fragment, request.entries_of("params"), &inputs)
    };
    let fragment = expansion.map_err(|errors| summary(&errors))?.template;

    let id = request.get("requestId").and_then(Node::as_str).unwrap_or_default();
    let reply = reply(id, "success", [("fragment", fragment)]);
    if reply.len() > MAX_REPLY_BYTES {
        return Err("The expanded template is over 6 MB. Split it into nested stacks.".into());
    }
    Ok(reply)
}

fn inputs(request: &Node) -> Inputs {
    let text = |node: &Node| Vec::from_iter(node.one_or_many().iter().filter_map(Node::as_str)).join(",");
    let given = request.entries_of("templateParameterValues");
    let pseudo = [("AWS::Region", "region"), ("AWS::AccountId", "accountId")];
    let pseudo = pseudo.into_iter().filter_map(|(name, field)| Some((name, request.get(field)?)));
    let values = given.iter().map(|entry| (entry.key(), &entry.value)).chain(pseudo);
    let values = values.map(|(name, value)| (name.to_owned(), text(value))).collect();
    Inputs { values, ..Inputs::default() }
}

fn summary(errors: &[Diagnostic]) -> String {
    let shown = errors.iter().take(MAX_ERRORS).map(ToString::to_string);
    let rest = (errors.len() > MAX_ERRORS).then(|| "For more errors, run cfnkit check.".to_owned());
    shown.chain(rest).collect::<Vec<_>>().join(" ")
}

/// The id alone, which can be had even where the fragment is too deep or has a duplicate key.
fn request_id(request: &str) -> String {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Envelope {
        request_id: String,
    }
    serde_json::from_str::<Envelope>(request).map(|envelope| envelope.request_id).unwrap_or_default()
}

fn reply<'a>(id: &'a str, status: &'a str, rest: impl IntoIterator<Item = (&'a str, Node<'a>)>) -> String {
    let span = Span::default();
    let fields =
        [("requestId", Node::text(id, span)), ("status", Node::text(status, span))].into_iter().chain(rest);
    to_compact_json(&Node::map(fields.map(|(name, value)| Entry::new(name, value)).collect(), span))
}

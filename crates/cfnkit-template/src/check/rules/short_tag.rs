use super::in_calls;
use crate::check::{Context, Rule};
use crate::{Diagnostic, Entry};

pub(super) struct ShortTag;

impl Rule for ShortTag {
    const NAME: &str = "short-tag";
    const FINDS: &str = "A tag such as `!Lower`, which CloudFormation refuses before a macro runs.";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        let inspect = |call: &Entry| {
            let key = match call.short.then(|| call.key())? {
                "Fn::Variable" => "Variable".to_owned(),
                key => format!("Kit::{}", cx.language.function_name(key)?),
            };
            let tag = call.key().trim_start_matches("Fn::");
            Some(format!(
                "CloudFormation refuses the tag !{tag} before any macro runs. Write `{key}:` as a map's key."
            ))
        };
        in_calls(cx.written.template, |_| true, &inspect)
    }
}

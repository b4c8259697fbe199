use super::reaches_macro_as_written;
use crate::Diagnostic;
use crate::check::{Context, Rule};

pub(super) struct YamlAlias;

impl Rule for YamlAlias {
    const NAME: &str = "yaml-alias";
    const FINDS: &str = "A YAML alias or merge key, which CloudFormation refuses [before the macro \
        runs](check.md#templates-that-go-through-the-macro).";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        let first = cx.document.aliases.iter().chain(&cx.document.merge_keys).min();
        let first = first.filter(|_| reaches_macro_as_written(&cx.written));
        let message = "CloudFormation refuses YAML aliases and merge keys before any macro runs. Put the shared \
                       value in Variables, or deploy the output of `cfnkit expand`.";
        Vec::from_iter(first.map(|it| Diagnostic::at(*it, message)))
    }
}

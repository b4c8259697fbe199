use crate::check::{Context, Rule};
use crate::{Diagnostic, parameters};

pub(super) struct Parameter;

impl Rule for Parameter {
    const NAME: &str = "parameter";
    const FINDS: &str = "An [extended parameter](parameters.md#errors) that contradicts itself, its type or \
        its condition.";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        let template = cx.written.template;
        let compiled =
            parameters::are_used(template).then(|| cx.language.compile_parameters(&mut template.clone()));
        // The rule `template` reports what is wrong inside a condition.
        let is_new = |error: &Diagnostic| cx.errors.iter().all(|it| it.span != error.span);
        compiled.and_then(Result::err).into_iter().flatten().filter(is_new).collect()
    }
}

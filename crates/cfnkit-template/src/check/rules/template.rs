use crate::Diagnostic;
use crate::check::{Context, Rule};

/// The rule `template`.
pub struct Template;

impl Rule for Template {
    const NAME: &str = "template";
    const FINDS: &str = "Bad JSON or YAML, a duplicate key, or a variable or `Kit::` call that cannot be \
        expanded.";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        cx.errors.clone()
    }
}

use super::reaches_macro_as_written;
use crate::check::{Context, Rule};
use crate::write::to_compact_json;
use crate::{Diagnostic, Span};

/// CloudFormation's limit for a template in S3. It applies both before and after a macro has run.
const MAX_TEMPLATE_BYTES: usize = 1_000_000;

pub(super) struct MacroSize;

impl Rule for MacroSize {
    const NAME: &str = "macro-size";
    const FINDS: &str = "A template of over 1,000,000 bytes, before or after the macro.";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        let (subject, bytes) =
            if cx.source.len() > MAX_TEMPLATE_BYTES && reaches_macro_as_written(&cx.written) {
                ("This file has", cx.source.len())
            } else if cx.written.has_own_macro() {
                // The macro answers in compact JSON.
                ("The macro's result would have about", to_compact_json(cx.expanded.template).len())
            } else {
                return Vec::new();
            };
        let message = format!(
            "{subject} {bytes} bytes, and CloudFormation takes at most {MAX_TEMPLATE_BYTES}. Split the template \
             into nested stacks."
        );
        Vec::from_iter((bytes > MAX_TEMPLATE_BYTES).then(|| Diagnostic::at(Span::default(), message)))
    }
}

//! A file without resources. Every other rule would pass it, though it is no template or has lost a section.

use cfnkit_schema::nearest;

use crate::check::{Context, Rule};
use crate::model::is_opaque;
use crate::{Diagnostic, Span, intrinsic};

pub(super) struct NoResources;

impl Rule for NoResources {
    const NAME: &str = "no-resources";
    const FINDS: &str = "A file whose `Resources` section is missing, misspelt or empty.";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        let model = &cx.written;
        let template = model.template;
        if !template.entries_of("Resources").is_empty()
            || is_opaque(template)
            || model.has_other_macros()
            || intrinsic::macros(template).any(|name| name == "AWS::Include")
        {
            return Vec::new();
        }
        let misspelt = || template.entries().iter().find(|it| nearest(it.key(), ["Resources"]).is_some());
        let diagnostic = match (template.entry("Resources"), misspelt()) {
            (Some(section), _) => {
                let message =
                    "Resources must be a map with at least one resource. Check the indentation under it.";
                Diagnostic::new("Resources", section.span, message)
            }
            (None, Some(section)) => {
                let message = format!("{} is not a section; did you mean Resources?", section.key());
                Diagnostic::new(section.key(), section.span, message)
            }
            (None, None) => Diagnostic::at(
                Span::default(),
                "This file has no Resources section, so CloudFormation would refuse it. Check that it is a template.",
            ),
        };
        vec![diagnostic]
    }
}

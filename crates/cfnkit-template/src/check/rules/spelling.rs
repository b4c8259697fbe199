use super::in_calls;
use crate::check::{Context, Rule};
use crate::intrinsic::{self, MACRO};
use crate::{Diagnostic, Entry, Node};

/// The rule `spelling`.
pub struct Spelling;

impl Rule for Spelling {
    const NAME: &str = "spelling";
    const FINDS: &str = "A name that cfnkit would not recognise: `Transform: CfnKit` or `Cfnkit.`, or a \
        call such as `Kit:Lower` or `kit::Lower`.";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        let template = cx.written.template;
        let transforms = template.get("Transform").into_iter().flat_map(Node::one_or_many);
        // A tag's key may well have a prefix and a colon.
        let calls = in_calls(template, |it| !it.key().ends_with("Tags"), &|it| call(cx, it));
        transforms.filter_map(transform).chain(calls).collect()
    }
}

fn transform(item: &Node) -> Option<Diagnostic> {
    // Another macro's name may differ by a letter, but hardly by case, spaces or punctuation alone.
    let is_near = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "").eq_ignore_ascii_case(MACRO);
    let name = intrinsic::macro_name(item).filter(|name| *name != MACRO && is_near(name))?;
    let message = format!("\"{name}\" is not the macro's name. Write {MACRO}.");
    Some(Diagnostic::new("Transform", item.span, message))
}

fn call(cx: &Context, entry: &Entry) -> Option<String> {
    let key = entry.key();
    let (_, name) = key.split_once(':').filter(|(prefix, _)| prefix.eq_ignore_ascii_case("Kit"))?;
    let meant = format!("Kit::{}", name.trim_start_matches(':'));
    (key != meant && cx.language.function_name(&meant).is_some())
        .then(|| format!("{key} is not read as a call. Write {meant}."))
}

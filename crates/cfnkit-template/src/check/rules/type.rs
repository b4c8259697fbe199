use std::collections::BTreeSet;

use cfnkit_schema::nearest;

use super::property::against_schema;
use crate::check::{Context, Rule};
use crate::model::{Model, Resource, is_custom};
use crate::{Diagnostic, Node, intrinsic};

pub(super) struct Type;

impl Rule for Type {
    const NAME: &str = "type";
    const FINDS: &str = "A misspelt type, such as `Custom::Lowr`, or an unknown type with cfnkit's own \
        `ServiceToken`.";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        untyped(cx).filter_map(|it| unknown(cx, it)).collect()
    }
}

/// The types that no catalog has, and that are not wrong.
pub(crate) fn skipped_types(cx: &Context) -> BTreeSet<String> {
    untyped(cx).filter(|it| unknown(cx, it).is_none()).map(|it| it.kind.to_owned()).collect()
}

fn untyped<'c, 't>(cx: &'c Context<'t>) -> impl Iterator<Item = &'c Resource<'t>> {
    cx.expanded.with_patterns().filter(|it| is_custom(it.node) && cx.type_of(it).is_none())
}

/// A type in no catalog is wrong if it is a misspelling, or if it is sent to cfnkit's provider.
fn unknown(cx: &Context, resource: &Resource) -> Option<Diagnostic> {
    let kind = resource.kind;
    if kind.contains('{') || cx.own_handlers.contains(&resource.span) {
        return None;
    }
    let message = match meant(cx, resource) {
        Some(meant) => format!("{kind} is not a known type; did you mean Custom::{meant}?"),
        None if has_cfnkits_token(&cx.expanded, resource) => format!(
            "cfnkit's provider does not serve {kind}. Correct Type or ServiceToken, or pass --catalog if you \
             added the type to the provider."
        ),
        None => return None,
    };
    let path = format!("Resources.{}.Type", resource.id);
    Some(Diagnostic::new(path, resource.node.get("Type")?.span, message))
}

/// A name may be near one of ours by chance, so the token or the properties have to point the same way.
fn meant<'t>(cx: &Context<'t>, resource: &Resource) -> Option<&'t str> {
    let name = resource.kind.strip_prefix("Custom::")?;
    let meant = nearest(name, cx.types.iter().map(|it| it.listed.short_name()))?;
    let known = cx.types.iter().find(|it| it.listed.short_name() == meant)?;
    let is_ours = resource.text("ServiceToken").is_none() || has_cfnkits_token(&cx.expanded, resource);
    let given = resource.node.entries_of("Properties");
    let fits = || {
        given.iter().any(|it| !it.key().starts_with("Service")) && against_schema(known, resource).is_empty()
    };
    (is_ours || name.len().abs_diff(meant.len()) <= 1 && fits()).then_some(meant)
}

/// Whether the token is the provider stack's export, its SSM parameter or its function.
fn has_cfnkits_token(model: &Model, resource: &Resource) -> bool {
    resource.given("ServiceToken").any(|(_, token)| {
        let parameter = intrinsic::argument(token, "Ref").and_then(Node::as_str);
        let default = parameter.and_then(|name| model.template.at(&["Parameters", name, "Default"]));
        default.unwrap_or(token).any_text(&|text| {
            let ssm_name = text.strip_prefix("{{resolve:ssm:").and_then(|it| it.split([':', '}']).next());
            text == "cfnkit-service-token"
                || ssm_name.unwrap_or(text) == "/cfnkit/service-token"
                || text.ends_with(":function:cfnkit-provider")
        })
    })
}

//! Lambda splits an alias's traffic only between versions that have the same dead-letter queue.

use cfnkit_template::Diagnostic;
use cfnkit_template::check::{Context, Rule};
use cfnkit_template::model::{Case, Model, Resource, SAM_FUNCTION, Text, When};

use super::{DEPLOYMENT, weighted_versions};

pub(super) struct DeadLetterQueue;

impl Rule for DeadLetterQueue {
    const NAME: &str = "dead-letter-queue";
    const FINDS: &str = "A weighted alias whose two versions have different dead-letter queues.";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        let has_deployments = cx.all(DEPLOYMENT).next().is_some();
        let aliases = cx.expanded.all("AWS::Lambda::Alias").filter(|_| has_deployments);
        aliases.filter_map(|alias| mismatch(&cx.expanded, alias)).collect()
    }
}

fn mismatch<'t>(model: &Model<'t>, alias: &Resource<'t>) -> Option<Diagnostic> {
    let others: Vec<_> = weighted_versions(alias).iter().flat_map(|it| queues(model, it)).collect();
    let mut mains = alias.cases(&["FunctionVersion"]).into_iter().flat_map(|it| queues(model, &it));
    let (main, other) = mains.find_map(|(main, when, queue)| {
        let mut clashing =
            others.iter().filter(|(_, own, it)| differ(model, &queue, it) && model.may_hold(&[&when, own]));
        Some((main, clashing.next()?.0))
    })?;
    let message = format!(
        "{main} and {other} have different dead-letter queues, and Lambda splits traffic only between versions that \
         have the same. Give both the same DeadLetterConfig, or set it on the function alone."
    );
    Some(alias.diagnostic_at("RoutingConfig", message))
}

/// The version that `case` names, with each queue that the template shows it to have. No queue is empty text.
fn queues<'t>(model: &Model<'t>, case: &Case<'t>) -> Vec<(&'t str, When<'t>, Text)> {
    let is_version = |it: &&Resource| matches!(it.kind, DEPLOYMENT | "AWS::Lambda::Version");
    let Some(version) = model.source(&case.text()).filter(is_version) else { return Vec::new() };
    let function = version.text("FunctionName").and_then(|name| model.source(&model.lambda(name).function));
    let settings = version.cases_within(&[&case.when[..], &version.when].concat(), &["DeadLetterConfig"]);
    let targets = settings.into_iter().flat_map(|setting| match function.filter(|it| it.is_function()) {
        _ if setting.value.is_some() => setting.at(&["TargetArn"]),
        Some(function) => {
            let name = if function.kind == SAM_FUNCTION { "DeadLetterQueue" } else { "DeadLetterConfig" };
            function.cases_within(&setting.when, &[name, "TargetArn"])
        }
        None => Vec::new(),
    });
    targets.map(|target| (version.id, target.when.clone(), target.text())).collect()
}

/// Whether the two are sure to be different queues. A parameter could be either, or none.
fn differ(model: &Model, a: &Text, b: &Text) -> bool {
    let made_here = |it: &Text| {
        model.source(it).filter(|it| matches!(it.kind, "AWS::SQS::Queue" | "AWS::SNS::Topic")).map(|it| it.id)
    };
    let is_something = |it: &Text| made_here(it).is_some() || !it.known_parts().is_empty();
    match (made_here(a), made_here(b)) {
        (Some(a), Some(b)) => a != b,
        _ if a.is_empty() || b.is_empty() => is_something(a) || is_something(b),
        _ => a != b && a.unknown_parts().eq(b.unknown_parts()),
    }
}

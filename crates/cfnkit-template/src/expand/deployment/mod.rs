//! Turns an `AWS::Serverless::Function` marked `DeploymentOf` into a `Custom::LambdaDeployment`.
//!
//! SAM builds and uploads code only for its own types, which is why the template has it as one.

mod code;
mod duplicates;
mod globals;

use std::collections::HashSet;

use self::duplicates::Published;
use self::globals::AtCalls;
use super::names::suggestion;
use super::resources::resources_mut;
use super::{MAX_ERRORS, Mode, Result};
use crate::limits::Growth;
use crate::{Diagnostic, Entry, Node, intrinsic};

pub(super) const FUNCTION: &str = "AWS::Serverless::Function";

/// The properties that have the same name and shape in both types.
const SAME: [&str; 16] = [
    "Architectures",
    "Description",
    "DurableConfig",
    "Environment",
    "EphemeralStorage",
    "FileSystemConfigs",
    "Handler",
    "ImageConfig",
    "KmsKeyArn",
    "Layers",
    "LoggingConfig",
    "MemorySize",
    "Runtime",
    "SnapStart",
    "Timeout",
    "VpcConfig",
];

/// The properties that a deployment honours under another name or shape.
const CONVERTED: [&str; 9] = [
    "CapacityProviderConfig",
    "CodeUri",
    "DeadLetterQueue",
    "ImageUri",
    "InlineCode",
    "PackageType",
    "SourceKMSKeyArn",
    "Tracing",
    "VersionDescription",
];

/// A deployment's own properties, which SAM's type has no place for, and so stand beside the mark.
const OPTIONS: [&str; 5] = ["AllowLatestTraffic", "CodeSha256", "Refresh", "ServiceTimeout", "ServiceToken"];

pub(super) fn rewrite(template: &mut Node, mode: Mode, growth: &mut Growth) -> Vec<Diagnostic> {
    let section = |name| template.entries_of(name).iter();
    let is_function = |it: &&Entry| {
        matches!(it.value.type_name(), FUNCTION | "AWS::Lambda::Function") && !is_marked(&it.value)
    };
    let targets = section("Resources").filter(is_function).chain(section("Parameters"));
    let targets = targets.map(|entry| entry.key().to_owned()).collect();
    let globals = template.at(&["Globals", "Function"]).cloned();
    let mut rewriter = Rewriter { targets, globals, mode, growth, published: Published::default() };

    let marked = resources_mut(template).into_iter().filter(|resource| is_marked(&resource.value));
    let errors = marked.flat_map(|resource| {
        let errors = rewriter.resource(resource).err().unwrap_or_default();
        errors.into_iter().map(|error| error.under(resource.key()).under("Resources"))
    });
    errors.take(MAX_ERRORS).collect()
}

/// The values that SAM hands to Lambda as they are, with the `globals` that apply.
pub(super) fn version_settings<'a>(globals: Option<Node<'a>>, function: &Node<'a>) -> Vec<Node<'a>> {
    let Ok(mut properties) = globals::apply(globals, function, AtCalls::Replace) else { return Vec::new() };
    SAME.iter().filter_map(|name| properties.remove(name)).map(|entry| entry.value).collect()
}

pub(crate) fn is_marked(resource: &Node) -> bool {
    resource.at(&["Metadata", "Cfnkit"]).is_some()
}

fn is_honoured(name: &str) -> bool {
    SAME.contains(&name) || CONVERTED.contains(&name)
}

struct Rewriter<'g, 'a> {
    /// What `DeploymentOf` may name.
    targets: HashSet<String>,
    globals: Option<Node<'a>>,
    mode: Mode,
    growth: &'g mut Growth,
    published: Published,
}

impl<'a> Rewriter<'_, 'a> {
    fn resource(&mut self, entry: &mut Entry<'a>) -> Result<(), Vec<Diagnostic>> {
        let resource = &entry.value;
        let mut properties =
            self.marked_properties(resource).map_err(|error| vec![error.under("Metadata.Cfnkit")])?;
        let refused = refusals(resource);
        if !refused.is_empty() {
            return Err(refused);
        }
        let in_properties = |error: Diagnostic| vec![error.under("Properties")];
        let function = self.with_globals(resource).map_err(in_properties)?;
        properties.extend(self.settings(function.clone()).map_err(in_properties)?);
        self.published.add(entry, &function).map_err(|error| vec![error])?;

        let resource = &mut entry.value;
        let span = resource.get("Properties").map_or(resource.span, |own| own.span);
        let type_span = resource.get("Type").map_or(span, |kind| kind.span);
        resource.set("Type", Node::text("Custom::LambdaDeployment", type_span));
        resource.set("Properties", Node::map(properties, span));
        resource.remove("IgnoreGlobals");
        resource.get_mut("Metadata").and_then(|metadata| metadata.remove("Cfnkit"));
        if resource.get("Metadata").is_some_and(|metadata| metadata.entries().is_empty()) {
            resource.remove("Metadata");
        }
        Ok(())
    }

    /// What `Metadata.Cfnkit` says.
    fn marked_properties(&self, resource: &Node<'a>) -> Result<Vec<Entry<'a>>> {
        let mark = resource.at(&["Metadata", "Cfnkit"]).unwrap_or(resource);
        let mut properties = Vec::new();
        for entry in mark.entries() {
            let fail = |message: String| Diagnostic::new(entry.key(), entry.span, message);
            match (entry.key(), entry.value.as_str()) {
                ("DeploymentOf", _) if resource.type_name() != FUNCTION => {
                    return Err(fail(format!("Only an {FUNCTION} can be marked as a deployment.")));
                }
                ("DeploymentOf", Some(id)) if self.targets.contains(id) => {
                    properties.insert(0, Entry::new("FunctionName", Node::call("Ref", entry.value.clone())));
                }
                ("DeploymentOf", None) if intrinsic::is_call(&entry.value) => {
                    properties.insert(0, Entry::new("FunctionName", entry.value.clone()));
                }
                ("DeploymentOf", id) => {
                    let near = id.and_then(|id| suggestion(id, self.targets.iter().map(String::as_str)));
                    let rule = "This must be the logical id of a function that is not itself a deployment.";
                    let other = || "For a function elsewhere, use a parameter or Fn::ImportValue.".into();
                    return Err(fail(format!("{rule} {}", near.unwrap_or_else(other))));
                }
                (name, _) if OPTIONS.contains(&name) => properties.push(entry.clone()),
                (name, _) => {
                    let near = suggestion(name, OPTIONS.into_iter().chain(["DeploymentOf"]));
                    let all = || format!("The keys are DeploymentOf, {}.", OPTIONS.join(", "));
                    return Err(fail(format!("This is not a known key. {}", near.unwrap_or_else(all))));
                }
            }
        }
        let missing = || Diagnostic::at(mark.span, "This needs DeploymentOf: the logical id of a function.");
        mark.get("DeploymentOf").map(|_| properties).ok_or_else(missing)
    }

    fn with_globals(&mut self, resource: &Node<'a>) -> Result<Node<'a>> {
        let globals = self.globals.as_ref().map(|it| self.growth.copy(it, 0, resource.span)).transpose()?;
        globals::apply(globals, resource, AtCalls::Merge(self.growth))
    }

    /// The properties of a SAM function, as a deployment has them.
    fn settings(&self, mut function: Node<'a>) -> Result<Vec<Entry<'a>>> {
        let mut settings = vec![Entry::new("Code", code::of(&function, self.mode)?)];
        if let Some(description) = function.remove("VersionDescription") {
            function.set("Description", description.value);
        }
        for entry in function.entries() {
            let value = entry.value.clone();
            let converted = match entry.key() {
                "Tracing" => each_branch(value, &tracing).map(|it| Entry::new("TracingConfig", it)),
                "DeadLetterQueue" => {
                    each_branch(value, &dead_letters).map(|it| Entry::new("DeadLetterConfig", it))
                }
                "CapacityProviderConfig" => {
                    each_branch(value, &capacity).map(|value| Entry { value, ..entry.clone() })
                }
                name if SAME.contains(&name) => Ok(entry.clone()),
                _ => continue,
            };
            settings.push(converted.map_err(|error| error.under(entry.key()))?);
        }
        Ok(settings)
    }
}

/// An error for each thing that a version cannot have.
fn refusals(resource: &Node) -> Vec<Diagnostic> {
    let own = resource.entries_of("Properties");
    let properties = own.iter().filter(|entry| !is_honoured(entry.key())).map(|entry| ("Properties.", entry));
    let refuse = |(within, entry): (&str, &Entry)| {
        let name = entry.key();
        let fix = match name {
            "Events" | "AutoPublishAlias" | "DeploymentPreference" | "ProvisionedConcurrencyConfig" => {
                "Declare an AWS::Lambda::Alias for the deployment's Version, and use that.".into()
            }
            _ => suggestion(name, SAME.into_iter().chain(CONVERTED).filter(|known| !known.contains(name)))
                .unwrap_or_else(|| "Set it on the function that DeploymentOf names.".into()),
        };
        let message = format!("A deployment is one version of a function, and cannot honour {name}. {fix}");
        Diagnostic::new(format!("{within}{name}"), entry.span, message)
    };
    properties.chain(resource.entry("Connectors").map(|entry| ("", entry))).map(refuse).collect()
}

/// Converts a value, or both branches of an `Fn::If`.
fn each_branch<'a>(node: Node<'a>, convert: &impl Fn(Node<'a>) -> Result<Node<'a>>) -> Result<Node<'a>> {
    if let Some([name, yes, no]) = intrinsic::argument(&node, "Fn::If").map(Node::items) {
        let arguments =
            vec![name.clone(), each_branch(yes.clone(), convert)?, each_branch(no.clone(), convert)?];
        return Ok(Node::call_with("Fn::If", arguments, node.span));
    }
    if intrinsic::is_no_value(&node) { Ok(node) } else { convert(node) }
}

/// A map with its keys renamed. Each pair is SAM's name and the deployment's; an empty one drops the key.
fn renamed<'a>(map: &Node<'a>, names: &[(&str, &'static str)]) -> Result<Node<'a>> {
    let keys = || names.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let misfit = |span| Diagnostic::at(span, format!("This must be a map of {}.", keys()));
    let mut entries = Vec::new();
    for entry in map.as_map().ok_or_else(|| misfit(map.span))? {
        let (_, name) =
            names.iter().find(|(name, _)| *name == entry.key()).ok_or_else(|| misfit(entry.span))?;
        entries.extend((!name.is_empty()).then(|| Entry::new(*name, entry.value.clone())));
    }
    Ok(Node::map(entries, map.span))
}

fn tracing(mode: Node) -> Result<Node> {
    let is_disabled = mode.as_str() == Some("Disabled");
    Ok(Node::call("Mode", if is_disabled { Node::text("PassThrough", mode.span) } else { mode }))
}

fn dead_letters(queue: Node) -> Result<Node> {
    renamed(&queue, &[("Type", ""), ("TargetArn", "TargetArn")])
}

fn capacity(config: Node) -> Result<Node> {
    let [concurrency, memory] =
        ["PerExecutionEnvironmentMaxConcurrency", "ExecutionEnvironmentMemoryGiBPerVCpu"];
    let managed =
        renamed(&config, &[("Arn", "CapacityProviderArn"), (concurrency, concurrency), (memory, memory)])?;
    Ok(Node::call("LambdaManagedInstancesCapacityProviderConfig", managed))
}

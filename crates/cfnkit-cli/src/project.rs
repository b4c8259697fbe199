//! Builds the provider of the Cargo project that the command is run in.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

/// A package that has a binary and depends on one of these is a provider.
const PROVIDER_CRATES: [&str; 3] = ["cfnkit", "cfnkit-provider", "lambda_runtime"];

/// The path of the freshly built binary, or `None` if the current folder is not in a provider's package.
pub fn build_provider() -> Result<Option<PathBuf>> {
    let folder = env::current_dir()?;
    let Some(manifest) = folder.ancestors().map(|it| it.join("Cargo.toml")).find(|it| it.is_file()) else {
        return Ok(None);
    };
    // A workspace's own manifest has no package, and finding that out should not need Cargo.
    if !std::fs::read_to_string(&manifest)?.contains("[package]") {
        return Ok(None);
    }
    let metadata: Value = serde_json::from_slice(&cargo(&["metadata", "--no-deps", "--format-version=1"])?)?;
    let is_here = |it: &Value| it["manifest_path"].as_str().is_some_and(|path| Path::new(path) == manifest);
    let package = items(&metadata["packages"]).find(|it| is_here(it) && is_provider(it));
    let Some(package) = package else { return Ok(None) };
    let binaries = items(&package["targets"]).filter(|it| it["kind"][0] == "bin");
    let binaries: Vec<_> = binaries.filter_map(|it| it["name"].as_str()).collect();
    let binary = match (package["default_run"].as_str(), &binaries[..]) {
        (_, []) => return Ok(None),
        (Some(name), _) | (None, &[name]) => name,
        (None, names) => bail!(
            "this project has several binaries: {}. Name the provider with --provider PATH, or with default-run \
             in Cargo.toml.",
            names.join(", ")
        ),
    };
    let output = cargo(&["build", "--message-format=json-render-diagnostics", "--bin", binary])?;
    let messages = output.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Value>);
    let mut built = messages.filter_map(|it| it["executable"].as_str().map(PathBuf::from));
    built.next_back().context("cargo built no binary").map(Some)
}

fn is_provider(package: &Value) -> bool {
    // Only a `dev` or a `build` dependency has a kind.
    let mut normal = items(&package["dependencies"]).filter(|it| it["kind"].is_null());
    normal.any(|it| PROVIDER_CRATES.iter().any(|name| it["name"] == *name))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Returns what Cargo printed. Its progress and errors go to the terminal.
fn cargo(args: &[&str]) -> Result<Vec<u8>> {
    let advice = "To use a provider that is already built, pass --provider PATH.";
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    let output = command.args(args).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run cargo to build this project. {advice}"))?;
    ensure!(output.status.success(), "`cargo {}` failed for this project. {advice}", args[0]);
    Ok(output.stdout)
}

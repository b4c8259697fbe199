//! Builds the provider of the Cargo project that the command is run in.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

/// A package that has a binary and depends on one of these is a provider.
const PROVIDER_CRATES: [&str; 3] = ["cfnkit", "cfnkit-provider", "lambda_runtime"];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    default_run: Option<String>,
    dependencies: Vec<Dependency>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    /// `dev` or `build`, and absent for a normal dependency.
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct BuildMessage {
    executable: Option<PathBuf>,
}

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
    let metadata: Metadata =
        serde_json::from_slice(&cargo(&["metadata", "--no-deps", "--format-version=1"])?)?;
    let package = metadata.packages.into_iter().find(|it| it.manifest_path == manifest && it.is_provider());
    let Some(package) = package else { return Ok(None) };
    let binary = match (&package.default_run, &package.binaries()[..]) {
        (_, []) => return Ok(None),
        (Some(name), _) => name.as_str(),
        (None, [name]) => name,
        (None, names) => bail!(
            "this project has several binaries: {}. Name the provider with --provider PATH, or with default-run \
             in Cargo.toml.",
            names.join(", ")
        ),
    };
    let output = cargo(&["build", "--message-format=json-render-diagnostics", "--bin", binary])?;
    let messages = output.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<BuildMessage>);
    messages.filter_map(|it| it.executable).next_back().context("cargo built no binary").map(Some)
}

impl Package {
    fn is_provider(&self) -> bool {
        self.dependencies.iter().any(|it| it.kind.is_none() && PROVIDER_CRATES.contains(&it.name.as_str()))
    }

    fn binaries(&self) -> Vec<&str> {
        self.targets.iter().filter(|it| it.kind == ["bin"]).map(|it| it.name.as_str()).collect()
    }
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

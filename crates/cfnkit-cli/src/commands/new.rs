//! `cfnkit new`

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use crate::output;
use crate::style::GOOD;

/// The name that the files in `skeleton/` are written with.
const PLACEHOLDER: &str = "my-provider";
const CRATES: [&str; 2] = ["cfnkit", "cfnkit-testing"];
/// Cargo's own folders beside a binary, and the packages that come with cfnkit.
const TAKEN_NAMES: [&str; 8] =
    ["build", "deps", "examples", "incremental", "cfnkit", "cfnkit-http", "cfnkit-schema", "cfnkit-testing"];
/// As a stack's name, this leaves room in a function's 64 characters.
const LONGEST_NAME: usize = 50;

/// Two files are stored under other names, or Cargo and git would act on them here.
const FILES: &[(&str, &str)] = &[
    (".gitignore", include_str!("../../skeleton/gitignore")),
    ("Cargo.toml", include_str!("../../skeleton/Cargo.toml.in")),
    ("README.md", include_str!("../../skeleton/README.md")),
    ("events/create.json", include_str!("../../skeleton/events/create.json")),
    ("events/delete.json", include_str!("../../skeleton/events/delete.json")),
    ("events/update.json", include_str!("../../skeleton/events/update.json")),
    ("rehearsal.yaml", include_str!("../../skeleton/rehearsal.yaml")),
    ("rustfmt.toml", include_str!("../../skeleton/rustfmt.toml")),
    ("src/main.rs", include_str!("../../skeleton/src/main.rs")),
    ("template.yaml", include_str!("../../skeleton/template.yaml")),
    ("tests/rehearsal.rs", include_str!("../../skeleton/tests/rehearsal.rs")),
];

#[derive(clap::Args)]
pub struct Args {
    /// The name of the project, its binary and its folder, such as dns-provider
    #[arg(value_parser = name)]
    name: String,

    /// Depend on this checkout of cfnkit, in place of the one that this command was built from
    #[arg(long, value_name = "FOLDER", conflicts_with = "git")]
    path: Option<PathBuf>,

    /// Depend on this git repository of cfnkit, in place of the one that this command was built from
    #[arg(long, value_name = "URL", value_parser = git_url)]
    git: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let name = &args.name;
    let mut substitutions = vec![(PLACEHOLDER.to_owned(), name.clone())];
    for package in CRATES {
        substitutions.push((format!("SOURCE({package})"), args.source(package)?));
    }
    ensure_vacant(name)?;
    for &(path, skeleton) in FILES {
        let text = substitutions.iter().fold(skeleton.to_owned(), |text, (from, to)| text.replace(from, to));
        let path = Path::new(name).join(path);
        write_new(&path, &text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    writeln!(
        output::stdout(),
        "{GOOD}Created{GOOD:#} {name}, with its resource in src/main.rs. Next:\n\n    cd {name}\n    cargo test"
    )?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// Where Cargo finds `package`. A JSON string is also a TOML string.
    fn source(&self, package: &str) -> Result<String> {
        if let Some(url) = &self.git {
            return Ok(format!("git = {}", json!(url)));
        }
        let checkout =
            self.path.as_deref().unwrap_or(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")));
        let folder = checkout.join("crates").join(package);
        ensure!(
            folder.join("Cargo.toml").is_file(),
            "{} has no crates/{package}/Cargo.toml. Give --path the root of a cfnkit checkout, or --git its URL.",
            checkout.display()
        );
        let folder = folder.canonicalize()?;
        Ok(format!("path = {}", json!(folder.to_str().context("Cargo needs --path to be UTF-8")?)))
    }
}

fn ensure_vacant(folder: &str) -> Result<()> {
    match fs::read_dir(folder).map(|mut entries| entries.next().is_none()) {
        Ok(true) => Ok(()),
        Ok(false) => bail!("the folder {folder} is not empty, so nothing was written. Choose another name."),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => bail!("cannot use {folder} as a folder: {error}. Choose another name."),
    }
}

fn write_new(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(text.as_bytes())
}

/// What Cargo, CloudFormation and Lambda all accept.
fn name(text: &str) -> Result<String, String> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9'));
    if !text.starts_with(char::is_alphabetic) || !text.split('-').all(is_word) {
        Err("start with a letter, and join lower-case letters and digits with hyphens, as in dns-provider"
            .into())
    } else if text.len() > LONGEST_NAME {
        Err(format!("use at most {LONGEST_NAME} characters"))
    } else if TAKEN_NAMES.contains(&text) {
        Err(format!("the build already uses that name; try {text}-resources"))
    } else {
        Ok(text.into())
    }
}

fn git_url(text: &str) -> Result<String, &'static str> {
    match text.split_once("://") {
        Some((scheme, rest)) if !scheme.is_empty() && !rest.is_empty() => Ok(text.into()),
        _ => Err("write a whole URL, such as ssh://git@example.com/cfnkit.git"),
    }
}

//! `cfnkit check`

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use cfnkit_template::Diagnostic;
use cfnkit_template::check::{Checker, Finding, Rule, Template};
use cfnkit_types::LANGUAGE;
use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};

use crate::catalog::Catalogs;
use crate::output;
use crate::style::{BAD, Format, GOOD, counted, note};
use crate::template_file::TemplateFile;

/// How much source a finding quotes on each side in JSON, as a whole template may be one line.
const MAX_QUOTE_BYTES: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// Templates in JSON or YAML, or - for standard input
    #[arg(required_unless_present = "rules", value_name = "TEMPLATE")]
    templates: Vec<PathBuf>,
    #[command(flatten)]
    catalogs: Catalogs,
    /// Leave out the findings of these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = ignorable())]
    ignore: Vec<String>,
    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Print what each rule finds, in Markdown, and check nothing
    #[arg(long, exclusive = true)]
    rules: bool,
}

/// A template that cannot be read has not been checked, so that is never ignored.
fn ignorable() -> PossibleValuesParser {
    let names = LANGUAGE.rules().into_iter().map(|(name, _)| name);
    PossibleValuesParser::new(names.filter(|name| *name != Template::NAME))
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.rules {
        print_rules()?;
        return Ok(ExitCode::SUCCESS);
    }
    let (ready, others) = (cfnkit_types::catalog(), args.catalogs.added_to(Default::default())?);
    let checker = Checker::new(LANGUAGE, &ready, &others);
    let files = args.templates.iter().map(|path| TemplateFile::read(path)).collect::<Result<Vec<_>>>()?;
    let (mut findings, mut skipped_types, mut unchecked) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for file in &files {
        let report = checker.check(&file.source);
        findings.extend(report.findings.into_iter().map(|finding| (file, finding)));
        skipped_types.extend(report.skipped_types);
        unchecked.extend(report.unchecked);
    }
    findings.retain(|(_, finding)| !args.ignore.iter().any(|name| name == finding.rule));
    if !skipped_types.is_empty() {
        let names = Vec::from_iter(skipped_types).join(", ");
        note(&format!("Not checked: {names}. To check another provider's types, pass its --catalog."));
    }
    unchecked.iter().for_each(|it| note(it));

    match args.format {
        Format::Text => print_text(&findings, files.len()),
        Format::Json => {
            let all: Value = findings.iter().map(|(file, it)| to_json(file, it)).collect();
            writeln!(output::stdout(), "{all:#}")
        }
    }?;
    Ok(ExitCode::from(u8::from(!findings.is_empty())))
}

fn print_rules() -> io::Result<()> {
    let mut out = output::stdout();
    writeln!(out, "# The rules of cfnkit check\n\nThis page is the output of `cfnkit check --rules`.\n")?;
    writeln!(out, "| Rule | Finds |\n|---|---|")?;
    LANGUAGE.rules().into_iter().try_for_each(|(name, finds)| writeln!(out, "| `{name}` | {finds} |"))
}

fn print_text(findings: &[(&TemplateFile, Finding)], templates: usize) -> io::Result<()> {
    let mut out = output::stdout();
    for (file, Finding { rule, diagnostic }) in findings {
        let message = format!("{} [{rule}]", diagnostic.message);
        writeln!(out, "{}\n", file.render(&Diagnostic { message, ..diagnostic.clone() }))?;
    }
    let (style, found) = match findings.len() {
        0 => (GOOD, "No findings".into()),
        count => (BAD, counted(count, "finding")),
    };
    writeln!(out, "{style}{found}{style:#} in {}.", counted(templates, "template"))
}

fn to_json(file: &TemplateFile, Finding { rule, diagnostic }: &Finding) -> Value {
    let (line, column) = file.position(diagnostic.span);
    let start = file.source.floor_char_boundary(diagnostic.span.range().start);
    let (before, after) = file.source.split_at(start);
    let before = &before[before.ceil_char_boundary(start.saturating_sub(MAX_QUOTE_BYTES))..];
    let after = &after[..after.floor_char_boundary(MAX_QUOTE_BYTES)];
    let source = [before.rsplit('\n').next(), after.lines().next()].map(Option::unwrap_or_default).concat();
    json!({
        "file": file.name,
        "line": line,
        "column": column,
        "rule": rule,
        "path": diagnostic.path,
        "message": diagnostic.message,
        "source": file.may_quote(diagnostic.span).then_some(source),
    })
}

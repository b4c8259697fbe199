//! `cfnkit expand`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use cfnkit_schema::nearest;
use cfnkit_template::evaluate::Inputs;
use cfnkit_template::{Diagnostic, Entry, Expansion, Node, expand, read, to_json, to_yaml};

use crate::style::{NOTE, inert};
use crate::template_file::TemplateFile;

const PSEUDO_PARAMETERS: [&str; 5] =
    ["AWS::AccountId", "AWS::Partition", "AWS::Region", "AWS::StackName", "AWS::URLSuffix"];

#[derive(clap::Args)]
pub struct Args {
    /// A template in JSON or YAML; `-` is standard input
    template: PathBuf,

    /// The value of a parameter, in place of its Default, or of a pseudo parameter such as AWS::Region
    #[arg(short, long = "parameter", value_name = "NAME=VALUE", value_parser = assignment)]
    parameters: Vec<(String, String)>,

    /// What to print [default: the template's own format]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Yaml,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn run(args: Args) -> Result<ExitCode> {
    let file = TemplateFile::read(&args.template)?;
    let template = match read(&file.source) {
        Ok(template) => template,
        Err(error) => return refuse(&file, &[error]),
    };
    check_names(&template, &args.parameters)?;
    let inputs = Inputs { values: args.parameters.into_iter().collect(), ..Inputs::default() };
    let Expansion { template, inlined } = match expand(template, &inputs) {
        Ok(expansion) => expansion,
        Err(errors) => return refuse(&file, &errors),
    };

    let own_format = if file.source.trim_start().starts_with('{') { Format::Json } else { Format::Yaml };
    let text = match args.format.unwrap_or(own_format) {
        Format::Json => to_json(&template),
        Format::Yaml => to_yaml(&template),
    };
    io::stdout().write_all(text.as_bytes())?;
    if !inlined.is_empty() {
        let names = inert(&Vec::from_iter(inlined).join(", "));
        anstream::eprintln!(
            "{NOTE}note:{NOTE:#} the result was computed from {names}. Deploy it with the same values, or expand again."
        );
    }
    Ok(ExitCode::SUCCESS)
}

/// A misspelt name would leave the parameter's default in the result.
fn check_names(template: &Node, parameters: &[(String, String)]) -> Result<()> {
    let declared = template.get("Parameters").into_iter().flat_map(Node::entries).map(Entry::key);
    let known: Vec<_> = declared.chain(PSEUDO_PARAMETERS).collect();
    if let Some((name, _)) = parameters.iter().find(|(name, _)| !known.contains(&name.as_str())) {
        let fix =
            nearest(name, known).map_or("remove it".into(), |near| format!("did you mean {}?", inert(near)));
        bail!("the template has no parameter {}; {fix}", inert(name));
    }
    Ok(())
}

fn refuse(file: &TemplateFile, errors: &[Diagnostic]) -> Result<ExitCode> {
    for error in errors {
        writeln!(anstream::stderr(), "{}\n", file.render(error))?;
    }
    Ok(ExitCode::FAILURE)
}

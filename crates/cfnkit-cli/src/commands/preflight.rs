//! `cfnkit preflight`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use cfnkit_template::evaluate::Inputs;

use crate::preflight::{self, Launch};
use crate::style::Format;
use crate::template_file::TemplateFile;
use crate::{deployed, output, values};

#[derive(clap::Args)]
pub struct Args {
    /// A template in JSON or YAML; `-` is standard input
    template: PathBuf,
    #[command(flatten)]
    values: values::Options,
    #[command(flatten)]
    stack: preflight::Options,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    provider: deployed::Options,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let file = TemplateFile::read(&args.template)?;
    let (template, parameters) = file.parameters()?;
    let mut answers = Inputs { values: args.values.read(&template)?, ..Inputs::default() };
    let provider = args.provider.connect().await?;
    args.stack.complete(&mut answers, Some(&provider))?;

    let mut launch = file.accept(Launch::new(&template, &parameters, &answers))?;
    launch.ask(&provider, &args.stack).await?;
    let Launch { report, needs, .. } = launch;
    match args.format {
        Format::Text => report.print(&needs)?,
        Format::Json => writeln!(output::stdout(), "{:#}", report.to_json(&needs))?,
    }
    Ok(report.exit_code())
}

//! `cfnkit rehearse`

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use cfnkit_testing::{Rehearsal, Report, STATE_BUCKET, Scenario};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::style::{STRONG, inert};
use crate::{output, project, provider};

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON files, each with a Type and its Valid, Changed, Replacing and Invalid properties
    #[arg(value_name = "SCRIPT", default_value = "rehearsal.yaml")]
    scripts: Vec<PathBuf>,

    /// The command that starts the provider, in place of --provider
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,

    /// The provider binary [default: this Cargo project's, which is built first; elsewhere cfnkit-provider]
    #[arg(long, value_name = "PATH", env = "CFNKIT_PROVIDER")]
    provider: Option<PathBuf>,

    /// Play only these scenarios
    #[arg(long, value_name = "SCENARIO", value_delimiter = ',', value_parser = scenario())]
    only: Vec<Scenario>,

    /// Print one JSON array, with an item for each script
    #[arg(long)]
    json: bool,

    /// Show the provider's logs for each scenario
    #[arg(long)]
    logs: bool,

    /// Act on the emulator at this http:// URL, where only the replies can be judged
    #[arg(long, value_name = "URL")]
    endpoint_url: Option<String>,

    /// The bucket for the provider's state
    #[arg(long, value_name = "NAME", env = "CFNKIT_STATE_BUCKET", default_value = STATE_BUCKET)]
    state_bucket: String,

    /// Set a variable in the provider's environment
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = provider::variable)]
    env: Vec<(String, String)>,

    /// The Lambda timeout [default: 15]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=900))]
    timeout: Option<u64>,
}

pub async fn run(mut args: Args) -> Result<ExitCode> {
    if args.command.is_empty() && args.provider.is_none() {
        args.provider = project::build_provider()?;
    }
    let mut stdout = output::stdout();
    let mut reports = Vec::new();
    for script in &args.scripts {
        let report = args.rehearsal(script)?.run().await?;
        if args.logs {
            show_logs(&report)?;
        }
        if !args.json {
            write!(stdout, "{}{report}", if reports.is_empty() { "" } else { "\n" })?;
        }
        reports.push(report);
    }
    if args.json {
        writeln!(stdout, "{}", serde_json::to_string_pretty(&reports)?)?;
    }
    Ok(if reports.iter().all(Report::passed) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Args {
    fn rehearsal(&self, script: &Path) -> Result<Rehearsal<'static>> {
        let mut rehearsal = match self.command.split_first() {
            Some((program, args)) => Rehearsal::new(program).args(args),
            None => Rehearsal::new(self.provider.clone().map_or_else(provider::find, Ok)?),
        };
        for (name, value) in &self.env {
            rehearsal = rehearsal.env(name, value);
        }
        if !self.only.is_empty() {
            rehearsal = rehearsal.only(self.only.clone());
        }
        if let Some(url) = &self.endpoint_url {
            rehearsal = rehearsal.endpoint(url);
        }
        if let Some(seconds) = self.timeout {
            rehearsal = rehearsal.timeout(Duration::from_secs(seconds));
        }
        Ok(rehearsal.state_bucket(&self.state_bucket).script(script))
    }
}

fn show_logs(report: &Report) -> Result<()> {
    let mut stderr = output::stderr();
    for row in report.rows.iter().filter(|row| !row.logs.is_empty()) {
        writeln!(stderr, "{STRONG}{}{STRONG:#}", row.scenario.name())?;
        row.logs.lines().try_for_each(|line| writeln!(stderr, "  {}", inert(line)))?;
    }
    Ok(())
}

fn scenario() -> impl TypedValueParser<Value = Scenario> {
    PossibleValuesParser::new(Scenario::all().map(Scenario::name))
        .try_map(|name| Scenario::all().into_iter().find(|it| it.name() == name).ok_or("no such scenario"))
}

//! `cfnkit invoke`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use cfnkit_testing::{Function, Invocation, Outcome, Sandbox, Signing, Watcher};
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use crate::event_file::{EventFile, sandbox_for};
use crate::instances::Instances;
use crate::report::Report;
use crate::{output, provider};

#[derive(clap::Args)]
pub struct Args {
    /// JSON files, each with one event; `-` is standard input
    #[arg(required = true, value_name = "EVENT")]
    events: Vec<PathBuf>,

    /// Print one JSON array, with an item for each event
    #[arg(long)]
    json: bool,

    /// With --json, print the attributes of a NoEcho reply too
    #[arg(long, requires = "json")]
    reveal_secrets: bool,

    /// Show the provider's logs, which otherwise appear only after a crash or a timeout
    #[arg(long)]
    logs: bool,

    #[command(flatten)]
    provider: provider::Options,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    // A mistake in the last file must not leave the first ones applied.
    let files = args.events.iter().map(|path| EventFile::read(path)).collect::<Result<Vec<_>>>()?;

    let sandbox = sandbox_for(&files);
    let server = sandbox.serve().await?;
    let mut run = Run {
        function: args.provider.function(&sandbox, server.url())?,
        on_sandbox: args.provider.on_sandbox(),
        show_logs: args.logs,
        instances: Instances::default(),
        watcher: Watcher::new(&sandbox),
        next_signing: Instant::now(),
        sandbox,
    };

    let mut stdout = output::stdout();
    let mut reports = Vec::new();
    for file in &files {
        let mut report = run.send(file).await?;
        if !args.reveal_secrets {
            report.mask_secrets();
        }
        if !args.json {
            write!(stdout, "{}{report}", if reports.is_empty() { "" } else { "\n" })?;
        }
        reports.push(report);
    }
    if args.json {
        writeln!(stdout, "{}", serde_json::to_string_pretty(&reports)?)?;
    }
    Ok(if reports.iter().all(Report::succeeded) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Run {
    sandbox: Sandbox,
    function: Function,
    on_sandbox: bool,
    show_logs: bool,
    instances: Instances,
    watcher: Watcher,
    next_signing: Instant,
}

impl Run {
    async fn send(&mut self, file: &EventFile) -> Result<Report> {
        let mut report = Report::new(file);
        let invocation = if file.is_cloudformation() {
            self.wait_for_signing_time().await;
            let event = self.sandbox.sign(self.instances.address(file.request()), Signing::V4);
            let invocation = self.invoke_and_follow(&file.wrap(event.payload())).await?;
            let reply = event.reply();
            if let Ok(reply) = &reply {
                self.instances.record(event.payload(), reply);
            }
            report.add_reply(reply);
            invocation
        } else {
            let invocation = self.function.invoke(&file.payload).await?;
            if let Outcome::Response(body) = &invocation.outcome {
                report.add_response(body);
            }
            invocation
        };
        report.add_invocation(&invocation);
        report.effects = self.on_sandbox.then(|| self.watcher.effects());
        if self.show_logs || matches!(invocation.outcome, Outcome::Exited(_) | Outcome::TimedOut) {
            write!(output::stderr(), "{}", invocation.logs)?;
        }
        Ok(report)
    }

    /// Also delivers the payloads that the provider sends to itself to continue long work.
    async fn invoke_and_follow(&self, payload: &Value) -> Result<Invocation> {
        let mut all = self.function.invoke(payload).await?;
        while let Some(payload) = self.sandbox.take_invocations().pop() {
            let next = self.function.invoke(&payload).await?;
            all.outcome = next.outcome;
            all.logs += &next.logs;
            all.elapsed += next.elapsed;
        }
        Ok(all)
    }

    /// Each URL is signed a second after the last, ahead of the clock if need be. Where the provider's state
    /// outlives this run, that would make the next run's events look older than these.
    async fn wait_for_signing_time(&mut self) {
        if !self.on_sandbox {
            sleep_until(self.next_signing).await;
            self.next_signing = Instant::now() + Duration::from_secs(1);
        }
    }
}

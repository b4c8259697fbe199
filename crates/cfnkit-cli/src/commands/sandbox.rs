//! `cfnkit sandbox`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use cfnkit_testing::{Environment, Event, Reply, STATE_BUCKET, Signing, Violation, Watcher};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::event_file::{EventFile, sandbox_for};
use crate::output;
use crate::report::Report;
use crate::style::{FAINT, NOTE};

#[derive(clap::Args)]
pub struct Args {
    /// The events that will be sent: JSON files, or folders of them
    #[arg(value_name = "EVENT", default_value = "events")]
    events: Vec<PathBuf>,

    /// The port on 127.0.0.1, which the events' ResponseURL must name too
    #[arg(long, default_value_t = 4599)]
    port: u16,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let mut files = Vec::new();
    for path in &args.events {
        read_all(path, &mut files)?;
    }

    let sandbox = sandbox_for(&files);
    let server = sandbox.serve_on(args.port).await.with_context(|| {
        format!("cannot listen on port {}; is another `cfnkit sandbox` running?", args.port)
    })?;

    let (sender, mut replies) = unbounded_channel();
    for (index, file) in files.iter().enumerate() {
        if let Some(event) = sandbox.admit(file.request().clone()) {
            tokio::spawn(forward_replies(event, index, sender.clone()));
        } else if file.is_cloudformation() {
            let event = sandbox.sign(file.request().clone(), Signing::V4);
            let advice = format!(
                "the reply to {} would not reach the sandbox. Set the event's ResponseURL to\n{}",
                file.name,
                event.response_url()
            );
            // An event that was captured from a real stack would answer for that stack.
            if file.request()["ResponseURL"].as_str().is_some_and(|url| url.starts_with("https://")) {
                bail!(advice);
            }
            output::say(format!("{NOTE}warning:{NOTE:#} {advice}"));
            tokio::spawn(forward_replies(event, index, sender.clone()));
        }
    }

    let mut stdout = output::stdout();
    writeln!(stdout, "{FAINT}# Set these where you run `cargo lambda watch`:{FAINT:#}")?;
    for (name, value) in Environment::loopback(server.url()).state_bucket(STATE_BUCKET) {
        writeln!(stdout, "export {name}={value}")?;
    }
    writeln!(stdout, "{FAINT}# Replies appear below. Stop with Ctrl-C.{FAINT:#}")?;

    let mut watcher = Watcher::new(&sandbox);
    // `sender` stays open, so this ends only with the process.
    while let Some((index, reply)) = replies.recv().await {
        let mut report = Report::new(&files[index]);
        report.add_reply(reply);
        report.effects = Some(watcher.effects());
        write!(stdout, "\n{report}")?;
    }
    Ok(ExitCode::SUCCESS)
}

async fn forward_replies(event: Event, file: usize, to: UnboundedSender<(usize, Result<Reply, Violation>)>) {
    let mut seen = 0;
    while to.send((file, event.wait_for_reply(seen).await)).is_ok() {
        seen += 1;
    }
}

fn read_all(path: &Path, files: &mut Vec<EventFile>) -> Result<()> {
    if !path.is_dir() {
        files.push(EventFile::read(path)?);
        return Ok(());
    }
    for entry in path.read_dir().with_context(|| format!("cannot list {}", path.display()))? {
        let entry = entry?;
        if entry.file_type()?.is_dir() || entry.path().extension().is_some_and(|it| it == "json") {
            read_all(&entry.path(), files)?;
        }
    }
    Ok(())
}

//! One module for each command.

mod invoke;
mod sandbox;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run events through a provider binary and show the replies
    ///
    /// The events run in order and share one sandbox, where the buckets, functions and code that they name
    /// exist. An Update or Delete gets the physical id from the earlier replies for its resource.
    ///
    /// Exits with 1 if any event fails, and with 2 if the events or the provider cannot be used.
    Invoke(invoke::Args),
    /// Serve the sandbox on a loopback port, for `cargo lambda watch`
    ///
    /// Prints the variables that point a provider at it, then each reply that the events get.
    Sandbox(sandbox::Args),
}

impl Command {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Invoke(args) => invoke::run(args).await,
            Self::Sandbox(args) => sandbox::run(args).await,
        }
    }
}

//! Finds the provider binary, and chooses the AWS that it talks to.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use cfnkit_testing::{Environment, Function, STATE_BUCKET, Sandbox};

const BINARY: &str = "cfnkit-provider";
const LAMBDA_BUILD: &str = "target/lambda/cfnkit-provider/bootstrap";

#[derive(clap::Args)]
#[command(next_help_heading = "Provider")]
pub struct Options {
    /// The provider binary [default: cfnkit-provider, beside this command or on PATH]
    #[arg(long, value_name = "PATH", env = "CFNKIT_PROVIDER")]
    provider: Option<PathBuf>,

    /// Act on your real AWS account, with the credentials and region of this shell
    #[arg(long)]
    aws: bool,

    /// Act on the emulator at this URL, with dummy credentials unless --aws is given too
    #[arg(long, value_name = "URL", value_parser = url)]
    endpoint_url: Option<String>,

    /// The bucket for the provider's state [default: cfnkit-state; with --aws, none]
    #[arg(long, value_name = "NAME", env = "CFNKIT_STATE_BUCKET")]
    state_bucket: Option<String>,

    /// Set a variable in the provider's environment
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,

    /// The Lambda timeout for each event
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=900))]
    timeout: u64,
}

impl Options {
    pub fn on_sandbox(&self) -> bool {
        !self.aws && self.endpoint_url.is_none()
    }

    /// The provider, ready to invoke. `sandbox` is served at `sandbox_url`.
    pub fn function(&self, sandbox: &Sandbox, sandbox_url: &str) -> Result<Function> {
        let program = self.provider.clone().map_or_else(find, Ok)?;
        let environment = if self.aws {
            self.real_environment()
        } else {
            let bucket = self.state_bucket.as_deref().unwrap_or(STATE_BUCKET);
            sandbox.create_bucket(bucket);
            Environment::sandbox(self.endpoint_url.as_deref().unwrap_or(sandbox_url)).state_bucket(bucket)
        };
        // The log goes to this terminal alone, so it may have a panic's message.
        let environment = environment.set("CFNKIT_LOG_PANICS", "true");
        Ok(Function::new(program, environment.extend(self.env.clone()))?
            .timeout(Duration::from_secs(self.timeout)))
    }

    /// All of this shell's variables, since a `credential_process` may need any of them.
    fn real_environment(&self) -> Environment {
        let shell =
            env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let endpoint = self.endpoint_url.as_ref().map(|url| ("AWS_ENDPOINT_URL", url));
        let environment = Environment::lambda().extend(shell).extend(endpoint);
        // Bucket names are global, so a default one could be a stranger's.
        match &self.state_bucket {
            Some(bucket) => environment.state_bucket(bucket),
            None => environment,
        }
    }
}

pub fn find() -> Result<PathBuf> {
    let beside = env::current_exe()?.with_file_name(BINARY);
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).map(|folder| folder.join(BINARY));
    let mut candidates = [beside].into_iter().chain(on_path).chain([LAMBDA_BUILD.into()]);
    candidates.find(|path| path.is_file()).context(format!(
        "found no {BINARY} beside this command or on PATH, and no {LAMBDA_BUILD}.\n\
         Name one with --provider PATH, or install the ready one: `cargo install --locked --git URL {BINARY}`, \
         with the URL of cfnkit's repository. In a checkout, run `cargo build -p {BINARY}`."
    ))
}

pub fn url(text: &str) -> Result<String, &'static str> {
    match text.split_once("://") {
        Some(("http" | "https", host)) if !host.is_empty() => Ok(text.into()),
        _ => Err("write a whole URL, such as http://127.0.0.1:4566"),
    }
}

pub fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

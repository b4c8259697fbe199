//! Runs moto, the Python emulator of AWS, for the services that the sandbox lacks.

use std::ffi::OsStr;
use std::io;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::Method;
use http::request::Builder;
use serde_json::Value;
use tempfile::TempDir;

use crate::{Environment, client};

/// Only a start that fails waits this long, so it can allow for a very busy machine.
const START_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const LOG_LINES_SHOWN: usize = 60;
const LOG: &str = "moto.log";

/// An empty moto server on a free loopback port. It stops when it is dropped, and shows the end of its log if the test is
/// failing. Install it with `pip install 'moto[server]'`.
///
/// It cannot run Lambda functions or custom resources, because it is given no Docker. Its methods panic if a
/// call fails, since they only set up and inspect a test.
///
/// ```no_run
/// use cfnkit_testing::Moto;
/// use serde_json::json;
///
/// # async fn test() -> std::io::Result<()> {
/// let moto = Moto::start()?;
/// moto.call("logs", "Logs_20140328.CreateLogGroup", json!({"logGroupName": "app"})).await;
///
/// let found = moto.call("logs", "Logs_20140328.DescribeLogGroups", json!({})).await;
/// assert_eq!(found["logGroups"][0]["logGroupName"], "app");
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Moto {
    process: Child,
    endpoint: String,
    folder: TempDir,
}

impl Moto {
    /// Starts the `moto_server` that is on `PATH`, and waits until it listens.
    pub fn start() -> io::Result<Self> {
        Self::start_from("moto_server")
    }

    /// Like [`start`](Self::start), with the path of `moto_server`.
    pub fn start_from(program: impl AsRef<OsStr>) -> io::Result<Self> {
        let folder = TempDir::with_prefix("cfnkit-moto-")?;
        let log = std::fs::File::create(folder.path().join(LOG))?;
        // Nothing can listen on port 0, so an AWS call that moto itself makes goes nowhere.
        let nowhere = "http://127.0.0.1:0";
        let process = Command::new(&program)
            .args(["--host", "127.0.0.1", "--port", "0"])
            .env_clear()
            .envs(Environment::loopback(nowhere).set("HTTPS_PROXY", nowhere))
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("TMPDIR", folder.path())
            .env("DOCKER_HOST", format!("unix://{}/no-docker", folder.path().display()))
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
            .map_err(|error| {
                let program = program.as_ref().display();
                let advice = "Install it with `pip install 'moto[server]'`.";
                io::Error::new(error.kind(), format!("cannot run {program}: {error}. {advice}"))
            })?;
        let mut moto = Self { process, endpoint: String::new(), folder };
        moto.endpoint = moto.wait_until_listening()?;
        Ok(moto)
    }

    /// Its URL, such as `http://127.0.0.1:4599`.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// Calls a service that takes JSON with an `X-Amz-Target`, such as CloudWatch Logs, DynamoDB or SSM.
    pub async fn call(&self, service: &str, target: &str, input: Value) -> Value {
        let request = client::request(service, Method::POST, "/")
            .header("x-amz-target", target)
            .header("content-type", "application/x-amz-json-1.1");
        match self.send(request, input.to_string()).await.as_str() {
            "" => Value::Null,
            output => serde_json::from_str(output).expect("moto answers with JSON"),
        }
    }

    /// Reads `path` from a REST service such as S3 or IoT, or `/?Action=NAME` from one such as IAM or SNS.
    pub async fn get(&self, service: &str, path: &str) -> String {
        self.send(client::request(service, Method::GET, path), String::new()).await
    }

    /// Writes `path` in a REST service. In S3, `/BUCKET` makes a bucket and `/BUCKET/KEY` an object.
    pub async fn put(&self, service: &str, path: &str, body: &str) {
        self.send(client::request(service, Method::PUT, path), body.into()).await;
    }

    /// Deletes everything that moto holds.
    pub async fn reset(&self) {
        self.send(Builder::new().method(Method::POST).uri("/moto-api/reset"), String::new()).await;
    }

    async fn send(&self, request: Builder, body: String) -> String {
        let request = request.body(Bytes::from(body)).expect("the path and the target are valid in HTTP");
        let address = self.endpoint.trim_start_matches("http://");
        let response = client::send(address, request).await.expect("moto answers");
        let text = String::from_utf8_lossy(response.body()).into_owned();
        assert!(response.status().is_success(), "moto answered {}: {text}", response.status());
        text
    }

    /// moto chooses the port, and names it in its log.
    fn wait_until_listening(&mut self) -> io::Result<String> {
        let started = Instant::now();
        while self.process.try_wait()?.is_none() && started.elapsed() < START_TIMEOUT {
            let log = self.log();
            if let Some((url, _)) = log.split_once("Running on ").and_then(|(_, rest)| rest.split_once('\n'))
            {
                return Ok(url.trim().into());
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Err(io::Error::other(format!("moto did not start. Its log:\n{}", self.log())))
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.folder.path().join(LOG)).unwrap_or_default()).into_owned()
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!(
                "the end of moto's log:\n{}",
                lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n")
            );
        }
    }
}

//! Lambda's part: delivers an event asynchronously, with its retries and whatever the provider hands on.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use serde_json::Value;
use tempfile::NamedTempFile;
use tokio::time::Instant;

use super::Rehearsal;
use super::gateway::Gateway;
use crate::host::INIT_TIMEOUT;
use crate::{Environment, Event, Function, Invocation, Outcome, Sandbox, Server};

/// How many seconds after a request Lambda's two retries come. They are played at once.
const RETRIES_AT: [u64; 2] = [60, 180];
/// Extra time after an interruption, in which a lock that the provider abandoned can run out.
const RECOVERY_TIME: Duration = Duration::from_secs(RETRIES_AT[0]);
/// Lambda stops a longer chain as a runaway loop.
const MAX_INVOCATIONS: usize = 16;
/// How long a request that is handed on may take in all.
const PATIENCE_IN_TIMEOUTS: u32 = 3;
/// The variables by which OpenSSL, Go, rustls, Node, requests and curl learn whom to trust.
const TRUST_VARIABLES: [&str; 4] =
    ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

pub(super) struct Invoker<'a> {
    rehearsal: &'a Rehearsal<'a>,
    pub(super) gateway: Gateway,
    pub(super) timeout: Duration,
    environment: Environment,
    warm: Vec<Function>,
    logs: String,
    _servers: [Server; 2],
    _authority: NamedTempFile,
}

impl<'a> Invoker<'a> {
    pub(super) async fn new(rehearsal: &'a Rehearsal<'a>, sandbox: &Sandbox) -> io::Result<Self> {
        let gateway = Gateway::new(rehearsal, sandbox).await?;
        // Some libraries speak HTTPS to the ResponseURL whatever its scheme.
        let (aws, responses) = (Server::start(0, None, gateway.clone()).await?, sandbox.serve_https().await?);
        let mut authority = NamedTempFile::with_prefix("cfnkit-authority-")?;
        authority.write_all(responses.ca_pem().unwrap_or_default().as_bytes())?;
        let environment = Environment::sandbox(aws.url())
            .state_bucket(&rehearsal.state_bucket)
            .extend(TRUST_VARIABLES.map(|name| (name, authority.path().to_string_lossy())))
            .extend(rehearsal.environment.clone());
        Ok(Self {
            rehearsal,
            gateway,
            timeout: rehearsal.timeout,
            environment,
            warm: Vec::new(),
            logs: String::new(),
            _servers: [aws, responses],
            _authority: authority,
        })
    }

    /// Ends the warm processes, as the time between two deployments does. Gives all the logs so far.
    pub(super) fn end_processes(&mut self) -> &str {
        self.logs.extend(self.warm.drain(..).map(|function| function.logs()));
        &self.logs
    }

    /// Gives the invocations from now on the time to recover from an interruption.
    pub(super) fn allow_for_recovery(&mut self) {
        self.timeout = self.rehearsal.timeout + RECOVERY_TIME;
    }

    /// Delivers `copies` of the event at once, and says how the first came to an end. After a crash that the
    /// gateway asks for, it delivers the event again.
    pub(super) async fn deliver(&mut self, event: &Event, copies: usize) -> io::Result<String> {
        while self.warm.len() < copies {
            let stream = format!("[$LATEST]{}", uuid::Uuid::new_v4().simple());
            let environment = self.environment.clone().set("AWS_LAMBDA_LOG_STREAM_NAME", stream);
            self.warm.push(Function::new(&self.rehearsal.program, environment)?.args(&self.rehearsal.args));
        }
        self.gateway.traffic().begin_request();
        loop {
            let chains =
                try_join_all(self.warm[..copies].iter().map(|function| self.follow(function, event)));
            let endings = tokio::select! {
                endings = chains => Some(endings?),
                () = self.gateway.crash.notified() => None,
            };
            if endings.is_none() {
                join_all(self.warm.iter().map(Function::kill)).await;
                self.allow_for_recovery();
            }
            self.gateway.expire_leases().await?;
            if let Some(mut endings) = endings {
                return Ok(endings.swap_remove(0));
            }
        }
    }

    async fn follow(&self, function: &Function, event: &Event) -> io::Result<String> {
        let patience = self.rehearsal.timeout.max(self.timeout) * PATIENCE_IN_TIMEOUTS;
        let started = Instant::now();
        let mut queue = VecDeque::from([event.payload().clone()]);
        for _ in 0..MAX_INVOCATIONS {
            let payload = queue.pop_front().unwrap_or_default();
            let invocation = self.invoke_with_retries(function, &payload, event).await?;
            queue.extend(self.gateway.traffic().handed_on.drain(..));
            if queue.is_empty() {
                return Ok(self.describe(&invocation));
            }
            // An invocation hands on a little before its timeout, so round to the nearest whole one.
            if started.elapsed() + self.timeout / 2 > patience {
                return Ok(format!("the function was still invoking itself after {:.0?}", started.elapsed()));
            }
        }
        Ok(format!("the function invoked itself {MAX_INVOCATIONS} times, which Lambda stops as a loop"))
    }

    async fn invoke_with_retries(
        &self,
        function: &Function,
        payload: &Value,
        event: &Event,
    ) -> io::Result<Invocation> {
        let service_timeout = event.payload()["ServiceTimeout"].as_str().and_then(|text| text.parse().ok());
        let mut retries = RETRIES_AT.into_iter().filter(|&at| service_timeout.is_none_or(|limit| at < limit));
        loop {
            let invocation = function.invoke_within(payload, self.timeout).await?;
            // A timeout is not retried: its cause would still be there, and the wait would triple.
            let failed = matches!(invocation.outcome, Outcome::Error(_) | Outcome::Exited(_));
            if !failed || !event.replies().is_empty() || retries.next().is_none() {
                return Ok(invocation);
            }
        }
    }

    fn describe(&self, invocation: &Invocation) -> String {
        match &invocation.outcome {
            Outcome::Response(_) => "the function returned".into(),
            Outcome::TimedOut if !invocation.event_taken => format!(
                "the process asked for no event within {INIT_TIMEOUT:?}; it has to speak the Lambda Runtime API"
            ),
            Outcome::TimedOut => format!("the function timed out after {:?}", self.timeout),
            Outcome::Exited(status) => format!("the process ended with {status}"),
            Outcome::Error(body) => {
                let error: Value = serde_json::from_slice(body).unwrap_or_default();
                let whole = String::from_utf8_lossy(body).into();
                format!("the function failed with {}", error.get("errorMessage").unwrap_or(&whole))
            }
        }
    }
}

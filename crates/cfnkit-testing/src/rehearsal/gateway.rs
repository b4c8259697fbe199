//! Stands between the provider and AWS, so that calls to any local AWS can be counted, slowed or interrupted.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use http::{Method, Response, StatusCode, Uri};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::sync::Notify;

use super::stack::NAME_PREFIX;
use crate::server::Handler;
use crate::wire::{HttpRequest, HttpResponse, action, call_name, form, header, json_body};
use crate::{PROVIDER_ARN, Rehearsal, Reset, Sandbox, client};

/// Where a cfnkit state record says when its lease ends.
const LEASE_EXPIRY: &str = "/lease/expires";
/// Calls by which a provider has another service continue its work.
const DELEGATIONS: [&str; 2] = ["events:PutTargets", "states:StartExecution"];

#[derive(Clone)]
pub(super) struct Gateway {
    sandbox: Sandbox,
    /// The host and port of the other AWS, if there is one.
    upstream: Option<String>,
    state_bucket: String,
    traffic: Arc<Mutex<Traffic>>,
    /// Signalled when the process that is being served has to be killed.
    pub(super) crash: Arc<Notify>,
}

/// What happens at one of each request's AWS calls, counted from 1. That call still takes effect.
#[derive(Clone, Copy)]
pub(super) enum Interruption {
    /// The process is killed before it gets the answer.
    Crash(usize),
    /// That call and all later ones get no answer. Calls to the state bucket are neither counted nor stalled.
    Stall(usize),
}

#[derive(Default)]
pub(super) struct Traffic {
    /// What the provider has sent to itself.
    pub(super) handed_on: Vec<Value>,
    /// A successful call for the current request that is one of the [`DELEGATIONS`].
    pub(super) delegation: Option<String>,
    pub(super) latency: Duration,
    pub(super) interruption: Option<Interruption>,
    /// How many calls of the current request the interruption has counted.
    calls: usize,
    /// The highest such count of any request.
    pub(super) max_calls: usize,
    /// The paths of the state records that were last written with a lease.
    leased: BTreeSet<String>,
    /// The paths of all the state records that were written.
    stored: BTreeSet<String>,
    /// The number and name of the call at which the current request was interrupted.
    pub(super) interrupted: Option<String>,
}

impl Gateway {
    pub(super) async fn new(rehearsal: &Rehearsal<'_>, sandbox: &Sandbox) -> io::Result<Self> {
        let upstream = match &rehearsal.endpoint {
            Some(url) => Some(reach(url).await.map_err(|error| {
                io::Error::new(error.kind(), format!("cannot use the endpoint {url}: {error}"))
            })?),
            None => None,
        };
        Ok(Self {
            sandbox: sandbox.clone(),
            upstream,
            state_bucket: rehearsal.state_bucket.clone(),
            traffic: Arc::default(),
            crash: Arc::default(),
        })
    }

    pub(super) fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().expect("nothing panics under this lock")
    }

    /// Ends the leases that a cfnkit provider left in its state bucket. Call it only when no invocation is running.
    ///
    /// On AWS such a lease runs out by itself after 20 seconds. Waiting for that after every interruption would
    /// make a rehearsal take many minutes.
    pub(super) async fn expire_leases(&self) -> io::Result<()> {
        let leased = std::mem::take(&mut self.traffic().leased);
        for path in leased {
            let stored = self.call_s3(Method::GET, &path, String::new()).await?;
            let mut record: Value = serde_json::from_slice(stored.body()).unwrap_or_default();
            if let Some(expiry) = record.pointer_mut(LEASE_EXPIRY) {
                *expiry = 0.into();
                self.call_s3(Method::PUT, &path, record.to_string()).await?;
            }
        }
        Ok(())
    }

    /// Deletes what the provider has written to its state bucket through this gateway.
    pub(super) async fn delete_state(&self) -> io::Result<()> {
        let stored = std::mem::take(&mut self.traffic().stored);
        for path in stored {
            self.call_s3(Method::DELETE, &path, String::new()).await?;
        }
        Ok(())
    }

    async fn call_s3(&self, method: Method, path: &str, body: String) -> io::Result<HttpResponse> {
        let request = client::request("s3", method, path).body(body.into()).map_err(io::Error::other)?;
        self.forward(request).await.map_err(io::Error::other)
    }

    async fn forward(&self, request: HttpRequest) -> Result<HttpResponse, Reset> {
        match self.upstream.as_ref().filter(|_| !describes_our_stack(&request)) {
            Some(address) => client::send(address, request).await.map_err(|_| Reset),
            None => self.sandbox.handle(request).await,
        }
    }
}

impl Handler for Gateway {
    async fn handle(&self, request: HttpRequest) -> Result<HttpResponse, Reset> {
        if is_self_invocation(&request) {
            self.traffic().handed_on.push(json_body(&request));
            let mut accepted = Response::default();
            *accepted.status_mut() = StatusCode::ACCEPTED;
            return Ok(accepted);
        }
        let is_state = request.uri().path().split('/').nth(1) == Some(&self.state_bucket);
        let response = self.forward(request.clone()).await;
        if response.as_ref().is_ok_and(|response| response.status().is_success()) {
            self.traffic().note_success(&request, is_state);
        }
        let interruption = self.traffic().count(&request, is_state);
        match interruption {
            None => {}
            Some(Interruption::Stall(_)) => std::future::pending().await,
            Some(Interruption::Crash(_)) => {
                self.crash.notify_one();
                std::future::pending().await
            }
        }
        let latency = self.traffic().latency;
        if !latency.is_zero() {
            tokio::time::sleep(latency).await;
        }
        response
    }
}

impl Traffic {
    pub(super) fn begin_request(&mut self) {
        (self.calls, self.delegation, self.interrupted) = (0, None, None);
    }

    fn note_success(&mut self, request: &HttpRequest, is_state: bool) {
        let (name, path) = (call_name(request), request.uri().path());
        if DELEGATIONS.contains(&name.as_str()) {
            self.delegation = Some(name);
        } else if is_state && request.method() == Method::PUT {
            self.stored.insert(path.into());
            if json_body(request).pointer(LEASE_EXPIRY).is_some() {
                self.leased.insert(path.into());
            } else {
                self.leased.remove(path);
            }
        }
    }

    /// Counts a call, and returns the interruption if it applies to that call.
    fn count(&mut self, request: &HttpRequest, is_state: bool) -> Option<Interruption> {
        let (number, is_lasting) = match self.interruption? {
            Interruption::Crash(number) => (number, false),
            Interruption::Stall(_) if is_state => return None,
            Interruption::Stall(number) => (number, true),
        };
        self.calls += 1;
        self.max_calls = self.max_calls.max(self.calls);
        if self.calls == number {
            self.interrupted = Some(format!("call {number} ({})", call_name(request)));
        }
        self.interruption.filter(|_| self.calls == number || (is_lasting && self.calls > number))
    }
}

async fn reach(url: &str) -> io::Result<String> {
    let uri = url.parse::<Uri>().ok().filter(|uri| uri.scheme_str() == Some("http") && uri.path() == "/");
    let uri = uri.ok_or_else(|| io::Error::other("write the URL as http://HOST:PORT"))?;
    let address = format!("{}:{}", uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(80));
    TcpStream::connect(&address).await?;
    Ok(address)
}

fn is_self_invocation(request: &HttpRequest) -> bool {
    let path = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy();
    let function = path.strip_prefix("/2015-03-31/functions/").and_then(|it| it.strip_suffix("/invocations"));
    let own_name = PROVIDER_ARN.rsplit(':').next();
    function.is_some_and(|function| function.split(':').any(|part| Some(part) == own_name))
        && header(request, "x-amz-invocation-type") == Some("Event")
}

/// The other AWS has never heard of the stack that is being rehearsed.
fn describes_our_stack(request: &HttpRequest) -> bool {
    action(request).as_deref() == Some("DescribeStacks")
        && form(request).get("StackName").is_some_and(|stack| stack.contains(NAME_PREFIX))
}

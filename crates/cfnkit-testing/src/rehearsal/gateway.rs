//! Stands between the provider and AWS, so that any local AWS can be slowed or stalled.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response, StatusCode, Uri};
use serde_json::Value;
use tokio::net::TcpStream;

use super::stack::NAME_PREFIX;
use crate::cloudformation::stacks;
use crate::wire::{header, json_body};
use crate::{PROVIDER_ARN, Reset, Sandbox, Server, client};

#[derive(Clone)]
pub(super) struct Gateway {
    sandbox: Sandbox,
    /// The host and port of the other AWS, if there is one.
    upstream: Option<String>,
    state_bucket: String,
    traffic: Arc<Mutex<Traffic>>,
}

#[derive(Default)]
pub(super) struct Traffic {
    /// What the provider has sent to itself.
    pub(super) handed_on: Vec<Value>,
    /// Whether calls take effect but are never answered. The state bucket still answers.
    pub(super) stalled: bool,
    pub(super) latency: Duration,
}

impl Gateway {
    pub(super) async fn new(
        sandbox: &Sandbox,
        endpoint: Option<&str>,
        state_bucket: &str,
    ) -> io::Result<Self> {
        let upstream = match endpoint {
            Some(url) => Some(reach(url).await.map_err(|error| {
                io::Error::new(error.kind(), format!("cannot use the endpoint {url}: {error}"))
            })?),
            None => None,
        };
        Ok(Self {
            sandbox: sandbox.clone(),
            upstream,
            state_bucket: state_bucket.into(),
            traffic: Arc::default(),
        })
    }

    pub(super) async fn serve(&self) -> io::Result<Server> {
        let gateway = self.clone();
        Server::start(0, None, move |request| gateway.clone().answer(request)).await
    }

    pub(super) fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().expect("nothing panics under this lock")
    }

    async fn answer(self, request: Request<Bytes>) -> Result<Response<Bytes>, Reset> {
        if is_self_invocation(&request) {
            self.traffic().handed_on.push(json_body(&request));
            let mut accepted = Response::default();
            *accepted.status_mut() = StatusCode::ACCEPTED;
            return Ok(accepted);
        }
        let is_state = request.uri().path().split('/').nth(1) == Some(&self.state_bucket);
        let response = match &self.upstream {
            Some(address) if !describes_our_stack(&request) => {
                client::send(address, request).await.map_err(|_| Reset)
            }
            _ => self.sandbox.handle(request).await,
        };
        let Traffic { stalled, latency, .. } = *self.traffic();
        if stalled && !is_state {
            std::future::pending::<()>().await;
        }
        tokio::time::sleep(latency).await;
        response
    }
}

async fn reach(url: &str) -> io::Result<String> {
    let uri = url.parse::<Uri>().ok().filter(|uri| uri.scheme_str() == Some("http") && uri.path() == "/");
    let uri = uri.ok_or_else(|| io::Error::other("write it as http://HOST:PORT"))?;
    let address = format!("{}:{}", uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(80));
    TcpStream::connect(&address).await?;
    Ok(address)
}

fn is_self_invocation(request: &Request<Bytes>) -> bool {
    let path = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy();
    let function = path.strip_prefix("/2015-03-31/functions/").and_then(|it| it.strip_suffix("/invocations"));
    let own_name = PROVIDER_ARN.rsplit(':').next();
    function.is_some_and(|function| function.split(':').any(|part| Some(part) == own_name))
        && header(request, "x-amz-invocation-type") == Some("Event")
}

/// The other AWS has never heard of the stack that is being rehearsed.
fn describes_our_stack(request: &Request<Bytes>) -> bool {
    stacks::identify(request).is_some_and(|call| call.resource.contains(NAME_PREFIX))
}

//! The bucket that replies are sent to.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{Method, Response};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::Instant;

use super::field;
use super::presign::{self, Signing};
use crate::wire::{HttpRequest, header};
use crate::{Answer, Call, Operation, ServiceError, ids};

/// Nothing can listen on port 0, so a URL from a sandbox that is not served leads nowhere.
const UNSERVED_ORIGIN: &str = "http://127.0.0.1:0";

/// One attempt to send a reply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Delivery {
    /// The path and query that it was sent to.
    pub target: String,
    /// The bytes that were sent.
    pub body: Bytes,
    /// When it arrived.
    pub at: Instant,
    /// Whether CloudFormation gets to see it: it was neither refused nor lost to a fault.
    pub stored: bool,
    /// Why the endpoint refused it, if it was malformed or late.
    pub refusal: Option<String>,
}

#[derive(Default)]
pub(crate) struct Endpoint {
    pub(crate) origin: Option<String>,
    pub(crate) request_ids: ids::Sequence,
    pub(super) deliveries: Vec<Delivery>,
    /// Signalled whenever a delivery is stored.
    pub(super) stored: watch::Sender<()>,
    issued: BTreeMap<String, Issued>,
    last_signed: Option<SystemTime>,
}

struct Issued {
    logical_id: String,
    expires: Option<SystemTime>,
}

impl Endpoint {
    /// Whether this is a reply. One to a mangled URL is known by the stack's ARN, which is no bucket's name.
    pub(crate) fn serves(&self, request: &HttpRequest) -> bool {
        let target = target(request);
        self.issued.contains_key(target)
            || ["/arn%3", "/arn:", "/arn%25"].iter().any(|it| target.starts_with(it))
    }

    /// Issues a URL for `request`, signed at least a second after the one before.
    pub(super) fn presign(&mut self, request: &Value, signing: Signing, now: SystemTime) -> String {
        let at = self.last_signed.map_or(now, |last| now.max(last + Duration::from_secs(1)));
        self.last_signed = Some(at);
        let target = presign::target(request, signing, at);
        self.admit(&target, request, Some(at + presign::LIFETIME));
        format!("{}{target}", self.origin())
    }

    pub(crate) fn origin(&self) -> &str {
        self.origin.as_deref().unwrap_or(UNSERVED_ORIGIN)
    }

    pub(super) fn admit(&mut self, target: &str, request: &Value, expires: Option<SystemTime>) {
        let logical_id = field(request, "LogicalResourceId").into();
        self.issued.insert(target.into(), Issued { logical_id, expires });
    }

    /// Notes an attempt. Gives the call for faults to match, and the number to [`store`](Self::store) it by.
    pub(crate) fn receive(&mut self, request: &HttpRequest) -> (Call, usize) {
        let target = target(request).to_owned();
        let logical_id = self.issued.get(&target).map_or("", |issued| &issued.logical_id);
        let call = Call::new(Operation::Respond, logical_id);
        self.deliveries.push(Delivery {
            target,
            body: request.body().clone(),
            at: Instant::now(),
            stored: false,
            refusal: None,
        });
        (call, self.deliveries.len() - 1)
    }

    pub(crate) fn store(&mut self, number: usize, request: &HttpRequest, now: SystemTime) -> Answer {
        let delivery = &mut self.deliveries[number];
        let checked = match self.issued.get(&delivery.target) {
            None => Err(bad_signature("the URL is not as it was issued")),
            Some(issued) if issued.expires.is_some_and(|expires| now > expires) => {
                Err(ServiceError::expired())
            }
            Some(_) => check_put(request),
        };
        checked.inspect_err(|error| delivery.refusal = Some(error.message.clone()))?;
        delivery.stored = true;
        self.stored.send_replace(());
        Ok(Response::default())
    }
}

fn target(request: &HttpRequest) -> &str {
    request.uri().path_and_query().map_or("", |target| target.as_str())
}

fn check_put(request: &HttpRequest) -> Result<(), ServiceError> {
    let headers = request.headers();
    if request.method() != Method::PUT {
        Err(bad_signature("the method is not PUT"))
    } else if headers.get_all("content-type").iter().any(|value| !value.is_empty()) {
        Err(bad_signature("the Content-Type is not empty"))
    } else if headers.contains_key("authorization") {
        Err(ServiceError::invalid_argument("Only one auth mechanism allowed"))
    } else if headers.contains_key("transfer-encoding") {
        let message = "Transfer-Encoding is not implemented: send a Content-Length";
        Err(ServiceError::new(501, "NotImplemented", message))
    } else if header(request, "content-length")
        .is_some_and(|length| length.parse() != Ok(request.body().len()))
    {
        let message = "The Content-Length is not the number of bytes in the body";
        Err(ServiceError::new(400, "IncompleteBody", message))
    } else {
        Ok(())
    }
}

fn bad_signature(cause: &str) -> ServiceError {
    ServiceError::new(403, "SignatureDoesNotMatch", format!("The request signature does not match: {cause}"))
}

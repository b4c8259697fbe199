//! The Lambda Runtime API, turned into messages for whoever is invoking.

use std::io;
use std::process::ExitStatus;
use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use http::{Method, Request, Response};
use tokio::sync::{mpsc, oneshot};

use super::Outcome;
use crate::server::Handler;
use crate::wire::response;
use crate::{PROVIDER_ARN, Reset};

const JSON: &str = "application/json";

/// What one process did, in order.
pub(super) enum Message {
    /// It asks for its next event.
    Ready(oneshot::Sender<Response<Bytes>>),
    /// It finished the invocation with this id.
    Finished(String, Outcome),
    /// It could not start, and sent this error.
    InitFailed(Bytes),
    Exited(io::Result<ExitStatus>),
}

impl Handler for mpsc::UnboundedSender<Message> {
    async fn handle(&self, request: Request<Bytes>) -> Result<Response<Bytes>, Reset> {
        let path = request.uri().path().strip_prefix("/2018-06-01/runtime/").unwrap_or_default();
        let body = request.body().clone();
        let message = match (request.method(), &path.split('/').collect::<Vec<_>>()[..]) {
            (&Method::GET, ["invocation", "next"]) => {
                let (sender, event) = oneshot::channel();
                self.send(Message::Ready(sender)).map_err(|_| Reset)?;
                return event.await.map_err(|_| Reset);
            }
            (&Method::POST, &["invocation", id, "response"]) => {
                Message::Finished(id.into(), Outcome::Response(body))
            }
            (&Method::POST, &["invocation", id, "error"]) => {
                Message::Finished(id.into(), Outcome::Error(body))
            }
            (&Method::POST, ["init", "error"]) => Message::InitFailed(body),
            _ => return Ok(response(404, JSON, r#"{"errorType":"NotFound"}"#)),
        };
        self.send(message).map_err(|_| Reset)?;
        Ok(response(202, JSON, r#"{"status":"OK"}"#))
    }
}

pub(super) fn event(id: &str, deadline: SystemTime, payload: Bytes) -> Response<Bytes> {
    let deadline = deadline.duration_since(UNIX_EPOCH).unwrap_or_default();
    Response::builder()
        .header("content-type", JSON)
        .header("lambda-runtime-aws-request-id", id)
        .header("lambda-runtime-deadline-ms", deadline.as_millis().to_string())
        .header("lambda-runtime-invoked-function-arn", PROVIDER_ARN)
        .body(payload)
        .expect("the headers are valid")
}

//! Every strict check of the sandbox is seen to refuse, and to let the valid case through.

mod added_service;
mod buckets;
mod faults;
mod furnish;
mod host;
mod lambda;
#[cfg(feature = "in-memory")]
mod memory;
mod notifications;
mod objects;
mod parameters;
mod rates;
mod replies;
mod server;
mod services;
mod stacks;

use bytes::Bytes;
use cfnkit_testing::{Reset, Sandbox};
use http::{Request, Response};

const FUNCTION: &str = "arn:aws:lambda:us-east-1:123456789012:function:resize";
const CREATED: &str = "s3:ObjectCreated:*";

/// A sandbox with the bucket `b` and a function that it may invoke.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.create_bucket("b");
    sandbox.allow_destination(FUNCTION);
    sandbox
}

async fn send(
    sandbox: &Sandbox,
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> Result<Response<String>, Reset> {
    let head = Request::builder().method(method).uri(url);
    let head = headers.iter().fold(head, |head, &(name, value)| head.header(name, value));
    let response = sandbox.handle(head.body(Bytes::from(body.to_owned())).unwrap()).await?;
    Ok(response.map(|body| String::from_utf8(body.into()).unwrap()))
}

async fn get(sandbox: &Sandbox, url: &str) -> Response<String> {
    send(sandbox, "GET", url, &[], "").await.unwrap()
}

async fn put(sandbox: &Sandbox, url: &str, headers: &[(&str, &str)], body: &str) -> Response<String> {
    send(sandbox, "PUT", url, headers, body).await.unwrap()
}

#[track_caller]
fn assert_answer(response: Response<String>, status: u16, text: &str) {
    assert!(
        response.status() == status && response.body().contains(text),
        "wanted {status} {text}: {response:?}"
    );
}

//! Lambda's rules, through requests in the form that the SDK sends.

mod code;
mod guards;
mod links;
mod settings;
mod updates;
mod versions;

use std::time::Duration;

use cfnkit_testing::{Code, Sandbox, zip};
use http::Response;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::send;

const SIGNED: (&str, &str) =
    ("authorization", "AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/lambda/aws4_request");
const SECOND: Duration = Duration::from_secs(1);
const LAYER: &str = "arn:aws:lambda:us-east-1:123456789012:layer:tools:1";

/// A sandbox with the function `f`, which runs the code `own`, a layer, and the bucket `b`.
fn sandbox() -> Sandbox {
    let sandbox = crate::sandbox();
    sandbox.create_layer(LAYER);
    sandbox.create_function("f", Code::Zip(zip("own")), json!({})).unwrap();
    sandbox
}

/// Sends `line`, such as `GET f/policy`. A path with no leading slash is under the functions.
async fn call(sandbox: &Sandbox, line: &str, input: Value) -> Response<String> {
    let (method, path) = line.split_once(' ').unwrap();
    let url = if path.starts_with('/') { path.into() } else { format!("/2015-03-31/functions/{path}") };
    let body = if input.is_null() { String::new() } else { input.to_string() };
    send(sandbox, method, &url, &[SIGNED, ("x-amz-invocation-type", "Event")], &body).await.unwrap()
}

async fn ask(sandbox: &Sandbox, line: &str) -> Response<String> {
    call(sandbox, line, Value::Null).await
}

#[track_caller]
fn output(response: Response<String>) -> Value {
    assert!(response.status().is_success(), "{response:?}");
    serde_json::from_str(response.body()).unwrap()
}

async fn configuration(sandbox: &Sandbox, function: &str) -> Value {
    output(ask(sandbox, &format!("GET {function}")).await)["Configuration"].take()
}

/// Updates `code` or `configuration`, and waits for the end of it.
async fn update(sandbox: &Sandbox, part: &str, input: Value) {
    output(call(sandbox, &format!("PUT f/{part}"), input).await);
    sleep(SECOND).await;
}

async fn publish(sandbox: &Sandbox, input: Value) -> Value {
    output(call(sandbox, "POST f/versions", input).await)
}

/// Publishes one more version from outside.
fn add_version(sandbox: &Sandbox, settings: Value) -> u64 {
    sandbox.update_function("f", settings).unwrap();
    sandbox.finish_update("f");
    sandbox.publish_version("f", "").unwrap()
}

#[track_caller]
fn assert_error(response: Response<String>, status: u16, code: &str, text: &str) {
    assert_eq!(
        response.headers().get("x-amzn-errortype").map(|it| it.to_str().unwrap()),
        Some(code),
        "{response:?}"
    );
    let body: Value = serde_json::from_str(response.body()).unwrap();
    assert!(response.status() == status && body["message"].as_str().unwrap().contains(text), "{response:?}");
}

#[track_caller]
fn assert_invalid(response: Response<String>, text: &str) {
    assert_error(response, 400, "InvalidParameterValueException", text);
}

#[track_caller]
fn assert_conflict(response: Response<String>, text: &str) {
    assert_error(response, 409, "ResourceConflictException", text);
}

#[track_caller]
fn assert_not_found(response: Response<String>, text: &str) {
    assert_error(response, 404, "ResourceNotFoundException", text);
}

//! The few calls that the provider makes. Neither the sandbox nor moto checks a signature.

use std::sync::LazyLock;

use lambda_runtime::Error;
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde_json::Value;

pub static CLIENT: LazyLock<Client> = LazyLock::new(Client::new);

fn url(path: &str) -> String {
    format!("{}/{path}", std::env::var("AWS_ENDPOINT_URL").expect("the host sets an endpoint"))
}

fn request(service: &str, method: Method, path: &str) -> RequestBuilder {
    let scope = format!("AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/{service}/aws4_request");
    CLIENT.request(method, url(path)).header("authorization", scope)
}

/// Writes an object unless it exists.
pub async fn put_new(path: &str, body: &str) -> Result<(), Error> {
    let put = request("s3", Method::PUT, path).header("if-none-match", "*");
    let response = put.body(body.to_owned()).send().await?;
    if response.status() != StatusCode::PRECONDITION_FAILED {
        response.error_for_status()?;
    }
    Ok(())
}

pub async fn put(path: &str, body: &str) -> Result<(), Error> {
    request("s3", Method::PUT, path).body(body.to_owned()).send().await?.error_for_status()?;
    Ok(())
}

pub async fn get(path: &str) -> Result<Option<String>, Error> {
    match request("s3", Method::GET, path).send().await? {
        missing if missing.status() == StatusCode::NOT_FOUND => Ok(None),
        response => Ok(Some(response.error_for_status()?.text().await?)),
    }
}

pub async fn delete(path: &str) -> Result<(), Error> {
    let response = request("s3", Method::DELETE, path).send().await?;
    if response.status() != StatusCode::NOT_FOUND {
        response.error_for_status()?;
    }
    Ok(())
}

pub async fn invoke(function: &str, event: &Value) -> Result<(), Error> {
    let request = CLIENT.post(url(&format!("2015-03-31/functions/{function}/invocations")));
    request
        .header("x-amz-invocation-type", "Event")
        .body(event.to_string())
        .send()
        .await?
        .error_for_status()?;
    Ok(())
}

/// A call that the sandbox does not serve. Its answer is ignored.
pub async fn call(service: &str, target: &str) -> Result<(), Error> {
    request(service, Method::POST, "").header("x-amz-target", target).send().await?;
    Ok(())
}

/// Tells the Runtime API of an error in plain text, as a runtime written by hand may.
pub async fn fail_to_start(error: &'static str) -> Result<(), Error> {
    let api = std::env::var("AWS_LAMBDA_RUNTIME_API")?;
    CLIENT.post(format!("http://{api}/2018-06-01/runtime/init/error")).body(error).send().await?;
    Ok(())
}

//! What the comparison with botocore cannot show: refusals, safety, messages, pages and waiters. Nothing is sent.

mod hosts;
mod lookup;
mod pages;
mod parameters;
mod replies;
mod text;

use std::sync::LazyLock;
use std::time::UNIX_EPOCH;

use cfnkit_api::{Credentials, Destination, Error, Models, Operation};
use serde_json::Value;

const ARCHIVE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/debug/aws-models.zip");
static MODELS: LazyLock<Models> = LazyLock::new(|| Models::open(ARCHIVE).expect("run `make models`"));

type Request = http::Request<Vec<u8>>;

fn operation(call: &str) -> Operation {
    MODELS.operation(call).unwrap()
}

fn credentials() -> Credentials {
    Credentials::new("AKID", "secret", None, None, "test")
}

fn build_for(destination: &Destination, call: &str, parameters: &Value) -> Result<Request, Error> {
    operation(call).request(parameters, destination, &credentials(), UNIX_EPOCH)
}

fn build(call: &str, parameters: Value) -> Request {
    build_for(&Destination::region("eu-west-1"), call, &parameters).unwrap()
}

fn refusal(call: &str, parameters: Value) -> String {
    build_for(&Destination::region("eu-west-1"), call, &parameters).unwrap_err().to_string()
}

fn body(request: &Request) -> &str {
    str::from_utf8(request.body()).unwrap()
}

fn reply(call: &str, status: u16, body: impl Into<Vec<u8>>) -> Result<Value, Error> {
    operation(call).reply(&http::Response::builder().status(status).body(body.into()).unwrap())
}

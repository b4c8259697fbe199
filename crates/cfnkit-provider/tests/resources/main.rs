//! The ready resources against the strict sandbox: in memory on a paused clock, or as real processes.

mod deployment;
mod functions;
mod notification;
mod stored;

use serde_json::Value;

const PROVIDER: &str = env!("CARGO_BIN_EXE_cfnkit-provider");

fn with(mut properties: Value, name: &str, value: impl Into<Value>) -> Value {
    properties[name] = value.into();
    properties
}

//! Runs a command as a Lambda function.

mod environment;
mod function;
mod runtime_api;

pub use environment::Environment;
pub use function::{Function, Invocation, Outcome};

//! CloudFormation custom resources on AWS Lambda.

pub mod aws;
mod context;
mod deadline;
mod digest;
mod error;
mod handler;
mod lifecycle;
mod protocol;
mod provider;
mod query;
mod request;
mod resource;
mod runtime;
pub mod state;

pub use aws_config::SdkConfig;
pub use cfnkit_schema::{Catalog, Problem, Problems, Shape};
pub use context::Context;
pub use error::{Error, Result};
pub use provider::{Invocation, Provider};
pub use query::Query;
pub use resource::Step::Done;
pub use resource::{Later, Outcome, Replace, Resource, Step};

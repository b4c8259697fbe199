//! CloudFormation's side of the custom resource protocol: events out, replies in.

mod endpoint;
mod event;
mod presign;
mod reply;
mod resource;
pub(crate) mod stacks;

pub use endpoint::Delivery;
pub(crate) use endpoint::Endpoint;
pub use event::Event;
pub use presign::Signing;
pub use reply::{Reply, Status, Violation, failed, succeeded};
pub use resource::Resource;
pub use stacks::StackStatus;

/// How often a cleanup's Delete is sent before the stack abandons the resource.
pub(crate) const CLEANUP_ATTEMPTS: usize = 3;

/// A text field of a request, or empty.
pub(crate) fn field<'a>(request: &'a serde_json::Value, name: &str) -> &'a str {
    request[name].as_str().unwrap_or_default()
}

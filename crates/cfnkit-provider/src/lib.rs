//! The ready cfnkit resources, a module each.

mod arn;
mod functions;
mod notification;

use cfnkit::Provider;

/// A provider with every ready type. Add your own to it to serve them all from one function.
pub fn provider() -> Provider {
    let provider = Provider::new().resource(notification::Notifications::new);
    functions::queries().fold(provider, Provider::query)
}

//! The ready cfnkit resources, a module each.

mod arn;
mod deployment;
mod functions;
mod lookups;
mod mark;
mod notification;
mod parameter;
mod password;
mod sharing;

use cfnkit::{Error, Provider, Result, SdkConfig};

/// A provider with every ready type. Add your own to it to serve them all from one function.
pub fn provider() -> Provider {
    let provider = Provider::new()
        .resource(notification::Notifications::new)
        .resource(deployment::Deployments::new)
        .resource(password::Passwords::new)
        .resource(|_| Ok(sharing::SharedValues))
        .resource(|_| Ok(sharing::Imports))
        .query(sharing::consumers())
        .record::<notification::Ledger>()
        .record::<deployment::Journal>()
        .record::<password::PasswordRecord>()
        .record::<sharing::SharedValueRecord>()
        .record::<sharing::ImportRecord>();
    functions::queries()
        .chain(lookups::queries())
        .fold(provider, Provider::query)
        .transform(cfnkit_template::transform)
}

fn region(aws: &SdkConfig) -> Result<String> {
    aws.region().map(ToString::to_string).ok_or_else(|| Error::new("AWS_REGION is not set."))
}

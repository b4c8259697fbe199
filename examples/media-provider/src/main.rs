//! An example provider with three resource types, one to a file.

mod device_policy;
mod manifest;
mod name;
mod vocabulary;

use cfnkit::Provider;

use device_policy::DevicePolicies;
use manifest::Manifests;
use vocabulary::Vocabularies;

fn main() {
    Provider::new()
        .resource(|aws| Ok(Manifests(aws_sdk_s3::Client::new(aws))))
        .resource(|aws| Ok(Vocabularies(aws_sdk_transcribe::Client::new(aws))))
        .resource(|aws| Ok(DevicePolicies(aws_sdk_iot::Client::new(aws))))
        .run()
}

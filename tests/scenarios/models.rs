//! How the API models reach the provider.

use std::fs;

use cfnkit_e2e::{Ministack, built, repository};
use serde_json::json;

/// Cargo gives every test `CFNKIT_AWS_MODELS`. If it reached the function, the other scenarios would pass with a
/// release that ships no models.
#[test]
fn a_provider_that_is_packaged_without_the_models_finds_no_others() {
    let aws = Ministack::start();
    assert!(fs::exists(std::env::var_os("CFNKIT_AWS_MODELS").unwrap()).unwrap());
    let bare =
        aws.with_code(&repository("template.yaml"), "crates/cfnkit-provider", &built("cfnkit-provider"));
    aws.stack("cfnkit", bare).deploy(&["InstallMacro=false"]);
    let properties = json!({"Call": "ec2:DescribeVpcs", "Select": {"Count": "length(Vpcs)"}});

    let reply = aws
        .function("cfnkit-provider")
        .send(&json!({"ResourceType": "Custom::ApiLookup", "ResourceProperties": properties}));

    assert!(reply["errorMessage"].as_str().is_some_and(|it| it.contains("aws-models.zip")), "{reply}");
}

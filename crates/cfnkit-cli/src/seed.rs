//! Creates in the sandbox what the rest of a stack would have created.

use cfnkit_testing::Sandbox;
use serde_json::Value;

/// A sandbox that holds what `requests` name.
pub fn sandbox_for<'a>(requests: impl IntoIterator<Item = &'a Value>) -> Sandbox {
    let properties = |request: &'a Value| [&request["ResourceProperties"], &request["OldResourceProperties"]];
    Sandbox::furnished_for(requests.into_iter().flat_map(properties))
}

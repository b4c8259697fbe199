//! Creates in the sandbox what the rest of a stack would have created.

use cfnkit_testing::Sandbox;
use serde_json::Value;

/// Goes by the names and values of properties, not by resource type, so that it serves any provider.
pub fn create_what_is_named(sandbox: &Sandbox, request: &Value) {
    for properties in ["ResourceProperties", "OldResourceProperties"] {
        visit(sandbox, properties, &request[properties]);
    }
}

fn visit(sandbox: &Sandbox, name: &str, value: &Value) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| visit(sandbox, name, value)),
        Value::Array(items) => items.iter().for_each(|item| visit(sandbox, name, item)),
        Value::String(arn) if arn.starts_with("arn:") => sandbox.allow_destination(arn),
        Value::String(bucket) if name.ends_with("Bucket") || name.ends_with("BucketName") => {
            sandbox.create_bucket(bucket);
        }
        _ => {}
    }
}

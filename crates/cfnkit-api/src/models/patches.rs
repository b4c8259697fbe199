//! Writes into a model what its service needs and botocore keeps in code.

use serde_json::{Value, json};

use super::folder::merge;

pub(super) fn apply(service: &str, model: &mut Value) {
    match service {
        "iam" => merge(model, json!({"shapes": {"policyDocumentType": {"encoding": "IamPolicy"}}})),
        // A function's result is JSON, and is no secret just because a function's code and input may be.
        "lambda" => {
            let response = json!({"members": {"Payload": {"shape": "cfnkit#Result"}}});
            let result = json!({"type": "structure", "document": true});
            merge(model, json!({"shapes": {"InvocationResponse": response, "cfnkit#Result": result}}));
        }
        "route53" => mark_route53_ids(model),
        "s3" => {
            merge(model, json!({"shapes": {"CopySource": {"encoding": "CopySource"}}}));
            // The endpoint rules put the bucket in the host or in the path.
            for operation in values(&mut model["operations"]) {
                let uri = &mut operation["http"]["requestUri"];
                if let Some(rest) = uri.as_str().and_then(|uri| uri.strip_prefix("/{Bucket}")) {
                    *uri = rest.into();
                }
            }
            let location = json!({"staticContextParams": {"ForcePathStyle": {"value": true}}});
            merge(model, json!({"operations": {"GetBucketLocation": location}}));
        }
        // The endpoint rules put the account in the host already.
        "s3control" => {
            values(&mut model["operations"]).for_each(|operation| _ = operation["endpoint"].take())
        }
        _ => {}
    }
}

/// Route 53 returns `/hostedzone/Z1` and takes `Z1`.
fn mark_route53_ids(model: &mut Value) {
    let inputs = model["operations"].as_object().into_iter().flatten();
    let inputs = inputs.filter_map(|(_, operation)| operation["input"]["shape"].as_str());
    for input in inputs.map(str::to_owned).collect::<Vec<_>>() {
        for member in values(&mut model["shapes"][input]["members"]) {
            if matches!(member["shape"].as_str(), Some("ResourceId" | "DelegationSetId" | "ChangeId")) {
                member["encoding"] = "Route53Id".into();
            }
        }
    }
}

fn values(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(|fields| fields.values_mut())
}

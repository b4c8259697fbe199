//! ECR's `BatchGetImage`, over the images that Lambda can deploy.

use serde_json::json;

use super::lambda::Lambda;
use crate::wire::{HttpRequest, action, json_body, json_response, signed_region};
use crate::{ACCOUNT, Answer, Call, CallContext, Operation, Service};

pub(super) struct Ecr;

impl Service for Ecr {
    fn signing_name(&self) -> &'static str {
        "ecr"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let input = json_body(request);
        let call = Call::new(Operation::BatchGetImage, input["repositoryName"].as_str()?);
        let key = input["imageIds"][0]["imageTag"].as_str()?.into();
        (action(request)? == "BatchGetImage").then_some(Call { key, ..call })
    }

    /// A missing image is reported inside a successful reply.
    fn answer(&mut self, call: &Call, request: &HttpRequest, cx: &CallContext) -> Answer {
        let (input, region) = (json_body(request), signed_region(request));
        let account = input["registryId"].as_str().unwrap_or(ACCOUNT);
        let (repository, tag) = (&call.resource, &call.key);
        let uri = format!("{account}.dkr.ecr.{region}.amazonaws.com/{repository}:{tag}");
        let output = match cx.service::<Lambda>().store.images.get(&uri) {
            Some(digest) => json!({"failures": [], "images": [{
                "registryId": account,
                "repositoryName": repository,
                "imageId": {"imageTag": tag, "imageDigest": format!("sha256:{digest}")},
            }]}),
            None => json!({"images": [], "failures": [{
                "imageId": {"imageTag": tag},
                "failureCode": "ImageNotFound",
                "failureReason": "Requested image not found",
            }]}),
        };
        Ok(json_response(200, &output))
    }
}

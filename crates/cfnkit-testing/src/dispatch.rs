//! Hands each AWS call to its service. The signature says which, and an unsigned request is for S3.

use std::time::SystemTime;

use bytes::Bytes;
use http::{Request, Response};

use crate::cloudformation::stacks;
use crate::lambda::{self, Surroundings};
use crate::refusal::{Answer, Refusal};
use crate::sandbox::State;
use crate::wire::{call_name, signed_service};
use crate::{Call, LambdaError, Operation, inventory, s3, ssm};

pub(crate) fn identify(request: &Request<Bytes>) -> Call {
    let call = match signed_service(request) {
        None => lambda::identify_download(request).or_else(|| s3::identify(request)),
        Some("s3") => s3::identify(request),
        Some("lambda") => lambda::identify(request),
        Some("ecr") => lambda::identify_registry(request),
        Some("ssm") => ssm::identify(request),
        Some(service) => inventory::identify(service, request).or_else(|| stacks::identify(request)),
    };
    call.unwrap_or_else(|| Call::new(Operation::Unsupported, call_name(request)))
}

/// With `stale`, a read that can do so gives what was there before the latest write.
pub(crate) fn perform(
    state: &mut State,
    call: &Call,
    request: &Request<Bytes>,
    stale: bool,
    now: SystemTime,
) -> Answer {
    match (call.operation, signed_service(request)) {
        (Operation::Unsupported, _) => Err(Refusal::unsupported(&call.resource)),
        (Operation::BatchGetImage, _) => state.lambda.store.get_image(call, request),
        (Operation::DescribeStacks, _) => Ok(state.stacks.describe(&call.resource)),
        (Operation::DownloadCode, _) => state.lambda.store.download(request, now),
        (_, None | Some("s3")) => state.s3.perform(call, request, stale),
        (_, Some("ssm")) => state.ssm.perform(call, request, stale),
        (_, Some("lambda")) => {
            let around = Surroundings { s3: &state.s3, origin: state.endpoint.origin(), now, stale };
            Ok(state.lambda.perform(call, request, around).unwrap_or_else(LambdaError::into_response))
        }
        _ => state.inventory.perform(call, request),
    }
}

/// Words an error so that the client of the service called can read it.
pub(crate) fn refuse(refusal: Refusal, call: &Call, request: &Request<Bytes>) -> Response<Bytes> {
    match signed_service(request) {
        None | Some("s3") => refusal.into_s3(),
        Some("lambda") => LambdaError::injected(&refusal, call).into_response(),
        Some("ec2") => refusal.into_ec2(),
        _ if request.headers().contains_key("x-amz-target") => refusal.into_json(),
        _ => refusal.into_query(),
    }
}

//! `DescribeStacks`, as far as a stack's status.

use bytes::Bytes;
use http::{Request, Response};

use crate::{Call, Operation, Sandbox};

impl Sandbox {
    /// Whether `DescribeStacks` says of every stack that it is rolling back, rather than updating.
    pub fn set_rolling_back(&self, on: bool) {
        self.state().is_rolling_back = on;
    }
}

pub(crate) fn identify(request: &Request<Bytes>) -> Call {
    let parameter =
        |name: &str| form_urlencoded::parse(request.body()).find(|(key, _)| key == name).map(|it| it.1);
    match (parameter("Action").as_deref(), parameter("StackName")) {
        (Some("DescribeStacks"), Some(stack)) => Call::new(Operation::DescribeStacks, stack),
        _ => Call::unsupported(request),
    }
}

pub(crate) fn describe(is_rolling_back: bool) -> Response<Bytes> {
    let status = if is_rolling_back { "UPDATE_ROLLBACK_IN_PROGRESS" } else { "UPDATE_IN_PROGRESS" };
    let stacks = format!("<Stacks><member><StackStatus>{status}</StackStatus></member></Stacks>");
    let result = format!("<DescribeStacksResult>{stacks}</DescribeStacksResult>");
    Response::new(format!("<DescribeStacksResponse>{result}</DescribeStacksResponse>").into())
}

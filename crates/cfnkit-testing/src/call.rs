//! What a request asks for: the unit that is logged and that faults match.

use http::Request;

/// A kind of request that the sandbox understands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Operation {
    /// S3's `GetBucketNotificationConfiguration`.
    GetNotification,
    /// S3's `PutBucketNotificationConfiguration`.
    PutNotification,
    /// S3's `GetObject`.
    GetObject,
    /// S3's `PutObject`.
    PutObject,
    /// S3's `DeleteObject`.
    DeleteObject,
    /// Lambda's `GetFunction`.
    GetFunction,
    /// Lambda's `UpdateFunctionConfiguration`.
    UpdateFunctionConfiguration,
    /// Lambda's `UpdateFunctionCode`.
    UpdateFunctionCode,
    /// Lambda's `PublishVersion`.
    PublishVersion,
    /// Lambda's `ListVersionsByFunction`.
    ListVersionsByFunction,
    /// Lambda's `DeleteFunction`.
    DeleteFunction,
    /// Lambda's `GetPolicy`.
    GetPolicy,
    /// Lambda's `ListEventSourceMappings`.
    ListEventSourceMappings,
    /// Lambda's `ListAliases`.
    ListAliases,
    /// Lambda's `GetFunctionConcurrency`.
    GetFunctionConcurrency,
    /// Lambda's `Invoke`, asynchronous only. The payload is queued, and nothing runs.
    Invoke,
    /// A download from the `Code.Location` that `GetFunction` gave.
    DownloadCode,
    /// CloudFormation's `DescribeStacks`.
    DescribeStacks,
    /// CloudFormation's `DescribeType`.
    DescribeType,
    /// Cloud Control's `GetResource`.
    GetResource,
    /// Any of EC2's `Describe` calls. The call's resource is its name.
    DescribeEc2,
    /// Service Quotas' `GetServiceQuota`.
    GetQuota,
    /// Service Quotas' `GetAWSDefaultServiceQuota`.
    GetDefaultQuota,
    /// SSM's `GetParameter`.
    GetParameter,
    /// SSM's `GetParameterHistory`.
    GetParameterHistory,
    /// SSM's `GetParametersByPath`.
    GetParametersByPath,
    /// SSM's `PutParameter`.
    PutParameter,
    /// SSM's `DeleteParameter`.
    DeleteParameter,
    /// A reply sent to a `ResponseURL`. Faults can name it, but it is not counted as an AWS call.
    Respond,
    /// Anything else. It is answered with 501 `NotImplemented`.
    Unsupported,
}

/// One AWS call, as [`Sandbox::calls`](crate::Sandbox::calls) lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// What was asked.
    pub operation: Operation,
    /// The bucket, or the function's or parameter's name. For an unsupported call, its method and path.
    pub resource: String,
    /// The object's key, the function's qualifier, the parameter's region, or empty.
    pub key: String,
    /// The HTTP status, or `None` if the caller has been given no answer.
    pub status: Option<u16>,
    /// Whether the call asked S3 not to validate destinations.
    pub skipped_validation: bool,
}

impl Call {
    pub(crate) fn new(operation: Operation, resource: impl Into<String>) -> Self {
        Self {
            operation,
            resource: resource.into(),
            key: String::new(),
            status: None,
            skipped_validation: false,
        }
    }

    pub(crate) fn unsupported<B>(request: &Request<B>) -> Self {
        Self::new(Operation::Unsupported, format!("{} {}", request.method(), request.uri().path()))
    }
}

pub(crate) fn query<B>(request: &Request<B>, name: &str) -> Option<String> {
    let mut parameters = form_urlencoded::parse(request.uri().query()?.as_bytes());
    parameters.find(|(other, _)| other == name).map(|(_, value)| value.into_owned())
}

pub(crate) fn header<'a, B>(request: &'a Request<B>, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

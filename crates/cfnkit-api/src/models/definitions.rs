//! The parts of a model that this crate uses, under botocore's keys. The packer keeps only the keys that it lists.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::timestamp::WireFormat;
use crate::{Kind, Paginator};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Metadata {
    pub(crate) api_version: String,
    pub(crate) aws_query_compatible: Option<Value>,
    pub(crate) endpoint_prefix: String,
    pub(crate) json_version: String,
    pub(crate) protocol: String,
    pub(crate) protocols: Vec<String>,
    pub(crate) service_id: String,
    pub(crate) signature_version: String,
    signing_name: Option<String>,
    pub(crate) target_prefix: String,
}

impl Metadata {
    pub(crate) fn signing_name(&self) -> &str {
        self.signing_name.as_deref().unwrap_or(&self.endpoint_prefix)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OperationDefinition {
    pub(crate) authtype: String,
    pub(crate) endpoint: HostPrefix,
    pub(crate) endpointdiscovery: EndpointDiscovery,
    pub(crate) errors: Vec<ErrorDefinition>,
    pub(crate) http: Http,
    pub(crate) http_checksum: Checksum,
    pub(crate) http_checksum_required: bool,
    pub(crate) input: Member,
    pub(crate) operation_context_params: BTreeMap<String, ContextPath>,
    pub(crate) output: Member,
    pub(crate) paginator: Option<Paginator>,
    pub(crate) readonly: bool,
    pub(crate) static_context_params: BTreeMap<String, ContextValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct HostPrefix {
    pub(crate) host_prefix: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct EndpointDiscovery {
    pub(crate) required: bool,
}

#[derive(Deserialize)]
pub(crate) struct ErrorDefinition {
    pub(crate) name: String,
    pub(crate) code: String,
    pub(crate) retryable: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Http {
    pub(crate) method: String,
    pub(crate) request_uri: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Checksum {
    pub(crate) request_algorithm_member: String,
    pub(crate) request_checksum_required: bool,
}

#[derive(Deserialize)]
pub(crate) struct ContextPath {
    pub(crate) path: String,
}

#[derive(Deserialize)]
pub(crate) struct ContextValue {
    pub(crate) value: Value,
}

#[derive(Deserialize)]
pub(crate) struct ContextName {
    pub(crate) name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ShapeDefinition {
    #[serde(rename = "type")]
    pub(crate) kind: Kind,
    #[serde(rename = "enum")]
    pub(crate) choices: Vec<String>,
    pub(crate) eventstream: bool,
    /// A list's items, or a map's values.
    pub(crate) item: Option<Member>,
    pub(crate) key: Option<Member>,
    pub(crate) max: Option<f64>,
    pub(crate) members: Vec<Member>,
    pub(crate) min: Option<f64>,
    /// The member that is the whole body of an HTTP message.
    pub(crate) payload: Option<String>,
    pub(crate) sensitive: bool,
    pub(crate) union: bool,
}

/// One use of a shape: in a structure, a list or a map, or as an operation's input or output.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) shape: usize,
    pub(crate) context_param: Option<ContextName>,
    pub(crate) encoding: Option<Encoding>,
    pub(crate) flattened: bool,
    pub(crate) host_label: bool,
    pub(crate) idempotency_token: bool,
    pub(crate) jsonvalue: bool,
    pub(crate) location: Location,
    pub(crate) location_name: Option<String>,
    pub(crate) query_name: Option<String>,
    pub(crate) required: bool,
    pub(crate) result_wrapper: Option<String>,
    pub(crate) timestamp_format: Option<WireFormat>,
    pub(crate) xml_attribute: bool,
    pub(crate) xml_namespace: Option<Namespace>,
}

/// Where a REST protocol puts a member of an operation's input or output.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Location {
    #[default]
    Body,
    Header,
    /// A header for each key of a map.
    Headers,
    Querystring,
    StatusCode,
    Uri,
}

/// A treatment of text that [`patches`](super::patches) asks for.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub(crate) enum Encoding {
    /// `bucket/key?versionId=version`, which S3 takes percent-encoded.
    CopySource,
    /// JSON, which IAM returns percent-encoded.
    IamPolicy,
    /// An id that may follow a prefix such as `/hostedzone/`.
    Route53Id,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Namespace {
    Uri(String),
    Prefixed { prefix: Option<String>, uri: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WaiterDefinition {
    pub(crate) acceptors: Vec<Acceptor>,
    pub(crate) delay: u64,
    pub(crate) operation: String,
}

#[derive(Deserialize)]
pub(crate) struct Acceptor {
    #[serde(default)]
    pub(crate) argument: String,
    pub(crate) expected: Value,
    pub(crate) matcher: Matcher,
    pub(crate) state: State,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Matcher {
    Error,
    Path,
    PathAll,
    PathAny,
    Status,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum State {
    Failure,
    Retry,
    Success,
}

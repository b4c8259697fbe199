//! No parameter and no region can move a request off its service's domain.

use cfnkit_api::{Destination, Error};
use serde_json::{Value, json};

use crate::{build, build_for, refusal};

const AWKWARD: &[&str] = &[
    "other.example",
    "other.example/",
    "other.example#",
    "other.example?",
    "other.example\\",
    "other.example:443/",
    "x@other.example/",
    "other.example%2f",
    "o.example/aaaaaaaaaa-aaa",
    "aaaaaaaaaaaaaaaaaaaa-a/a",
    "s3",
    "s3-us-west-2",
    "..",
    "a\r\nHost: other.example",
    "ótro",
    "",
    "123456789012",
];
/// The region in an ARN cannot move a request either, even if it is a real one.
const REGIONS: &[&str] = &["eu-west-1", "us-east-1", "cn-north-1"];

/// Each call has `HERE` where the text goes, and then the domains that its service has in eu-west-1. These are all the
/// supported services whose endpoint rules or host prefixes read a parameter, and two whose parameters name a place.
fn places() -> Vec<(&'static str, Value, &'static [&'static str])> {
    let s3: &[&str] = &["s3.eu-west-1.amazonaws.com"];
    let control: &[&str] = &["s3-control.eu-west-1.amazonaws.com", "s3-outposts.eu-west-1.amazonaws.com"];
    let kinesis: &[&str] = &["kinesis.eu-west-1.amazonaws.com", "control-kinesis.eu-west-1.amazonaws.com"];
    let dynamodb: &[&str] = &["dynamodb.eu-west-1.amazonaws.com", "ddb.eu-west-1.amazonaws.com"];
    let tags = "s3control:ListTagsForResource";
    let consumer = "arn:aws:kinesis:eu-west-1:HERE:stream/a/consumer/b:1";
    let channel = "arn:aws:kinesis:eu-west-1:123456789012:channel/HERE";
    let table = "arn:aws:dynamodb:eu-west-1:HERE:table/a";
    vec![
        ("s3:ListObjectsV2", json!({"Bucket": "HERE"}), s3),
        ("s3:GetObject", json!({"Bucket": "bucket", "Key": "HERE"}), s3),
        ("s3control:GetPublicAccessBlock", json!({"AccountId": "HERE"}), control),
        ("s3control:ListRegionalBuckets", json!({"AccountId": "123456789012", "OutpostId": "HERE"}), control),
        (
            tags,
            json!({"AccountId": "123456789012", "ResourceArn": "arn:aws:s3express:HERE:123456789012:b/c"}),
            control,
        ),
        (
            "kinesis:DescribeStream",
            json!({"StreamARN": "arn:aws:kinesis:HERE:123456789012:stream/a"}),
            kinesis,
        ),
        ("kinesis:DescribeStream", json!({"StreamARN": "arn:aws:kinesis:eu-west-1:HERE:stream/a"}), kinesis),
        ("kinesis:DescribeStream", json!({"StreamId": "HERE"}), kinesis),
        ("kinesis:DescribeStreamConsumer", json!({"ConsumerARN": consumer}), kinesis),
        ("kinesis:GetResourcePolicy", json!({"ResourceARN": consumer}), kinesis),
        ("kinesis:DescribeChannel", json!({"ChannelARN": channel}), kinesis),
        ("s3control:GetAccessPoint", json!({"AccountId": "123456789012", "Name": "HERE"}), control),
        ("s3control:GetBucket", json!({"AccountId": "123456789012", "Bucket": "HERE"}), control),
        ("dynamodb:BatchGetItem", json!({"RequestItems": {table: {"Keys": [{}]}}}), dynamodb),
        (
            "dynamodb:TransactGetItems",
            json!({"TransactItems": [{"Get": {"TableName": table, "Key": {}}}]}),
            dynamodb,
        ),
        ("dynamodb:DescribeTable", json!({"TableName": table}), dynamodb),
        (
            "neptune-graph:ListQueries",
            json!({"graphIdentifier": "HERE", "maxResults": 1}),
            &["eu-west-1.neptune-graph.amazonaws.com"],
        ),
        ("sqs:PurgeQueue", json!({"QueueUrl": "https://HERE/1/queue"}), &["sqs.eu-west-1.amazonaws.com"]),
        ("lambda:GetFunction", json!({"FunctionName": "HERE"}), &["lambda.eu-west-1.amazonaws.com"]),
    ]
}

fn with(parameters: &Value, text: &str) -> Value {
    let quoted = Value::from(text).to_string();
    serde_json::from_str(&parameters.to_string().replace("HERE", &quoted[1..quoted.len() - 1])).unwrap()
}

#[test]
fn a_parameter_can_only_add_labels_to_the_services_domain() {
    let own = Destination::region("eu-west-1");
    for (call, parameters, domains) in places() {
        let mut built = 0;
        for text in AWKWARD.iter().chain(REGIONS) {
            let request = match build_for(&own, call, &with(&parameters, text)) {
                Ok(request) => request,
                Err(error) => {
                    assert!(!error.to_string().contains("example"), "{call} quotes a value: {error}");
                    continue;
                }
            };
            built += 1;
            let host = request.uri().authority().unwrap().as_str();
            let is_own =
                domains.iter().any(|domain| host == *domain || host.ends_with(&format!(".{domain}")))
                    || host == "s3express-control.eu-west-1.amazonaws.com";
            assert!(is_own && !host.contains(['@', ':']), "{call} with {text:?} goes to {host}");
            assert_eq!((request.uri().scheme_str(), request.headers().get("host")), (Some("https"), None));
        }
        assert!(built > 0, "{call} refuses {parameters} whatever the text, so no host was checked");
    }
}

#[test]
fn with_an_override_every_request_goes_to_exactly_that_host() {
    for url in ["http://localhost:4566", "http://127.0.0.1:4566/"] {
        let local = Destination { endpoint_url: Some(url.into()), ..Destination::region("eu-west-1") };
        for (call, parameters, _) in places() {
            let built = AWKWARD
                .iter()
                .chain(REGIONS)
                .filter_map(|text| build_for(&local, call, &with(&parameters, text)).ok());
            let origins: Vec<_> =
                built.map(|it| format!("http://{}", it.uri().authority().unwrap())).collect();
            assert!(
                !origins.is_empty() && origins.iter().all(|it| it == url.trim_end_matches('/')),
                "{call}: {origins:?}"
            );
        }
        let request = build_for(&local, "s3:GetObject", &json!({"Bucket": "bucket", "Key": "a/b"})).unwrap();
        assert_eq!(request.uri().path(), "/bucket/a/b");
    }
}

#[test]
fn an_override_holds_where_the_services_rules_ignore_or_extend_it() {
    let url = Some("http://localhost:4566/base".into());
    let local = Destination { endpoint_url: url, ..Destination::region("eu-west-1") };
    let request = build_for(&local, "signin:GetResourcePolicy", &Value::Null).unwrap();
    assert_eq!(request.uri(), "http://localhost:4566/base/get-resource-policy");
    let account = json!({"AccountId": "123456789012"});
    let request = build_for(&local, "s3control:ListJobs", &account).unwrap();
    assert_eq!(request.uri(), "http://localhost:4566/base/v20180820/jobs");
}

#[test]
fn only_a_regions_name_is_a_region() {
    let more =
        ["local", "aws-global", "eu-west-1.other.example/", "s3-external-1", "EU-WEST-1", "eu-west-", "eu-1"];
    for region in AWKWARD.iter().chain(&more) {
        let error =
            build_for(&Destination::region(*region), "dynamodb:ListTables", &Value::Null).unwrap_err();
        assert_eq!(error, Error::Request("The region must be a region's name, such as eu-west-1.".into()));
    }
}

#[test]
fn a_host_prefix_and_a_global_service_are_followed() {
    let request =
        build("neptune-graph:ListQueries", json!({"graphIdentifier": "g-0123456789", "maxResults": 1}));
    assert_eq!(request.uri().host(), Some("g-0123456789.eu-west-1.neptune-graph.amazonaws.com"));
    let request = build("iam:ListRoles", Value::Null);
    assert_eq!(request.uri().host(), Some("iam.amazonaws.com"));
    assert!(request.headers()["authorization"].to_str().unwrap().contains("/us-east-1/iam/"));
}

#[test]
fn a_host_prefix_takes_one_label() {
    assert_eq!(
        refusal("neptune-graph:ListQueries", json!({"graphIdentifier": "other.example", "maxResults": 1})),
        "graphIdentifier is part of a host's name, so it must be 1 to 63 letters, digits and hyphens."
    );
}

#[test]
fn an_arn_chooses_a_host_only_with_a_real_region_and_account() {
    let stream = |region: &str, account: &str| {
        let arn = format!("arn:aws:kinesis:{region}:{account}:stream/a");
        build_for(&Destination::region("eu-west-1"), "kinesis:DescribeStream", &json!({"StreamARN": arn}))
    };
    let request = stream("eu-west-1", "123456789012").unwrap();
    assert_eq!(request.uri().host(), Some("123456789012.control-kinesis.eu-west-1.amazonaws.com"));
    for (region, account) in [("s3", "123456789012"), ("eu-west-1", "other")] {
        let error = stream(region, account).unwrap_err().to_string();
        assert!(error.contains("Invalid ARN"), "{error}");
    }
}

#[test]
fn special_buckets_and_endpoint_ids_are_refused_by_name() {
    let bucket = |name: &str| refusal("s3:ListObjectsV2", json!({"Bucket": name}));
    assert!(
        bucket("arn:aws:s3:s3:123456789012:accesspoint/a").starts_with("Bucket must be a name: the ARNs")
    );
    assert!(bucket("mine--euw1-az1--x-s3").starts_with("Bucket names a directory bucket"));
    let event = json!({"EndpointId": "abc.veo", "Entries": [{}]});
    assert_eq!(
        refusal("events:PutEvents", event),
        "EndpointId needs Signature Version 4A, which is not supported."
    );
}

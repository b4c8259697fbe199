//! Paginators and waiters.

use std::time::Duration;

use cfnkit_api::{Error, Verdict};
use serde_json::{Value, json};

use crate::{MODELS, operation, reply};

fn next(call: &str, parameters: Value, page: Value) -> Result<Option<Value>, Error> {
    operation(call).paginator().unwrap().next_parameters(&parameters, &page)
}

fn merged(call: &str, pages: Value) -> Value {
    let (operation, mut all) = (operation(call), Value::Null);
    pages
        .as_array()
        .unwrap()
        .iter()
        .for_each(|page| operation.paginator().unwrap().merge(&mut all, page.clone()));
    all
}

#[test]
fn the_next_page_follows_the_tokens() {
    assert_eq!(
        next("ec2:DescribeVpcs", Value::Null, json!({"NextToken": "a"})),
        Ok(Some(json!({"NextToken": "a"})))
    );
    assert_eq!(next("ec2:DescribeVpcs", json!({"NextToken": "a"}), json!({"NextToken": ""})), Ok(None));
    assert_eq!(next("iam:ListRoles", json!({}), json!({"IsTruncated": false, "Marker": "a"})), Ok(None));

    let page = json!({"IsTruncated": true, "Contents": [{"Key": "a"}, {"Key": "b"}]});
    assert_eq!(
        next("s3:ListObjects", json!({"Bucket": "x"}), page),
        Ok(Some(json!({"Bucket": "x", "Marker": "b"})))
    );

    let before = json!({"StartRecordName": "a", "StartRecordIdentifier": "blue"});
    let page = json!({"IsTruncated": true, "NextRecordName": "b"});
    assert_eq!(
        next("route53:ListResourceRecordSets", before, page),
        Ok(Some(json!({"StartRecordName": "b"})))
    );
}

#[test]
fn a_token_that_does_not_advance_is_an_error() {
    let token = json!({"NextToken": "a"});
    assert!(matches!(next("ec2:DescribeVpcs", token.clone(), token), Err(Error::Reply(_))));
}

#[test]
fn pages_merge_into_one_reply() {
    let pages =
        json!([{"Items": [1], "Count": 1, "LastEvaluatedKey": {"id": 1}}, {"Items": [2, 3], "Count": 2}]);
    assert_eq!(merged("dynamodb:Scan", pages), json!({"Items": [1, 2, 3], "Count": 3}));

    let pages = json!([
        {"DistributionList": {"IsTruncated": true, "NextMarker": "a"}},
        {"DistributionList": {"IsTruncated": false, "Items": [1]}},
    ]);
    let expected = json!({"DistributionList": {"IsTruncated": false, "Items": [1]}});
    assert_eq!(merged("cloudfront:ListDistributions", pages), expected);
}

#[test]
fn a_waiter_judges_replies() {
    let waiter = MODELS.waiter("ec2:InstanceRunning").unwrap();
    assert_eq!((waiter.operation().name(), waiter.delay()), ("DescribeInstances", Duration::from_secs(15)));
    let judge = |states: &[&str]| {
        let instances: Value = states.iter().map(|name| json!({"State": {"Name": name}})).collect();
        waiter.judge(&Ok(json!({"Reservations": [{"Instances": instances}]}))).unwrap()
    };
    assert_eq!(judge(&["running", "running"]), Verdict::Success);
    assert_eq!(judge(&["running", "pending"]), Verdict::Retry);
    assert_eq!(judge(&[]), Verdict::Retry);
    let why = "one of Reservations[].Instances[].State.Name is \"terminated\"";
    assert_eq!(judge(&["running", "terminated"]), Verdict::Failure(why.into()));
}

#[test]
fn a_waiter_hands_back_an_error_that_it_does_not_expect() {
    let judge = |name: &str, status, body: &str| {
        let waiter = MODELS.waiter(name).unwrap();
        waiter.judge(&reply(&waiter.operation().to_string(), status, body))
    };
    assert_eq!(judge("s3:ObjectExists", 200, ""), Ok(Verdict::Success));
    assert_eq!(judge("s3:ObjectExists", 404, ""), Ok(Verdict::Retry));
    assert!(matches!(judge("s3:ObjectExists", 403, ""), Err(Error::Service(error)) if error.is_denial()));
    let gone = r#"{"__type": "com.amazonaws.dynamodb.v20120810#ResourceNotFoundException"}"#;
    assert_eq!(judge("dynamodb:TableNotExists", 400, gone), Ok(Verdict::Success));
}

#[test]
fn pages_that_the_model_does_not_describe_are_found_by_their_members_names() {
    let zones = json!({"IsTruncated": true, "NextDNSName": "b.", "NextHostedZoneId": "Z2"});
    for (call, page, expected) in [
        ("route53:ListHostedZonesByName", zones, json!({"DNSName": "b.", "HostedZoneId": "Z2"})),
        ("wafv2:ListWebACLs", json!({"NextMarker": "m"}), json!({"NextMarker": "m"})),
        ("events:ListEventBuses", json!({"NextToken": "t"}), json!({"NextToken": "t"})),
    ] {
        let paginator = operation(call).inferred_paginator().unwrap();
        assert_eq!(paginator.next_parameters(&json!({}), &page).unwrap(), Some(expected), "{call}");
    }
    // A stream has no last page, and a write is never repeated.
    for call in ["kinesis:GetRecords", "logs:GetLogEvents", "logs:PutLogEvents", "ec2:DescribeVpcs"] {
        assert!(operation(call).inferred_paginator().is_none(), "{call}");
    }
}

//! Coercion, validation, and the forms that values take.

use cfnkit_api::MAX_PARAMETER_DEPTH;
use serde_json::{Value, json};

use crate::{body, build, operation, refusal};

#[test]
fn the_model_decides_what_is_text() {
    let given = json!({"Name": "007", "Value": 7, "Overwrite": "True", "Description": null});
    let coerced = operation("ssm:PutParameter").coerce(&given).unwrap();
    assert_eq!(coerced, json!({"Name": "007", "Value": "7", "Overwrite": true}));
}

#[test]
fn every_problem_has_its_path_and_none_quotes_a_value() {
    let given =
        json!({"Nmae": "hunter2", "Overwrite": "hunter2", "Tags": [{"Key": "", "Value": ["hunter2"]}]});
    assert_eq!(
        refusal("ssm:PutParameter", given),
        "Nmae is not a known parameter; did you mean Name? Overwrite must be true or false, not this text. \
         Tags[0].Key must have at least 1 character. Tags[0].Value must be text, not a list. Value is required."
    );
    assert_eq!(refusal("ssm:PutParameter", json!([])), "Parameters must be a map, not a list.");
}

#[test]
fn a_union_takes_one_member() {
    let given = |definition| json!({"policyStoreId": "a", "definition": definition});
    let message = "definition must have exactly one of static, templateLinked.";
    let both = json!({"static": {"statement": "a"}, "templateLinked": {"policyTemplateId": "a"}});
    assert_eq!(refusal("verifiedpermissions:CreatePolicy", given(json!({}))), message);
    assert_eq!(refusal("verifiedpermissions:CreatePolicy", given(both)), message);
}

#[test]
fn a_template_may_leave_values_until_deployment() {
    let given = json!({
        "Name": {"Ref": "Name"},
        "Value": {"Ref": "AWS::NoValue"},
        "Overwrite": "{{resolve:ssm:flag}}",
        "Tags": {"Fn::If": ["Tagged", [{"Key": "a"}], {"Ref": "AWS::NoValue"}]},
        "Type": "Strng",
    });
    let findings = operation("ssm:PutParameter").check_template(&given);
    assert_eq!(findings.problems.to_string(), "Tags.Fn::If[1][0].Value is required. Value is required.");
    assert_eq!(findings.warnings.to_string(), "Type is not a known value; did you mean String?");

    let bucket =
        json!({"Bucket": "{{resolve:ssm:bucket}}", "Key": "k", "Body": {"$base64": {"Ref": "Bytes"}}});
    assert_eq!(operation("s3:PutObject").check_template(&bucket), Default::default());
    assert_eq!(
        refusal("iam:GetRole", json!({"RoleName": {"Ref": "A"}})),
        "RoleName must be text, not a map."
    );
}

#[test]
fn a_blob_is_text_json_or_base64() {
    let sent = |payload| build("lambda:Invoke", json!({"FunctionName": "f", "Payload": payload})).into_body();
    assert_eq!(sent(json!("plain é")), "plain é".as_bytes());
    assert_eq!(sent(json!({"steps": [1, "2"]})), br#"{"steps":[1,"2"]}"#);
    assert_eq!(sent(json!({"$base64": "/wA="})), [0xff, 0]);
    let wrong = json!({"FunctionName": "f", "Payload": {"$base64": "?"}});
    assert!(refusal("lambda:Invoke", wrong).starts_with("Payload must be text, JSON, or a map of $base64"));
}

#[test]
fn a_policy_may_be_a_map() {
    let request = build("s3:PutBucketPolicy", json!({"Bucket": "bucket", "Policy": {"Statement": []}}));
    assert_eq!(body(&request), r#"{"Statement":[]}"#);
}

#[test]
fn a_time_has_several_forms() {
    let coerced = |time: Value| operation("cloudtrail:LookupEvents").coerce(&json!({"StartTime": time}));
    let forms = [
        "2027-01-01",
        "2027-01-01T00:00:00",
        "2027-01-01T01:00:00+01:00",
        "1798761600",
        "Fri, 01 Jan 2027 00:00:00 GMT",
    ];
    for time in forms.map(Value::from).into_iter().chain([json!(1_798_761_600.0)]) {
        assert_eq!(coerced(time).unwrap()["StartTime"], "2027-01-01T00:00:00.000Z");
    }
    for time in [json!("tomorrow"), json!(1_798_761_600_000_i64), json!("NaN"), json!(true)] {
        assert!(coerced(time).unwrap_err().to_string().starts_with("StartTime must be a time such as"));
    }
}

#[test]
fn a_checksum_is_added_where_it_is_asked_for() {
    let put = |algorithm: &str| json!({"Bucket": "bucket", "Key": "k", "Body": "123456789", "ChecksumAlgorithm": algorithm});
    assert_eq!(build("s3:PutObject", put("CRC32")).headers()["x-amz-checksum-crc32"], "y/Q5Jg==");
    assert_eq!(build("s3:PutObject", put("CRC32C")).headers()["x-amz-checksum-crc32c"], "4waSgw==");
    assert!(refusal("s3:PutObject", put("MD5")).starts_with("ChecksumAlgorithm must be one of CRC32, "));
}

#[test]
fn nesting_has_a_limit_above_dynamodbs_own() {
    let item = |levels: usize| {
        let nested = (0..levels).fold(json!({"S": "a"}), |inner, _| json!({"L": [inner]}));
        operation("dynamodb:PutItem").coerce(&json!({"TableName": "table", "Item": {"a": nested}}))
    };
    assert!(item(32).is_ok());
    assert_eq!(
        item(MAX_PARAMETER_DEPTH).unwrap_err().to_string(),
        "Parameters must nest at most 100 levels deep."
    );
}

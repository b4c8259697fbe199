use serde_json::{Value, json};

use super::*;

async fn call(sandbox: &Sandbox, region: &str, action: &str, input: Value) -> Response<String> {
    let scope = format!("AWS4-HMAC-SHA256 Credential=test/20270101/{region}/ssm/aws4_request");
    let headers = [("authorization", &*scope), ("x-amz-target", &format!("AmazonSSM.{action}"))];
    send(sandbox, "POST", "/", &headers, &input.to_string()).await.unwrap()
}

#[tokio::test]
async fn a_write_that_ssm_would_refuse_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.put_parameter("eu-west-1", "/a/b", "String", "1", None);
    for (field, value, status, text) in [
        ("Name", json!("/a//b"), 400, "name isn't valid"),
        ("Name", json!("/aws/b"), 400, "name isn't valid"),
        ("Name", json!("/a".repeat(16)), 400, "HierarchyLevelLimitExceeded"),
        ("Value", json!(""), 400, "1 to 4096"),
        ("Value", json!("x".repeat(4097)), 400, "1 to 4096"),
        ("Value", json!("{{x}}"), 400, "can't nest"),
        ("Description", json!("x".repeat(1025)), 400, "1024"),
        ("KeyId", json!("alias/k"), 400, "SecureString"),
        ("Overwrite", json!(false), 400, "ParameterAlreadyExists"),
        ("Type", json!("StringList"), 400, "HierarchyTypeMismatch"),
        ("Value", json!("x".repeat(4096)), 200, r#""Version":2"#),
    ] {
        let mut input = json!({"Name": "/a/b", "Type": "String", "Value": "2", "Overwrite": true});
        input[field] = value;
        assert_answer(call(&sandbox, "eu-west-1", "PutParameter", input).await, status, text);
    }
}

#[tokio::test]
async fn a_parameter_is_in_one_region_is_decrypted_on_request_and_keeps_a_hundred_versions() {
    let sandbox = Sandbox::new();
    (1..=101).for_each(|n| sandbox.put_parameter("eu-west-1", "/a", "SecureString", &format!("s{n}"), None));
    for (region, action, input, status, text) in [
        ("us-east-1", "GetParameter", json!({"Name": "/a"}), 400, "ParameterNotFound"),
        ("eu-west-1", "GetParameter", json!({"Name": "/a"}), 200, "AQICAHg="),
        ("eu-west-1", "GetParameter", json!({"Name": "/a:2", "WithDecryption": true}), 200, r#""s2""#),
        ("eu-west-1", "GetParameter", json!({"Name": "/a:1"}), 400, "ParameterVersionNotFound"),
        ("eu-west-1", "GetParameterHistory", json!({"Name": "/a"}), 200, r#""NextToken":"50""#),
        ("eu-west-1", "GetParametersByPath", json!({"Path": "/", "MaxResults": 11}), 400, "MaxResults"),
    ] {
        assert_answer(call(&sandbox, region, action, input).await, status, text);
    }
}

//! A parameter's text stays text in a path, a query, a header, a form and XML.

use serde_json::json;

use crate::{body, build, refusal};

#[test]
fn a_label_stays_inside_its_place_in_the_path() {
    let request = build("lambda:GetAlias", json!({"FunctionName": "../{Name}?a#b", "Name": "%2e%2e"}));
    assert_eq!(request.uri().path(), "/2015-03-31/functions/..%2F%7BName%7D%3Fa%23b/aliases/%252e%252e");
    let request = build("s3:GetObject", json!({"Bucket": "bucket", "Key": "/a//..b\\?acl"}));
    assert_eq!(request.uri().path_and_query().unwrap(), "//a//..b%5C%3Facl");
}

#[test]
fn a_label_that_would_name_another_resource_is_refused() {
    let dots = "is part of a URL's path, so it must not have . or .. as a segment.";
    for key in ["..", ".", "a/../b", "a/."] {
        assert_eq!(
            refusal("s3:DeleteObject", json!({"Bucket": "bucket", "Key": key})),
            format!("Key {dots}")
        );
    }
    assert_eq!(
        refusal("lambda:DeleteAlias", json!({"FunctionName": "f", "Name": ".."})),
        format!("Name {dots}")
    );
    assert_eq!(refusal("route53:DeleteHostedZone", json!({"Id": "/hostedzone/.."})), format!("Id {dots}"));
    assert_eq!(refusal("route53:DeleteHostedZone", json!({"Id": "/hostedzone/"})), "Id must not be empty.");
}

#[test]
fn a_header_cannot_start_another() {
    let put =
        |name: &str, value| refusal("s3:PutObject", json!({"Bucket": "bucket", "Key": "k", name: value}));
    let one_line = "is sent in a header, so it must be printable ASCII on one line.";
    assert_eq!(put("ContentType", json!("a\r\nx-amz-acl: public-read")), format!("ContentType {one_line}"));
    assert_eq!(put("Metadata", json!({"a": "b\n"})), format!("Metadata.a {one_line}"));
    assert!(put("Metadata", json!({"a: b": "c"})).contains("has a name that cannot be a header's"));
}

#[test]
fn a_header_arrives_as_it_was_given_or_is_refused() {
    let put = |metadata| json!({"Bucket": "bucket", "Key": "k", "Metadata": metadata});
    let request = build("s3:PutObject", put(json!({"host": "a  \"b\", c: %0a"})));
    assert_eq!(request.headers()["x-amz-meta-host"], "a  \"b\", c: %0a");
    for text in [" a", "a "] {
        assert_eq!(
            refusal("s3:PutObject", put(json!({"a": text}))),
            "Metadata.a is sent in a header, so it must not start or end with a space."
        );
    }
    assert_eq!(
        refusal("s3:PutObject", put(json!({"team": "a", "Team": "b"}))),
        "Metadata.Team is sent in a header, so its name must differ by more than case."
    );

    let copy = json!({"Bucket": "bucket", "Key": "k", "CopySource": "from/é\r\n?a ?versionId=1&b"});
    assert_eq!(
        build("s3:CopyObject", copy).headers()["x-amz-copy-source"],
        "from/%C3%A9%0D%0A%3Fa%20?versionId=1%26b"
    );
}

#[test]
fn the_length_is_always_the_bodys() {
    let request =
        build("s3:PutObject", json!({"Bucket": "bucket", "Key": "k", "Body": "abc", "ContentLength": 99}));
    assert_eq!(request.headers()["content-length"], "3");
}

#[test]
fn a_query_and_a_form_gain_no_fields() {
    let request = build("s3:ListObjectsV2", json!({"Bucket": "bucket", "Prefix": "a&acl=+#"}));
    assert_eq!(request.uri().query(), Some("list-type=2&prefix=a%26acl%3D%2B%23"));
    let request = build("iam:GetRole", json!({"RoleName": "a&Action=DeleteRole"}));
    assert_eq!(body(&request), "Action=GetRole&Version=2010-05-08&RoleName=a%26Action%3DDeleteRole");
}

#[test]
fn a_maps_key_gains_no_fields_and_replaces_none() {
    let import = json!({"body": "{}", "failOnWarnings": true, "parameters": {"a=b&c": "d#"}});
    let request = build("apigateway:ImportRestApi", import);
    assert_eq!(request.uri().query(), Some("mode=import&failonwarnings=true&a%3Db%26c=d%23"));
    for key in ["mode", "failonwarnings"] {
        let import = json!({"body": "{}", "failOnWarnings": true, "parameters": {key: "other"}});
        let request = build("apigateway:ImportRestApi", import);
        assert_eq!(request.uri().query(), Some("mode=import&failonwarnings=true"));
    }

    let request = build("sns:CreateTopic", json!({"Name": "a+b %20", "Attributes": {"&Action=": "\n"}}));
    let fields = "&Name=a%2Bb+%2520&Attributes.entry.1.key=%26Action%3D&Attributes.entry.1.value=%0A";
    assert_eq!(body(&request), format!("Action=CreateTopic&Version=2010-03-31{fields}"));
}

#[test]
fn xml_gains_no_elements_and_keeps_its_line_endings() {
    let delete = |key: &str| json!({"Bucket": "bucket", "Delete": {"Objects": [{"Key": key}]}});
    let request = build("s3:DeleteObjects", delete("</Key><Key>&amp;\r\n"));
    assert!(
        body(&request).contains("<Key>&lt;/Key&gt;&lt;Key&gt;&amp;amp;&#13;&#xA;</Key>"),
        "{}",
        body(&request)
    );
    let message = "Delete.Objects[0].Key has a control character that XML cannot hold.";
    assert_eq!(refusal("s3:DeleteObjects", delete("a\0")), message);

    let grant = json!({"Grantee": {"Type": "a\" b=\"c"}});
    let request =
        build("s3:PutBucketAcl", json!({"Bucket": "bucket", "AccessControlPolicy": {"Grants": [grant]}}));
    assert!(body(&request).contains(" xsi:type=\"a&quot; b=&quot;c\""), "{}", body(&request));
}

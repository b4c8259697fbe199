//! The macro's protocol.

use cfnkit_types::LANGUAGE;
use serde_json::{Value, json};

use crate::yaml;

fn request(fragment: &str) -> String {
    let values = r#"{"Env": "Prod", "Zones": ["b", "a"]}"#;
    format!(
        r#"{{"fragment": {fragment}, "requestId": "r-1", "region": "eu-west-1", "params": {{"Given": "X"}},
            "templateParameterValues": {values}}}"#
    )
}

fn reply(fragment: &str) -> Value {
    serde_json::from_str(&LANGUAGE.transform(&request(fragment))).unwrap()
}

#[track_caller]
fn failure(fragment: &str) -> String {
    let reply = reply(fragment);
    assert_eq!((&reply["requestId"], &reply["status"]), (&json!("r-1"), &json!("failure")));
    reply["errorMessage"].as_str().unwrap().to_owned()
}

#[test]
fn a_template_is_expanded_with_the_stacks_values() {
    let fragment = yaml(
        "{Parameters: {Zones: {Type: CommaDelimitedList}},
          Resources: {A: [{Kit::Sort: [ascending, !Ref Zones]}, {Kit::Upper: !Ref AWS::Region}]}}",
    );
    let reply = reply(&fragment.to_string());
    assert_eq!(reply["fragment"]["Resources"]["A"], json!([["a", "b"], "EU-WEST-1"]));
    assert_eq!(reply["fragment"]["Parameters"], fragment["Parameters"]);
}

#[test]
fn numbers_keep_their_spelling() {
    assert!(
        LANGUAGE
            .transform(&request("[1.10, 123456789012345678901234567890]"))
            .contains("[1.10,123456789012345678901234567890]")
    );
}

#[test]
fn a_snippet_reads_its_own_parameters_but_none_that_might_be_a_secret() {
    let fragment = json!({"Variables": {"A": {"Kit::Lower": {"Ref": "Given"}}, "B": {"Ref": "Env"}}});
    assert_eq!(
        reply(&fragment.to_string())["fragment"],
        json!({"Variables": {"A": "x", "B": {"Ref": "Env"}}})
    );
    let message = failure(r#"{"A": {"Kit::Lower": {"Ref": "Env"}}}"#);
    assert!(
        message.starts_with("A: Kit::Lower cannot be used under Fn::Transform: it reads Env"),
        "{message}"
    );
}

#[test]
fn a_failure_quotes_neither_the_value_nor_the_default_of_a_secret() {
    let cases = [
        ("", "Conditions: {C: {Kit::Empty: !Ref Env}}"),
        (", Min: 9", "A: 1"),
        (", AllowedValues: [hunter2]", "Metadata: {Cfnkit: {Parameters: {Env: {Min: 9}}}}"),
    ];
    for (constraint, section) in cases {
        let secret = format!("{{Type: String, NoEcho: true, Default: hunter2{constraint}}}");
        let fragment = yaml(&format!("{{Parameters: {{Env: {secret}}}, Resources: {{}}, {section}}}"));
        let message = failure(&fragment.to_string());
        assert!(!message.contains("hunter2") && !message.contains("Prod"), "{message}");
    }
}

#[test]
fn every_failure_is_a_reply_with_the_request_id_and_a_path() {
    let deep = r#"{"Resources": {"A": {"Properties": {"Tags": [{"Value": {"Kit::In": ["a", [], "c"]}}]}}}}"#;
    assert!(
        failure(deep).starts_with("Resources.A.Properties.Tags[0].Value.Kit::In: In takes two arguments")
    );
    assert!(
        failure(r#"{"Resources": {"A": 1, "A": 2}}"#).starts_with("Resources.A: The map has a duplicate key")
    );
    assert!(failure(&format!("{}{}", "[".repeat(9000), "]".repeat(9000))).contains("200 levels"));
    for request in ["", "[]", "{}", "{\"fragment\""] {
        assert_eq!(serde_json::from_str::<Value>(&LANGUAGE.transform(request)).unwrap()["status"], "failure");
    }
}

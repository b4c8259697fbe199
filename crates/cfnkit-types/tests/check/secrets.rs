//! Passwords and secrets' references where they cannot arrive.

use crate::{NONE, found, found_in, only, source};

const SECURE: &str = "'{{resolve:ssm-secure:/db:1}}'";
const MANAGED: &str = "!Sub '{{resolve:secretsmanager:${Given}}}'";

fn function(value: &str) -> String {
    format!(
        "Api: {{Type: AWS::Serverless::Function, Properties: {{Environment: {{Variables: {{PW: {value}}}}}}}}}"
    )
}

#[test]
fn a_password_is_an_attribute_only_with_return_value() {
    let password = |more| format!("Pw: {{Type: Custom::GenPasswd, Properties: {{TOKEN, {more}}}}}");
    let reader = function("!GetAtt Pw.Value");
    for more in ["", "ReturnValue: false"] {
        assert!(only(&[&password(more), &reader]).0.contains("only with ReturnValue: true"));
    }
    for more in
        ["ReturnValue: true", "ReturnValue: !If [Prod, false, true]", "Fn::Transform: {Name: AWS::Include}"]
    {
        assert_eq!(found(&[&password(more), &reader]), NONE, "{more}");
    }
}

#[test]
fn a_functions_environment_takes_no_ssm_secure_reference() {
    for value in [SECURE, "{Kit::GenPasswd: {}}", "!Sub ['u:${P}', {P: {Kit::GenPasswd: {}}}]"] {
        assert_eq!(found(&[&function(value)]), ["secret-reference Api.Properties.Environment.Variables.PW"]);
    }
    assert_eq!(found(&[&function(MANAGED)]), NONE);

    let globals = format!("Globals: {{Function: {{Environment: {{Variables: {{PW: {SECURE}}}}}}}}}");
    let with = |function: &str| found_in(&(source(&[function]) + &globals));
    assert_eq!(with(&function("plain")), NONE);
    assert_eq!(
        with(&function("plain").replace("PW", "OTHER")),
        ["secret-reference Globals.Function.Environment.Variables.PW"]
    );
}

#[test]
fn a_cfnkit_resource_takes_no_secrets_reference() {
    let with = |kind, value| {
        found(&[&format!(
            "It: {{Type: Custom::{kind}, Properties: {{ServiceToken: !Ref Given, Value: {value}}}}}"
        )])
    };
    for value in [SECURE, MANAGED] {
        assert_eq!(with("Lower", value), ["secret-reference It.Properties.Value"]);
        assert_eq!(with("Theirs", value), NONE);
    }
    assert_eq!(with("Lower", "'{{resolve:ssm:/db}}'"), NONE);
}

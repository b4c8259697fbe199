//! The rule `role-trust`.

use crate::{NONE, found};

const PATH: &str = "role-trust Role.Properties.Path";
const TRUST: &str = "role-trust Role.Properties.AssumeRolePolicyDocument";

fn check(path: &str, statements: &str) -> Vec<String> {
    let statements = statements
        .replace("PROVIDER", "Effect: Allow, Principal: {AWS: !ImportValue cfnkit-role-arn}")
        .replace("ID", "{StringEquals: {'sts:ExternalId': !Ref 'AWS::StackId'}}");
    let trust = format!("AssumeRolePolicyDocument: {{Statement: {statements}}}");
    let task = "{Type: Custom::Task, Properties: {FunctionName: f, RoleArn: !GetAtt Role.Arn}}";
    found(&[
        &format!("Role: {{Type: AWS::IAM::Role, Properties: {{Path: {path}, {trust}}}}}"),
        "Unused: {Type: AWS::IAM::Role, Properties: {}}",
        &format!("A: {task}"),
        &format!("B: {task}"),
    ])
}

#[test]
fn a_role_outside_the_path_is_reported_once() {
    let check = |path| check(path, "[{PROVIDER, Condition: ID}]");
    for path in ["/", "/cfnkit", "!Ref AWS::NoValue", "!If [Prod, /cfnkit/, /dev/]"] {
        assert_eq!(check(path), [PATH], "{path}");
    }
    for path in ["/cfnkit/", "/cfnkit/team/", "!Ref Given"] {
        assert_eq!(check(path), NONE, "{path}");
    }
}

#[test]
fn a_trust_policy_without_an_external_id_is_reported() {
    for statements in [
        "[{PROVIDER}]",
        "{Effect: Allow, Principal: {AWS: !Ref Given}}",
        "[{PROVIDER, Condition: {StringLike: {'sts:ExternalId': '*'}}}]",
        "[{PROVIDER, Condition: {StringNotEquals: {'sts:ExternalId': a}}}]",
        "[{PROVIDER, Condition: !If [Prod, ID, !Ref AWS::NoValue]}]",
        "[{PROVIDER, Condition: ID}, {Effect: Allow, Principal: {AWS: !Ref AWS::AccountId}}]",
    ] {
        assert_eq!(check("/cfnkit/", statements), [TRUST], "{statements}");
    }
}

#[test]
fn a_trust_policy_that_may_require_one_passes() {
    for statements in [
        "{PROVIDER, Condition: {StringEquals: {'STS:externalid': !Ref Given}}}",
        "[{PROVIDER, Condition: ID}, {Effect: Allow, Principal: {Service: lambda.amazonaws.com}}]",
        "[{PROVIDER, Condition: ID}, {Effect: Allow, Principal: {AWS: !Ref Given}}]",
        "[{PROVIDER}, {Effect: Deny, Condition: {StringNotEquals: {'sts:ExternalId': a}}}]",
        "[{PROVIDER, Condition: {Fn::Transform: {Name: AWS::Include}}}]",
        "{Fn::Transform: {Name: AWS::Include}}",
    ] {
        assert_eq!(check("/cfnkit/", statements), NONE, "{statements}");
    }
}

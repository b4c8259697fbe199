//! A password has to last as long as whatever was set up with it.

use crate::{NONE, findings, found_in};

fn template(password_policies: &str, kind: &str, policies: &str) -> String {
    format!(
        "Conditions: {{Prod: !Equals [!Ref AWS::Region, eu-west-1]}}
Resources:
  Password: {{Type: Custom::GenPasswd, {password_policies} Properties: {{ServiceToken: !ImportValue cfnkit-service-token}}}}
  User:
    {{Type: {kind}, {policies} Properties: {{Secret: !Sub '{{{{resolve:ssm-secure:${{Password.Name}}:${{Password.Version}}}}}}'}}}}"
    )
}

#[test]
fn a_plain_templates_password_needs_policies_if_its_user_or_a_snapshot_remains() {
    for (kind, policies) in [
        ("AWS::RDS::DBInstance", ""),
        ("AWS::RDS::DBCluster", "DeletionPolicy: Delete, UpdateReplacePolicy: Snapshot,"),
        ("AWS::IAM::User", "DeletionPolicy: Retain,"),
        ("AWS::IAM::User", "DeletionPolicy: !If [Prod, Retain, Delete],"),
    ] {
        let plain = template("", kind, policies);
        assert_eq!(found_in(&plain), ["password-lifetime Password"], "{kind} {policies}");
        assert_eq!(found_in(&format!("Transform: Cfnkit\n{plain}")), NONE);
        let fixed = "DeletionPolicy: RetainExceptOnCreate, UpdateReplacePolicy: Retain,";
        assert_eq!(found_in(&template(fixed, kind, policies)), NONE);
    }
    assert_eq!(found_in(&template("", "AWS::IAM::User", "")), NONE);
    assert_eq!(found_in(&template("", "AWS::RDS::DBInstance", "DeletionPolicy: Delete,")), NONE);
}

#[test]
fn only_the_missing_policy_is_asked_for() {
    let found = findings(&template("DeletionPolicy: Retain,", "AWS::RDS::DBInstance", ""));
    assert!(found[0].diagnostic.message.ends_with("Add `UpdateReplacePolicy: Retain` to it."), "{found:?}");
}

//! A password lives as long as the longest-lived thing that was set up with it.

use cfnkit_template::evaluate::Evaluator;
use cfnkit_template::read;
use serde_json::Value;

use crate::{generated, inputs, plain, yaml};

const HEAD: &str = "
Parameters: {Env: {Type: String}, Policy: {Type: String}}
Conditions: {IsProd: !Equals [!Ref Env, prod], IsDev: !Equals [!Ref Env, dev]}
Variables: {Password: {Kit::GenPasswd: {}}, Login: {Password: !Sub '${Password}'}}
";

const DELETED: [&str; 2] = ["Delete", "Delete"];
const KEPT: [&str; 2] = ["RetainExceptOnCreate", "Retain"];
const RETAINED: [&str; 2] = ["Retain", "Retain"];

/// The `DeletionPolicy` and `UpdateReplacePolicy` of the generated password, in a stack with that `Env`.
fn policies_in(env: &str, sections: &str) -> [String; 2] {
    let template = plain(&format!("{HEAD}{sections}"));
    let [(id, _)] = generated(&template)[..] else { panic!("{template:#}") };
    let source = template.to_string();
    let template = read(&source).unwrap();
    let evaluator = Evaluator::new(&template, &inputs(&[("Env", env)]));
    ["DeletionPolicy", "UpdateReplacePolicy"].map(|name| {
        let policy = template.at(&["Resources", id, name]).map(|it| evaluator.value(it).unwrap());
        policy.as_ref().and_then(Value::as_str).unwrap_or("Delete").to_owned()
    })
}

fn policies(resources: &str) -> [String; 2] {
    policies_in("prod", &format!("Resources: {{{resources}}}"))
}

#[test]
fn a_password_follows_the_policies_of_its_user() {
    for (user, expected) in [
        ("Type: T", DELETED),
        ("Type: T, DeletionPolicy: Retain", RETAINED),
        ("Type: T, DeletionPolicy: RetainExceptOnCreate", KEPT),
        ("Type: T, DeletionPolicy: Snapshot", KEPT),
        ("Type: T, DeletionPolicy: Delete, UpdateReplacePolicy: Snapshot", KEPT),
        ("Type: T, DeletionPolicy: !Ref Policy", RETAINED),
        ("Type: AWS::RDS::DBInstance", KEPT),
        ("Type: AWS::RDS::DBCluster, DeletionPolicy: !Ref AWS::NoValue", KEPT),
        ("Type: AWS::RDS::DBCluster, DeletionPolicy: Delete, UpdateReplacePolicy: Delete", DELETED),
        ("Type: AWS::CloudFormation::Stack", KEPT),
    ] {
        assert_eq!(policies(&format!("Db: {{{user}, Properties: !Ref Login}}")), expected, "{user}");
    }
}

#[test]
fn a_password_outlives_the_backups_that_a_property_keeps() {
    for (property, expected) in [
        ("DeleteAutomatedBackups: false", KEPT),
        ("DeleteAutomatedBackups: true", DELETED),
        ("FinalSnapshotName: last", KEPT),
    ] {
        assert_eq!(
            policies(&format!("Db: {{Type: T, Properties: {{P: !Ref Password, {property}}}}}")),
            expected
        );
    }
}

#[test]
fn the_longest_lived_user_decides_and_other_resources_do_not_count() {
    let short = "Db: {Type: T, Properties: !Ref Login}";
    let retained = |properties| {
        policies(&format!("{short}, B: {{Type: T, DeletionPolicy: Retain, Properties: {properties}}}"))
    };
    assert_eq!(retained("!Ref Login"), RETAINED);
    assert_eq!(retained("{SourceDBInstanceIdentifier: !Ref Db}"), RETAINED);
    assert_eq!(retained("{LogGroupName: !Ref Db}"), DELETED);
    let instance = "Instance: {Type: AWS::RDS::DBInstance, Properties: {DBClusterIdentifier: !Ref Db}}";
    assert_eq!(policies(&format!("{short}, {instance}")), DELETED);
}

#[test]
fn conditional_policies_keep_the_password_only_where_they_keep_a_user() {
    let resources = "Resources:
      A: {Type: T, DeletionPolicy: !If [IsProd, Retain, Delete], Properties: !Ref Login}
      B: {Type: T, DeletionPolicy: !If [IsDev, Delete, Snapshot], Properties: !Ref Login}";
    assert_eq!(["prod", "test", "dev"].map(|env| policies_in(env, resources)), [RETAINED, KEPT, DELETED]);
}

#[test]
fn users_in_a_loop_or_in_another_stack_count() {
    let database = "{'Db${N}': {Type: AWS::RDS::DBCluster, Properties: !Ref Login}}";
    assert_eq!(policies(&format!("Fn::ForEach::L: [N, !Split [',', !Ref Env], {database}]")), KEPT);
    assert_eq!(policies_in("prod", "Outputs: {Reference: {Value: !Ref Password}}"), KEPT);
}

#[test]
fn a_declared_password_gets_only_the_policies_that_it_lacks() {
    let password = |head: &str, fields: &str| {
        let reference = "!Sub '{{resolve:ssm-secure:${Pw.Name}:${Pw.Version}}}'";
        let database = format!("Db: {{Type: AWS::RDS::DBCluster, Properties: {{P: {reference}}}}}");
        let template =
            plain(&format!("{head}\nResources: {{Pw: {{Type: Custom::GenPasswd, {fields}}}, {database}}}"));
        Value::from(
            ["DeletionPolicy", "UpdateReplacePolicy"].map(|it| template["Resources"]["Pw"][it].clone()),
        )
    };
    let own_token = "Properties: {ServiceToken: arn}";
    assert_eq!(password("Transform: Cfnkit", own_token), yaml("[RetainExceptOnCreate, Retain]"));
    assert_eq!(password("", "DeletionPolicy: Delete"), yaml("[Delete, Retain]"));
    assert_eq!(password("", own_token), yaml("[~, ~]"));
}

#[test]
fn a_password_is_kept_for_a_user_that_reads_it_by_name_or_through_another_resource() {
    let policy = |name: &str, user: &str| {
        let template = plain(&format!(
            "Parameters: {{Env: {{Type: String}}}}
Resources:
  Pw: {{Type: Custom::GenPasswd, Properties: {{Name: {name}}}}}
  Secret: {{Type: AWS::SecretsManager::Secret, Properties: {{SecretString: !GetAtt Pw.Value}}}}
  Db: {{Type: T, DeletionPolicy: Retain, {user}}}"
        ));
        template["Resources"]["Pw"]["DeletionPolicy"].clone()
    };
    for (name, user) in [
        ("shop/db", "Properties: {P: '{{resolve:ssm-secure:/cfnkit/secrets/shop/db}}'}"),
        ("!Sub '${Env}/db'", "Properties: {P: !Sub '{{resolve:ssm-secure:/cfnkit/secrets/${Env}/db:1}}'}"),
        ("db", "DependsOn: Pw"),
        ("db", "Properties: {P: {Kit::Upper: {Kit::Trim: !GetAtt Pw.Value}}}"),
        ("db", "Properties: {P: !Sub '{{resolve:secretsmanager:${Secret}}}'}"),
    ] {
        assert_eq!(policy(name, user), "Retain", "{user}");
    }
    assert_eq!(
        policy("shop", "Properties: {P: '{{resolve:ssm-secure:/cfnkit/secrets/shop/db}}'}"),
        Value::Null
    );
}

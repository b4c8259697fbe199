//! What was meant for cfnkit, and would not reach it.

use crate::{NONE, found, found_in, only};

fn functions(metadata: &str) -> String {
    format!(
        "Resources:
  Api: {{Type: AWS::Serverless::Function, Properties: {{Tags: {{'cfnkit:deployments': enabled}}}}}}
  Blue: {{Type: AWS::Serverless::Function, Metadata: {metadata}, Properties: {{CodeUri: src/}}}}"
    )
}

#[test]
fn the_macros_name_has_one_spelling() {
    let with = |transform| found_in(&format!("Transform: {transform}\n{}", functions("{}")));
    for name in ["CfnKit", "Cfnkit.", "' Cfnkit '", "cfn-kit", "'Cfnkit,'"] {
        assert_eq!(with(name), ["spelling Transform"], "{name}");
    }
    assert_eq!(with("[Mine, {Name: cfnkit}]"), ["spelling Transform"]);
    assert_eq!(with("[Cfnkit, CfnkitExtras]"), NONE);
}

#[test]
fn sam_may_not_run_before_a_deployment_is_rewritten() {
    let with = |order, metadata| found_in(&format!("Transform: [{order}]\n{}", functions(metadata)));
    let mark = "{Cfnkit: {DeploymentOf: Api}}";
    assert_eq!(with("AWS::Serverless-2016-10-31, Cfnkit", mark), ["transform-order Transform"]);
    assert_eq!(with("Cfnkit, AWS::Serverless-2016-10-31", mark), NONE);
    assert_eq!(with("AWS::Serverless-2016-10-31, Cfnkit", "{}"), NONE);
}

#[test]
fn a_deployments_mark_has_one_place() {
    assert_eq!(found_in(&functions("{DeploymentOf: Api}")), ["spelling Blue.Metadata.DeploymentOf"]);
    assert_eq!(found_in(&functions("{cfnkit: {DeploymentOf: Api}}")), ["spelling Blue.Metadata.cfnkit"]);
    assert_eq!(found_in(&functions("{DeploymentOf: the shop, cfnkit: a note}")), NONE);
}

#[test]
fn a_call_has_one_prefix() {
    let topic = |properties: &str| format!("Topic: {{Type: AWS::SNS::Topic, Properties: {{{properties}}}}}");
    for key in ["Kit:Lower", "kit::Lower", "KIT:::Lower"] {
        let (message, marked) = only(&[&topic(&format!("TopicName: {{{key}: A}}"))]);
        assert!(message.ends_with("Write Kit::Lower.") && marked == key, "{message}");
    }
    for data in
        ["Tags: {Kit:Size: large}", "A: {kit:size: large}", "A: {Kit:Size: large, B: c}", "A: {KitSize: 1}"]
    {
        assert_eq!(found(&[&topic(data)]), NONE, "{data}");
    }
}

//! What has to hold before the macro can run, and after.

use crate::{NONE, findings, found_in};

const SAM: &str = "Transform: [Cfnkit, AWS::LanguageExtensions, AWS::Serverless-2016-10-31]";

#[test]
fn the_language_needs_the_macro_and_one_finding_says_so() {
    let topic =
        |properties| format!("Resources: {{It: {{Type: AWS::SNS::Topic, Properties: {{{properties}}}}}}}");
    let marked = "Resources:
  Api: {Type: AWS::Serverless::Function, Properties: {Tags: {'cfnkit:deployments': enabled}}}
  Blue: {Type: AWS::Serverless::Function, Metadata: {Cfnkit: {DeploymentOf: Api}}, Properties: {CodeUri: src}}";
    for (template, place) in [
        (topic("TopicName: {Kit::Lower: A}, DisplayName: {Kit::Upper: a}"), "It.Properties.TopicName"),
        (format!("Variables: {{Name: a}}\n{}", topic("TopicName: !Ref Name")), "Variables"),
        (marked.into(), "Blue.Metadata.Cfnkit"),
    ] {
        let expected = [format!("missing-transform {place}")];
        assert_eq!(found_in(&template), expected);
        assert_eq!(found_in(&format!("Transform: AWS::Serverless-2016-10-31\n{template}")), expected);
        assert_eq!(found_in(&format!("{SAM}\n{template}")), NONE);
    }
    assert_eq!(found_in(&topic("Fn::Transform: {Name: Cfnkit}, TopicName: {Kit::Lower: A}")), NONE);
}

#[test]
fn an_alias_or_a_merge_key_is_a_finding_if_cloudformation_would_see_it() {
    let queues = |second| format!("Resources:\n  A: &queue {{Type: AWS::SQS::Queue}}\n  B: {second}\n");
    for (second, marked) in
        [("*queue", "*queue"), ("{<<: *queue}", "<<"), ("{<<: {Type: AWS::SQS::Queue}}", "<<")]
    {
        let source = format!("{SAM}\n{}", queues(second));
        assert_eq!(found_in(&source), ["yaml-alias "]);
        assert_eq!(&source[findings(&source)[0].diagnostic.span.range()], marked);

        assert_eq!(found_in(&queues(second)), NONE);
        let packaged = "  Api: {Type: AWS::Serverless::Function, Properties: {CodeUri: src}}";
        assert_eq!(found_in(&format!("{source}{packaged}")), NONE);
    }
}

#[test]
fn a_template_must_fit_cloudformations_limit_before_and_after_the_macro() {
    let padded = |head: &str, bytes: usize| {
        let template = format!("{head}\nResources: {{It: {{Type: AWS::SQS::Queue}}}}\n#");
        format!("{template}{}", "x".repeat(bytes - template.len()))
    };
    assert_eq!(found_in(&padded(SAM, 1_000_000)), NONE);
    assert_eq!(found_in(&padded(SAM, 1_000_001)), ["macro-size "]);
    assert_eq!(found_in(&padded("", 1_000_001)), NONE);

    let repeated = |times| {
        let (text, uses) = ("x".repeat(100_000), vec!["!Ref Text"; times].join(", "));
        format!(
            "{SAM}\nVariables: {{Text: {text}}}\nResources: {{It: {{Type: AWS::SQS::Queue, Metadata: {{Uses: [{uses}]}}}}}}"
        )
    };
    assert_eq!(found_in(&repeated(9)), NONE);
    assert_eq!(found_in(&repeated(10)), ["macro-size "]);
}

fn with_variables(rest: &str) -> Vec<String> {
    let variables = "{Python: python3.13, Folder: src, Arm: arm64, Names: [a, b], Url: 'https://b/t.yaml'}";
    found_in(&format!("{SAM}\nVariables: {variables}\n{rest}"))
}

fn function(metadata: &str, properties: &str) -> String {
    format!(
        "Resources: {{It: {{Type: AWS::Serverless::Function, Metadata: {{{metadata}}}, Properties: {{{properties}}}}}}}"
    )
}

#[test]
fn what_the_sam_cli_reads_first_cannot_have_a_variable_or_a_call() {
    let nested =
        "Resources: {It: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: !Ref Folder}}}";
    let each = "Resources: {Fn::ForEach::All: [N, !Ref Names, {'Q${N}': {Type: AWS::SQS::Queue}}]}";
    let global = format!("Globals: {{Function: {{Runtime: !Ref Python}}}}\n{}", function("", "CodeUri: src"));
    for (template, place) in [
        (function("", "CodeUri: src, Runtime: !Ref Python"), "It.Properties.Runtime"),
        (function("", "CodeUri: src, Runtime: {Kit::Lower: Python3.13}"), "It.Properties.Runtime"),
        (function("", "CodeUri: src, Architectures: [{Variable: Arm}]"), "It.Properties.Architectures"),
        (function("", "CodeUri: !Sub '${Folder}/api'"), "It.Properties.CodeUri"),
        (function("BuildMethod: !Ref Python", "CodeUri: src"), "It.Metadata.BuildMethod"),
        (global, "Globals.Function.Runtime"),
        (nested.into(), "It.Properties.TemplateURL"),
        (each.into(), "Fn::ForEach::All"),
    ] {
        assert_eq!(with_variables(&template), [format!("sam-reads-first {place}")]);
    }
    for template in [
        function("", "InlineCode: pass, Runtime: !Ref Python"),
        function("", "CodeUri: {Bucket: builds, Key: !Ref Folder}, Runtime: !Ref Python"),
        function("Note: !Ref Folder", "CodeUri: src, Handler: !Sub '${Folder}.handler'"),
        function("", "CodeUri: !Sub 's3://builds/${Folder}.zip'"),
        nested.replace("Folder", "Url"),
    ] {
        assert_eq!(with_variables(&template), NONE, "{template}");
    }
    assert_eq!(
        found_in(&format!("Transform: [Cfnkit, AWS::LanguageExtensions]\nVariables: {{Names: [a]}}\n{each}")),
        NONE
    );
}

//! A list variable as one item of another list, and a list parameter that is left blank.

use serde_json::Value;

use crate::{assert_refused, generated, plain, yaml};

const HEAD: &str = "
Parameters: {Blank: {Type: CommaDelimitedList, Default: ' '}}
Variables:
  Common: [{Key: Team, Value: pay}]
  Pair: [a, b]
  Split: !Split [',', 'a,b']
  Given: !Ref Blank
  Three: [!Ref Pair, c]
  Maybe: !If [IsProd, [a], []]
";

fn source(kind: &str, properties: &str) -> String {
    format!("{HEAD}Resources: {{R: {{Type: {kind}, Properties: {properties}}}}}")
}

fn properties(kind: &str, properties: &str) -> Value {
    plain(&source(kind, properties))["Resources"]["R"]["Properties"].take()
}

fn value(value: &str) -> Value {
    properties("AWS::SQS::Queue", &format!("{{P: {value}}}"))["P"].take()
}

#[test]
fn a_list_variable_among_items_gives_its_own_items() {
    for (written, expected) in [
        ("[!Ref Common, {Key: Role, Value: jobs}]", "[{Key: Team, Value: pay}, {Key: Role, Value: jobs}]"),
        ("[!Ref Three, !Ref Pair]", "[a, b, c, a, b]"),
        (
            "[{Action: !If [IsProd, !Ref Three, [x, !Ref Pair]]}]",
            "[{Action: !If [IsProd, [a, b, c], [x, a, b]]}]",
        ),
        ("!Join ['-', [x, !Ref Three]]", "!Join ['-', [x, a, b, c]]"),
        ("{Kit::Upper: !Select [1, [!Ref Pair, x]]}", "B"),
        ("!Select [2, !Ref Three]", "!Select [2, [a, b, c]]"),
        ("{Fn::Length: [!Ref Pair, 9]}", "{Fn::Length: [a, b, 9]}"),
        (
            "{Fn::ToJsonString: {S: [!Ref Common, {A: b}]}}",
            "{Fn::ToJsonString: {S: [{Key: Team, Value: pay}, {A: b}]}}",
        ),
        ("{Kit::Sort: [descending, [!Ref Pair, z]]}", "[z, b, a]"),
        ("[{Kit::Sort: [descending, !Ref Pair]}, z]", "[b, a, z]"),
    ] {
        assert_eq!(value(written), yaml(expected), "{written}");
    }
    let tags = "{Tags: [!Ref Common]}";
    assert_eq!(properties("Custom::Other", tags), yaml("{Tags: [{Key: Team, Value: pay}]}"));
    let template = plain(&format!(
        "{HEAD}Globals: {{Function: {{Layers: !Ref Three}}}}
Resources: {{R: {{Type: T, DependsOn: !Ref Three}}, Fn::ForEach::L: [N, !Ref Three, {{}}]}}"
    ));
    for path in ["/Globals/Function/Layers", "/Resources/R/DependsOn", "/Resources/Fn::ForEach::L/1"] {
        assert_eq!(template.pointer(path), Some(&yaml("[a, b, c]")), "{path}");
    }
}

#[test]
fn a_list_of_lists_stays_one_where_it_may_be_meant() {
    for written in ["[!Ref Pair, [c]]", "!Select [0, [!Ref Pair]]", "{Fn::ToJsonString: [!Ref Pair]}"] {
        assert_eq!(value(written), yaml(&written.replace("!Ref Pair", "[a, b]")));
    }
    for kind in ["AWS::CodeBuild::Project", "Custom::Other"] {
        assert_eq!(properties(kind, "{FilterGroups: [!Ref Pair]}"), yaml("{FilterGroups: [[a, b]]}"));
    }
    let api = properties("AWS::Serverless::HttpApi", "{DefinitionBody: [!Ref Pair]}");
    assert_eq!(api, yaml("{DefinitionBody: [[a, b]]}"));
}

#[test]
fn a_list_that_depends_on_a_condition_is_refused_as_one_item() {
    for (item, name) in [("!If [IsProd, !Ref Pair, !Ref AWS::NoValue]", "Pair"), ("!Ref Maybe", "Maybe")] {
        let expected = format!("Resources.R.Properties.P[1]: This Fn::If gives the list {name} as one item");
        assert_refused(&source("AWS::SQS::Queue", &format!("{{P: [x, {item}]}}")), &expected);
    }
}

#[test]
fn splicing_does_not_move_a_generated_resource() {
    let id = |first| {
        let template = plain(&source("AWS::SQS::Queue", &format!("{{P: [{first}, {{Kit::Uuid: {{}}}}]}}")));
        generated(&template)[0].0.clone()
    };
    assert_eq!(id("!Ref Three"), id("x"));
}

#[test]
fn a_blank_list_parameter_is_an_empty_list_to_a_function() {
    let calls = "[{Kit::Empty: !Ref Blank}, {Kit::Size: !Ref Blank}, {Kit::In: ['', !Ref Blank]}]";
    assert_eq!(value(calls), yaml("['true', '0', 'false']"));
    assert_eq!(value("{Kit::Sort: [ascending, !Ref Blank]}"), yaml("[]"));
    // CloudFormation's own functions see one blank item.
    assert_eq!(value("{Kit::Size: !Select [0, !Ref Blank]}"), "0");
    assert_refused(&source("T", "{P: {Kit::In: [!GetAtt R.Arn, ['']]}}"), "counts as empty. Use Kit::Empty");
}

#[test]
fn a_list_that_cloudformation_computes_is_refused_as_one_item() {
    for (written, name) in [("[!Ref Split, x]", "Split"), ("!Join [',', [!Ref Given, x]]", "Given")] {
        let source = source("AWS::SQS::Queue", &format!("{{P: {written}}}"));
        assert_refused(&source, &format!("CloudFormation computes the list {name}"));
    }
    assert_eq!(value("!Ref Split"), yaml("!Split [',', 'a,b']"));
}

#[test]
fn a_list_variable_is_refused_as_an_output() {
    assert_refused(
        &format!("{HEAD}Outputs: {{A: {{Value: !Ref Pair}}}}"),
        "Outputs.A.Value: Pair is not text",
    );
}

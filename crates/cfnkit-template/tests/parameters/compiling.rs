use cfnkit_template::{read, to_yaml};
use cfnkit_types::LANGUAGE;
use serde_json::{Value, json};

use crate::{EXAMPLE, around, compiled, inputs, json};

fn with(declaration: &str) -> Value {
    json(&compiled(&around(declaration)))
}

/// The macro's error, if it has one.
fn refusal(mut fragment: Value, values: Value) -> Option<String> {
    fragment.as_object_mut().unwrap().remove("Transform");
    let request = json!({"requestId": "1", "fragment": fragment, "templateParameterValues": values});
    let reply: Value = serde_json::from_str(&LANGUAGE.transform(&request.to_string())).unwrap();
    if reply["status"] == "success" {
        assert_eq!(reply["fragment"]["Parameters"], fragment["Parameters"]);
    }
    reply["errorMessage"].as_str().map(str::to_owned)
}

#[test]
fn what_has_a_native_form_needs_no_provider() {
    let cases = [
        ("{Type: Number, Min: 0.5, Max: 9}", json!({"Type": "Number", "MinValue": 0.5, "MaxValue": 9})),
        ("{Type: String, Required: true, Max: 9}", json!({"Type": "String", "MinLength": 1, "MaxLength": 9})),
        ("{Type: Number, Default: 1, Condition: Mapped}", json!({"Type": "Number", "Default": 1})),
        (
            "{Type: String, AllowedValues: [a], AllowEmpty: true}",
            json!({"Type": "String", "AllowedValues": ["a", ""], "Default": ""}),
        ),
        (
            "{Type: String, AllowedValues: [yes, 1], Default: yes, AllowEmpty: true}",
            json!({"Type": "String", "AllowedValues": [true, 1, ""], "Default": true}),
        ),
        (
            "{Type: String, Min: 3, AllowedPattern: 'a+|b', AllowEmpty: true}",
            json!({"Type": "String", "AllowedPattern": r"(?=(?:[\s\S]{3,})$)(?:a+|b)|^$", "Default": ""}),
        ),
        (
            "{Type: String, Widget: Checkbox, Default: yes}",
            json!({"Type": "String", "Default": "yes", "AllowedValues": ["yes", "no"]}),
        ),
    ];
    for (declaration, expected) in cases {
        let template = with(declaration);
        assert_eq!(template["Parameters"]["P"], expected);
        assert_eq!(template["Resources"], json!({"Queue": {"Type": "AWS::SQS::Queue"}}));
        assert!(template.get("Transform").is_none() && template.get("Rules").is_none(), "{template}");
    }
}

#[test]
fn a_rule_spells_its_condition_out() {
    let template = with("{Type: List<AWS::EC2::Subnet::Id>, Condition: Simple}");
    let not = |test: Value| json!({"Fn::Not": [test]});
    let assertion = not(json!({"Fn::EachMemberEquals": [{"Ref": "P"}, ""]}));
    let rule = json!({
        "RuleCondition": not(not(json!({"Fn::Equals": [{"Ref": "Mode"}, "busy"]}))),
        "Assertions": [{"Assert": assertion, "AssertDescription": "P needs a value."}],
    });
    assert_eq!(template["Rules"]["CfnkitP"], rule);
    assert_eq!(template["Parameters"]["P"]["Type"], "CommaDelimitedList");
    assert!(template.get("Transform").is_none());
}

#[test]
fn a_list_that_may_be_blank_gets_a_rule_against_a_blank_among_its_items() {
    let blank = |function: &str| json!({function: [{"Ref": "P"}, ""]});
    let all_or_none =
        json!({"Fn::Or": [blank("Fn::EachMemberEquals"), {"Fn::Not": [blank("Fn::Contains")]}]});
    for declaration in [
        "{Type: List<AWS::EC2::Subnet::Id>, AllowEmpty: true}",
        "{Type: CommaDelimitedList, AllowedValues: [a, b], Condition: Simple}",
    ] {
        let rule = &with(declaration)["Rules"]["CfnkitItemsOfP"];
        assert_eq!((&rule["Assertions"][0]["Assert"], rule.get("RuleCondition")), (&all_or_none, None));
    }
    let any_item = with("{Type: CommaDelimitedList, AllowedPattern: 'a*', AllowEmpty: true}");
    assert_eq!(any_item.get("Rules"), None);
}

#[test]
fn the_macro_and_a_preflight_get_what_is_left() {
    let cases = [
        ("{Type: CommaDelimitedList, Min: 2}", json!(["a", "b"]), json!(["a"]), "MinItems"),
        ("{Type: Number, Max: 5, AllowEmpty: true}", json!(""), json!(6), "MaxValue"),
        ("{Type: List<Number>, MinValue: 5, Required: true}", json!([5]), json!([5, 4]), "MinValue"),
        ("{Type: String, Required: true, Condition: Mapped}", json!("a"), json!(""), "Required"),
    ];
    for (declaration, good, bad, property) in cases {
        let template = with(declaration);
        assert_eq!(template["Transform"], "Cfnkit");
        assert_eq!(template["Resources"]["Queue"]["DependsOn"], json!(["CfnkitParameters"]));
        let checked = &template["Resources"]["CfnkitParameters"]["Properties"]["Parameters"][0];
        assert!(checked.get(property).is_some(), "{checked}");
        assert_eq!(refusal(template.clone(), json!({"Mode": "busy", "P": good})), None);
        let message = refusal(template, json!({"Mode": "busy", "P": bad})).expect(declaration);
        assert!(message.starts_with("Parameters.P: P "), "{message}");
    }
}

#[test]
fn the_macro_lets_a_parameter_that_does_not_apply_be_blank() {
    let template = with("{Type: CommaDelimitedList, Min: 2, Condition: Mapped}");
    assert_eq!(refusal(template, json!({"Mode": "lazy", "P": [""]})), None);
}

#[test]
fn a_secret_is_left_to_the_preflight() {
    let template = with("{Type: CommaDelimitedList, Min: 2, NoEcho: true}");
    assert!(template.get("Transform").is_none());
    assert_eq!(template["Resources"]["CfnkitParameters"]["Properties"]["Parameters"][0]["MinItems"], 2);
    assert_eq!(refusal(template, json!({"P": ["****"]})), None);
}

#[test]
fn the_macro_refuses_a_template_that_was_not_compiled() {
    let message = refusal(json(&read(EXAMPLE).unwrap()), json!({})).unwrap();
    assert!(message.contains("cfnkit expand --parameters-only"), "{message}");
}

#[test]
fn the_macro_goes_before_aws_transforms_and_the_language_is_left_for_it() {
    let rest = "Transform: [Mine, AWS::Serverless-2016-10-31]\nOutputs: {Name: {Value: {Kit::Lower: A}}}";
    let template = json(&compiled(&(around("{Type: CommaDelimitedList, Max: 2}") + rest)));
    assert_eq!(template["Transform"], json!(["Mine", "Cfnkit", "AWS::Serverless-2016-10-31"]));
    assert_eq!(template["Outputs"]["Name"]["Value"], json!({"Kit::Lower": "A"}));
}

#[test]
fn a_full_expansion_checks_the_values_given_and_keeps_the_preflight_for_others() {
    let errors = LANGUAGE.expand(read(EXAMPLE).unwrap(), &inputs(&[("Zones", "us-east-1a")])).unwrap_err();
    assert_eq!(errors[0].message, "Zones must have 2 to 3 items, and has 1.");

    let plain = json(&LANGUAGE.expand(read(EXAMPLE).unwrap(), &inputs(&[])).unwrap().template);
    assert!(plain.get("Transform").is_none());
    assert_eq!(plain["Resources"]["Nodes"]["DependsOn"], json!(["CfnkitParameters"]));
}

#[test]
fn a_compiled_or_plain_template_is_not_changed() {
    let sloppy = around("{Type: Number, MinValue: 2, MaxValue: 1, MinLength: x, Default: a, Colour: red}");
    for source in [to_yaml(&compiled(EXAMPLE)), sloppy.clone()] {
        assert_eq!(compiled(&source), read(&source).unwrap());
    }
    let expanded = LANGUAGE.expand(read(&sloppy).unwrap(), &inputs(&[("Mode", "busy")])).unwrap();
    assert_eq!(expanded.template, read(&sloppy).unwrap());
}

#[test]
fn the_preflight_checks_a_value_that_is_given_though_it_does_not_apply() {
    let value = |declaration| {
        with(declaration)["Resources"]["CfnkitParameters"]["Properties"]["Parameters"][0]["Value"].take()
    };
    assert_eq!(value("{Type: Number, Max: 5, NoEcho: true, Condition: Simple}"), json!({"Ref": "P"}));
    let unused_type = json!({"Fn::If": ["Simple", {"Ref": "P"}, ""]});
    assert_eq!(value("{Type: AWS::EC2::InstanceType, Condition: Simple}"), unused_type);
}

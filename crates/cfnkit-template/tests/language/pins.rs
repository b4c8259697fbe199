//! A parameter that a call was computed from cannot be given another value afterwards.

use cfnkit_template::evaluate::Evaluator;
use cfnkit_template::read;
use cfnkit_types::LANGUAGE;
use serde_json::{Value, json};

use crate::{inputs, plain, try_expand, yaml};

const HEAD: &str = "
Parameters:
  Env: {Type: String, Default: dev}
  Zones: {Type: CommaDelimitedList, Default: 'b, a'}
  Secret: {Type: String, NoEcho: true, Default: Hunter2}
Conditions: {IsDev: !Equals [!Ref Env, dev]}
";

fn with_name(value: &str) -> String {
    format!("{HEAD}Resources: {{Queue: {{Type: T, Properties: {{Name: {value}}}}}}}")
}

fn members<'t>(template: &'t Value, section: &str) -> impl Iterator<Item = &'t Value> + use<'t> {
    template[section].as_object().into_iter().flat_map(|members| members.values())
}

/// The test of each assertion in the template.
fn asserted(template: &Value) -> Value {
    let assertions = members(template, "Rules").flat_map(|rule| rule["Assertions"].as_array().unwrap());
    assertions.map(|assertion| assertion["Assert"].clone()).collect()
}

/// The import that CloudFormation would fail on, were `template` launched with `value` for `name`.
fn failing_import(template: &Value, name: &str, value: &str) -> Option<Value> {
    let source = template.to_string();
    let evaluator = Evaluator::new(&read(&source).unwrap(), &inputs(&[(name, value)]));
    let exists = |output: &&Value| evaluator.condition(output["Condition"].as_str().unwrap()).unwrap();
    members(template, "Outputs").find(exists).map(|output| output["Value"]["Fn::ImportValue"].clone())
}

#[test]
fn a_rule_refuses_another_value_and_says_to_expand_again() {
    for call in
        ["{Kit::Lower: !Ref Env}", "{Kit::Upper: !If [IsDev, a, b]}", "!If [{Kit::Empty: !Ref Env}, a, b]"]
    {
        let template = plain(&with_name(call));
        assert_eq!(asserted(&template), yaml("[!Equals [!Ref Env, dev]]"), "{call}");
        let rules = template["Rules"].to_string();
        assert!(rules.contains("another value of Env. Expand the original template again"), "{rules}");
    }
}

#[test]
fn the_given_value_is_pinned_and_becomes_the_default() {
    let template =
        try_expand(&with_name("{Kit::Lower: !Ref Env}"), &[("Env", "Prod"), ("Zones", "c")]).unwrap();
    assert_eq!(asserted(&template), yaml("[!Equals [!Ref Env, Prod]]"));
    assert_eq!(["Env", "Zones"].map(|name| &template["Parameters"][name]["Default"]), ["Prod", "b, a"]);
}

#[test]
fn the_macro_pins_parameters_and_the_region_and_leaves_the_declarations_alone() {
    let fragment = yaml(
        "{Parameters: {Env: {Type: String, Default: dev}},
          Resources: {Queue: {Type: T, Properties: {Name: {Kit::Upper: !Sub '${Env}-${AWS::Region}'}}}}}",
    );
    let request = json!({"fragment": fragment, "region": "eu-west-1", "accountId": "123456789012",
                         "templateParameterValues": {"Env": "prod"}});
    let reply: Value = serde_json::from_str(&LANGUAGE.transform(&request.to_string())).unwrap();
    let expected = yaml("[!Equals [!Ref AWS::Region, eu-west-1], !Equals [!Ref Env, prod]]");
    assert_eq!(asserted(&reply["fragment"]), expected);
    assert_eq!(reply["fragment"]["Parameters"], fragment["Parameters"]);
}

#[test]
fn a_list_is_pinned_in_its_items_their_order_and_their_number() {
    let template = plain(&with_name("{Kit::Upper: !Select [0, !Ref Zones]}"));
    let has_each = "{Fn::Contains: [!Ref Zones, b]}, {Fn::Contains: [!Ref Zones, a]}";
    assert_eq!(
        asserted(&template),
        yaml(&format!("[!And [{{Fn::EachMemberIn: [!Ref Zones, [b, a]]}}, {has_each}]]"))
    );
    assert_eq!(failing_import(&template, "Zones", "b ,a"), None);
    for other in ["a,b", "b", "b,a,a", ""] {
        let export = failing_import(&template, "Zones", other).unwrap();
        assert_eq!(export, "cfnkit:Zones-has-changed:expand-the-original-template-again");
    }
}

#[test]
fn a_pseudo_parameter_that_no_rule_can_read_is_pinned_by_an_output() {
    let template =
        try_expand(&with_name("{Kit::Lower: !Ref AWS::StackName}"), &[("AWS::StackName", "Shop")]).unwrap();
    assert_eq!(template.get("Rules"), None);
    let tests: Vec<_> = members(&template, "Conditions").collect();
    assert_eq!(tests[1..], [&yaml("!Not [!Equals [!Ref AWS::StackName, Shop]]")]);
    assert_eq!(
        ["Shop", "Blog"].map(|name| failing_import(&template, "AWS::StackName", name).is_some()),
        [false, true]
    );
}

#[test]
fn a_parameter_that_the_result_still_follows_is_not_pinned() {
    let unused = format!("Variables: {{Unused: {{Kit::Lower: !Ref Env}}}}{}", with_name("!Ref Env"));
    let calls = ["{Kit::In: [!Ref Env, [a]]}", "{Kit::Lower: !Sub '${Env}${Secret}'}"].map(with_name);
    for source in calls.iter().chain([&unused]) {
        let template = try_expand(source, &[("Secret", "Swordfish")]).unwrap();
        assert_eq!((template.get("Rules"), template.get("Outputs")), (None, None), "{source}");
        assert!(!template.to_string().contains("Swordfish"));
    }
}

#[test]
fn the_authors_rules_stay_and_a_second_expansion_changes_nothing() {
    let own = "Rules: {Own: {Assertions: [{Assert: !Equals [a, a]}]}}";
    let template = plain(&format!("{own}{}", with_name("{Kit::Size: !Ref Env}")));
    assert_eq!(asserted(&template), yaml("[!Equals [a, a], !Equals [!Ref Env, dev]]"));
    assert_eq!(plain(&template.to_string()), template);
}

#[test]
fn a_mistyped_no_echo_never_lets_the_value_into_the_template() {
    let expand = |field| {
        let source = with_name("{Kit::Trim: !Ref Secret}").replace("NoEcho: true", field);
        try_expand(&source, &[("Secret", "Swordfish")])
    };
    for field in ["NoEcho:true", "Noecho: true", "noEcho: true", "No_Echo: true"] {
        let errors = expand(field).unwrap_err();
        assert!(errors.contains("Did you mean NoEcho?"), "{errors}");
    }
    let shows = |field| expand(field).unwrap().to_string().contains("Swordfish");
    assert_eq!(["NoEcho: 1", "NoEcho: false"].map(shows), [false, true]);
}

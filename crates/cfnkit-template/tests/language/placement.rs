//! What CloudFormation would refuse, were a call's result left where it was written.

use cfnkit_template::read;
use cfnkit_types::LANGUAGE;
use serde_json::json;

use crate::{assert_refused, generated, plain, try_expand};

const PARAMETER: &str = "Parameters: {P: {Type: String}}";

fn with_property(value: &str) -> String {
    format!("{PARAMETER}\nResources: {{Q: {{Type: T, Properties: {{Name: {value}}}}}}}")
}

#[test]
fn what_is_needed_before_any_resource_cannot_read_one() {
    let each = "{Fn::ForEach::L: [I, {Kit::Sort: [ascending, !Split [',', !Ref P]]}, {'Q${I}': {Type: T}}]}";
    for (source, place) in [
        (with_property("{Fn::ImportValue: {Kit::Lower: !Ref P}}"), "in an import's name"),
        (with_property("!FindInMap [M, {Kit::Lower: !Ref P}, k]"), "as a key of Fn::FindInMap"),
        (with_property(each), "in the collection of an Fn::ForEach"),
        (format!("{PARAMETER}\nResources: {each}"), "in the collection of an Fn::ForEach"),
    ] {
        assert_refused(&source, &format!("cannot be used {place}: P has no value yet"));
        assert!(generated(&try_expand(&source, &[("P", "A")]).unwrap()).is_empty());
        assert!(LANGUAGE.expand_without_values(read(&source).unwrap()).is_ok());
    }
}

#[test]
fn the_macro_does_not_advise_a_flag() {
    let name = json!({"Fn::ImportValue": {"Kit::Lower": {"Ref": "AWS::StackName"}}});
    let fragment = json!({"Resources": {"Q": {"Type": "T", "Properties": {"Name": name}}}});
    let reply = LANGUAGE.transform(&json!({"requestId": "1", "fragment": fragment}).to_string());
    assert!(reply.contains("does not give AWS::StackName to a macro"), "{reply}");
}

#[test]
fn a_test_that_needs_a_name_is_refused() {
    assert_refused(
        &with_property("!If [!Not [{Kit::Empty: ''}], a, b]"),
        "Fn::Not cannot stand in an Fn::If",
    );
    assert_refused("Resources: {Q: {Type: T, Condition: {Kit::Empty: ''}}}", "takes the name of a condition");
    for source in [with_property("!If [Flag, a, b]"), "Resources: {Q: {Type: T, Condition: Flag}}".into()] {
        let source = format!("Variables: {{Flag: true}}\n{source}");
        assert_refused(&source, "Flag is a variable, not a condition");
        let named = plain(&format!("Conditions: {{Flag: !Ref Flag}}\n{source}"));
        assert_eq!(named["Conditions"]["Flag"], json!({"Fn::Equals": ["true", "true"]}));
    }
}

#[test]
fn a_variable_may_fail_on_a_parameter_only_where_it_is_not_needed() {
    let expand = |value: &str, condition: &str| {
        let head = "Variables: {Slug: {Kit::Replace: {Value: a, Old: !Ref P, New: b}}}";
        let source = format!("{head}\nConditions: {{Has: {condition}}}\n{}", with_property(value));
        try_expand(&source, &[("P", "")])
    };
    let has = "!Not [!Equals [!Ref P, '']]";
    for value in ["!Ref Slug", "{Kit::Upper: !Ref Slug}"] {
        let template = expand(&format!("!If [Has, {value}, none]"), has).unwrap();
        let resources = generated(&template);
        assert!(!resources.is_empty() && resources.iter().all(|(_, it)| it["Condition"] == "Has"));
        for needed in [value.to_owned(), format!("!If [Has, none, {value}]")] {
            let errors = expand(&needed, has).unwrap_err();
            assert!(errors.starts_with("Variables.Slug.Kit::Replace: Old"), "{errors}");
        }
    }
    assert!(expand("a", "!Equals [!Ref Slug, a]").unwrap_err().contains(": Old"));
}

#[test]
fn whether_a_result_is_needed_does_not_depend_on_the_order_of_the_sections() {
    let call = "{Kit::Replace: {Value: a, Old: !Ref P, New: b}}";
    let resources = format!("Resources: {{Q: {{Type: T, Condition: C, Properties: {{Name: {call}}}}}}}");
    for (test, is_needed) in
        [("!Not [{Kit::Empty: !Ref P}]", false), ("!Equals [{Kit::Trim: !Ref P}, '']", true)]
    {
        let conditions = format!("Conditions: {{C: {test}}}");
        for [first, second] in [[&conditions, &resources], [&resources, &conditions]] {
            let source = format!("{PARAMETER}\n{first}\n{second}");
            assert_eq!(try_expand(&source, &[("P", "")]).is_err(), is_needed, "{source}");
        }
    }
}

use cfnkit_template::evaluate::Unknown;
use cfnkit_template::{read, to_yaml};
use cfnkit_types::LANGUAGE;

use crate::{EXAMPLE, around, compiled, inputs};

#[test]
fn an_answer_gets_one_verdict_before_and_after_compiling() {
    let zones = "{Type: List<AWS::EC2::AvailabilityZone::Name>, Min: 2, Max: 3}";
    let cases = [
        (zones, "us-east-1a, us-west-2-lax-1a", "us-east-1a", "P must have 2 to 3 items, and has 1."),
        (zones, "us-east-1a,us-east-1b", "us-east-1a,us-east-1a", "2 to 3 different items"),
        (zones, "us-east-1a,us-east-1b", "us-east-1a,,us-east-1b", "has an item that must be a zone name"),
        ("{Type: CommaDelimitedList, Max: 1}", "", "a,a", "at most 1 item,"),
        ("{Type: CommaDelimitedList, Required: true}", "a", ",", "P needs a value."),
        ("{Type: String, Min: 2, Max: 2}", "éé", "é", "exactly 2 characters long"),
        ("{Type: String, Min: 3, AllowEmpty: true}", "", "ab", "at least 3 characters"),
        ("{Type: String, AllowEmpty: false}", "a", "", "needs a value"),
        ("{Type: Number, Min: -1.5, AllowEmpty: true}", "", "-2", "must be at least -1.5"),
        ("{Type: Number}", "1e3", "NaN", "must be a number"),
        ("{Type: List<Number>, MaxValue: 9, Min: 1}", "1, 9", "1,10", "an item that must be at most 9"),
        ("{Type: AWS::EC2::Subnet::Id, AllowEmpty: true}", "", "vpc-1", "must be a subnet id"),
        ("{Type: AWS::EC2::InstanceType}", "m7i.metal-24xl", "large", "must be an instance type"),
        ("{Type: String, Widget: Checkbox, Default: yes}", "no", "true", "one of yes, no"),
        ("{Type: String, Widget: Checkbox, Required: true}", "yes", "no", "must be yes"),
        (
            "{Type: String, AllowedPattern: 'a|b', ConstraintDescription: Pick.}",
            "b",
            "ab",
            "match a|b. Pick.",
        ),
        ("{Type: String, Widget: TextArea}", "a\nb", &"é".repeat(2049), "at most 4096 bytes"),
    ];
    for (declaration, good, bad, expected) in cases {
        let source = around(declaration);
        for template in [read(&source).unwrap(), read(&to_yaml(&compiled(&source))).unwrap()] {
            let parameters = LANGUAGE.parameters(&template).unwrap();
            let parameter = parameters.get("P").unwrap();
            assert_eq!(parameter.check(good), Ok(()), "{declaration}");
            let message = parameter.check(bad).expect_err(declaration);
            assert!(message.starts_with("P ") && message.contains(expected), "{message}");
        }
    }
}

#[test]
fn a_message_gives_nothing_of_a_secret_away() {
    for (constraint, expected) in [
        ("AllowedValues: [hunter3]", "P has an item that must be one of its AllowedValues."),
        ("Min: 2", "P must have at least 2 items."),
    ] {
        let source = around(&format!("{{Type: CommaDelimitedList, NoEcho: true, {constraint}}}"));
        let parameters = LANGUAGE.parameters(&read(&source).unwrap()).unwrap();
        assert_eq!(parameters.get("P").unwrap().check("hunter2").unwrap_err(), expected);
    }
}

#[test]
fn a_pattern_that_only_cloudformation_can_run_is_named_and_refuses_nothing() {
    let source = around(r"{Type: String, AllowedPattern: '(?=.*\d).+'}");
    let parameters = LANGUAGE.parameters(&read(&source).unwrap()).unwrap();
    let parameter = parameters.get("P").unwrap();
    assert_eq!((parameter.check("a"), parameter.unchecked_pattern()), (Ok(()), Some(r"(?=.*\d).+")));
}

#[test]
fn a_pattern_that_java_reads_in_its_own_way_refuses_nothing() {
    for (pattern, value) in [(r"\<\w+\>", "<b>"), ("[[:alpha:]]+", ":"), (r"a\vb", "a\nb"), (r"(?U)\w", "é")]
    {
        let source = around(&format!("{{Type: String, AllowedPattern: '{pattern}'}}"));
        let parameters = LANGUAGE.parameters(&read(&source).unwrap()).unwrap();
        assert_eq!(parameters.get("P").unwrap().check(value), Ok(()), "{pattern}");
    }
}

#[test]
fn groups_labels_sections_and_defaults_survive_compiling() {
    let outline = |source: &str| {
        let parameters = LANGUAGE.parameters(&read(source).unwrap()).unwrap();
        let groups = parameters.groups().iter().flat_map(|group| {
            group.parameters.iter().map(|it| {
                let (advanced, fallback) = (group.is_advanced(), it.fallback());
                format!(
                    "{:?} {advanced} {} {:?} {fallback:?} {:?}",
                    group.label, it.name, it.label, it.widget
                )
            })
        });
        groups.collect::<Vec<_>>()
    };
    let written = outline(EXAMPLE);
    assert_eq!(written[1], r#"Some("Network") false Zones Some("Availability zones") None None"#);
    assert_eq!(written[8], r#"Some("Nodes and alerts") true Port None Some("7000") None"#);
    assert_eq!(outline(&to_yaml(&compiled(EXAMPLE))), written);
}

#[test]
fn a_condition_may_use_variables_functions_and_secrets() {
    let source = "
Parameters:
  Key: {Type: String, Required: true, Condition: Live}
  Stage: {Type: String, NoEcho: true}
Variables: {Plain: {Kit::Lower: !Ref Stage}}
Conditions: {Live: {Kit::In: [!Ref Plain, [prod, live]]}}";
    let parameters = LANGUAGE.parameters(&read(source).unwrap()).unwrap();
    let key = parameters.get("Key").unwrap();
    let (live, test) = (inputs(&[("Stage", "PROD")]), inputs(&[("Stage", "Test")]));
    assert_eq!(parameters.deciders(key), ["Stage"]);
    assert_eq!(parameters.applies(key, &inputs(&[])), Err(Unknown::Missing("Stage".into())));
    assert_eq!((parameters.applies(key, &live), parameters.applies(key, &test)), (Ok(true), Ok(false)));
    assert_eq!(parameters.check(key, "", &live).unwrap_err(), "Key needs a value.");
    assert_eq!(parameters.check(key, "", &test), Ok(()));
}

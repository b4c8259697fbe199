//! The values that a template is expanded with.

use cfnkit_template::read;
use cfnkit_types::LANGUAGE;

use crate::{around, inputs};

fn refusals(source: &str, values: &[(&str, &str)]) -> Vec<String> {
    let errors = LANGUAGE.expand(read(source).unwrap(), &inputs(values)).err().unwrap_or_default();
    errors.into_iter().map(|error| error.message).collect()
}

#[test]
fn a_value_is_held_to_native_constraints() {
    for (declaration, good, bad, message) in [
        ("{Type: String, AllowedValues: [dev, prod]}", "prod", "staging", "P must be one of dev, prod."),
        ("{Type: String, AllowedPattern: '[a-z]*'}", "", "A", "P must match [a-z]*."),
        ("{Type: String, MaxLength: 2}", "ab", "abc", "P must be at most 2 characters long."),
        ("{Type: Number, MinValue: 1}", "1.5", "0", "P must be at least 1."),
        ("{Type: List<Number>}", "1, 2", "1,b", "P has an item that must be a number."),
        ("{Type: String, NoEcho: true, AllowedValues: [a]}", "a", "b", "P must be one of its AllowedValues."),
    ] {
        assert_eq!(refusals(&around(declaration), &[("P", good)]), [""; 0], "{declaration}");
        assert_eq!(refusals(&around(declaration), &[("P", bad)]), [message]);
    }
}

#[test]
fn a_blank_that_an_extension_allows_still_decides_a_condition() {
    let source = "
Parameters:
  Tier: {Type: String, AllowedValues: [paid], AllowEmpty: true}
  Reason: {Type: String, Required: true, Condition: IsFree}
Conditions: {IsFree: !Equals [!Ref Tier, '']}";
    assert_eq!(refusals(source, &[("Tier", ""), ("Reason", "")]), ["Reason needs a value."]);
}

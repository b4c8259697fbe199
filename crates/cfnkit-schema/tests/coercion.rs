//! What a shape accepts, and what it says about the rest.

use std::collections::{BTreeMap, HashSet};

use cfnkit_schema::Shape;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Place {
    #[schemars(length(min = 1), regex(pattern = "^[a-z]*$"))]
    folder: String,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
enum Mode {
    /// Documented variants become alternatives, not one list.
    Active,
    /// The other.
    PassThrough,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
enum TextOrList {
    Text(String),
    List(Vec<String>),
}

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Settings {
    #[serde(flatten)]
    place: Place,
    enabled: Option<bool>,
    #[schemars(range(min = 128, max = 1024))]
    memory: Option<u32>,
    variables: Option<BTreeMap<String, String>>,
    mode: Option<Mode>,
    value: Option<TextOrList>,
    address: Option<std::net::Ipv4Addr>,
    children: Option<Vec<Settings>>,
}

fn parse(value: Value) -> Result<Settings, String> {
    Shape::of::<Settings>().parse(&value).map_err(|problems| problems.to_string())
}

#[test]
fn strings_become_the_type_of_their_field_and_text_stays_text() {
    let settings = parse(json!({
        "Folder": "a", "Enabled": "False", "Memory": "128", "Variables": {"A": "true", "B": "007"},
    }));
    let variables = [("A", "true"), ("B", "007")].map(|(name, value)| (name.to_owned(), value.to_owned()));
    let expected = Settings {
        place: Place { folder: "a".into() },
        enabled: Some(false),
        memory: Some(128),
        variables: Some(variables.into()),
        ..Settings::default()
    };
    assert_eq!(settings, Ok(expected));
}

#[test]
fn native_json_means_the_same_as_strings() {
    let native = json!({"Folder": "a", "Enabled": true, "Memory": 256.0, "Value": [1, true], "Mode": null});
    let strings = json!({"Folder": "a", "Enabled": "true", "Memory": "256", "Value": ["1", "true"]});
    assert_eq!(parse(native).unwrap(), parse(strings).unwrap());
}

#[test]
fn every_problem_is_reported_with_its_path() {
    let problems = parse(json!({"Memory": "lots", "Children": [{"Folder": "a", "Enabld": "true"}]}));
    assert_eq!(
        problems.unwrap_err(),
        "Memory must be a whole number, not this text. \
         Children[0].Enabld is not a known property; did you mean Enabled? Folder is required."
    );
}

#[test]
fn each_constraint_says_what_would_fit() {
    let cases = [
        ("Memory", json!("64"), "Memory must be at least 128."),
        ("Memory", json!("2048"), "Memory must be at most 1024."),
        ("Memory", json!("128.5"), "Memory must be a whole number, not this text."),
        ("Memory", json!("NaN"), "Memory must be a whole number, not this text."),
        ("Enabled", json!("yes"), "Enabled must be true or false, not this text."),
        ("Folder", json!(""), "Folder must have at least 1 character."),
        ("Folder", json!("A"), "Folder must match the pattern ^[a-z]*$."),
        ("Mode", json!("active"), "Mode is not a known value; did you mean Active?"),
        ("Mode", json!("off"), "Mode must be one of Active, PassThrough."),
        ("Value", json!([["x"]]), "Value[0] must be text, not a list."),
        ("Value", json!({}), "Value must be text or a list, not a map."),
    ];
    for (name, value, expected) in cases {
        let mut properties = json!({"Folder": "a"});
        properties[name] = value;
        assert_eq!(parse(properties).unwrap_err(), expected);
    }
}

#[test]
fn no_problem_quotes_a_value() {
    for name in ["Folder", "Enabled", "Memory", "Variables", "Mode", "Address", "Children", "Unknown"] {
        let mut properties = json!({"Folder": "a"});
        properties[name] = json!("HUNTER2");
        let problems = parse(properties).unwrap_err();
        assert!(problems.starts_with(name) && !problems.contains("HUNTER2"), "{problems}");
    }
}

#[test]
fn a_part_is_read_whatever_the_rest_holds() {
    let place = Shape::of::<Place>().parse_part(&json!({"Folder": "a", "Memory": [], "Nonsense": 1}));
    assert_eq!(place, Ok(Place { folder: "a".into() }));
}

#[test]
fn a_number_that_its_type_cannot_hold_is_refused_with_the_limit() {
    fn problem<T: DeserializeOwned + JsonSchema + std::fmt::Debug>(text: &str) -> String {
        Shape::of::<Vec<T>>().parse::<Vec<T>>(&json!([text])).unwrap_err().to_string()
    }
    assert_eq!(problem::<i32>("3000000000"), "[0] must be at most 2147483647.");
    assert_eq!(problem::<u32>("5000000000"), "[0] must be at most 4294967295.");
    assert!(problem::<f32>("1e60").starts_with("[0] must be at most 3.4"));
}

#[test]
fn a_map_may_have_numbers_or_variants_for_keys() {
    #[derive(Debug, Deserialize, JsonSchema)]
    #[serde(rename_all = "PascalCase")]
    struct Rules {
        #[serde(default)]
        ports: BTreeMap<u16, bool>,
        #[serde(default)]
        modes: BTreeMap<Mode, u32>,
    }
    let parse = |value| Shape::of::<Rules>().parse::<Rules>(&value).map_err(|problems| problems.to_string());
    let rules = parse(json!({"Ports": {"80": "true"}, "Modes": {"Active": "1"}})).unwrap();
    assert_eq!((rules.ports, rules.modes), ([(80, true)].into(), [(Mode::Active, 1)].into()));
    assert!(
        parse(json!({"Ports": {"web": true}}))
            .unwrap_err()
            .starts_with("Ports.web has a name that must match")
    );
    assert_eq!(
        parse(json!({"Modes": {"Idle": 1}})).unwrap_err(),
        "Modes has a key that this type does not accept."
    );
}

#[test]
fn sets_are_put_in_order_wherever_they_are_and_lists_are_not() {
    type Nested = (Vec<String>, Option<BTreeMap<String, HashSet<String>>>);
    let mut value = json!([["b", "a"], {"zones": ["b", "c", "a"]}]);
    Shape::of::<Nested>().sort_sets(&mut value);
    assert_eq!(value, json!([["b", "a"], {"zones": ["a", "b", "c"]}]));
}

#[test]
fn a_blank_list_parameter_is_read_as_an_empty_list() {
    let settings = parse(json!({"Folder": "a", "Value": [""], "Children": [""]})).unwrap();
    assert_eq!((settings.value, settings.children), (Some(TextOrList::List(vec![])), Some(vec![])));
    assert_eq!(Shape::of::<Vec<String>>().parse::<Vec<String>>(&json!(["", ""])).unwrap(), ["", ""]);
    assert_eq!(Shape::of::<(String,)>().parse::<(String,)>(&json!([""])).unwrap().0, "");
}

#[test]
fn a_blank_item_that_records_may_hold_is_stored_as_it_was_sent() {
    let (shape, sent) = (Shape::of::<Settings>(), json!({"Folder": "a", "Value": [""], "Children": [""]}));
    assert_eq!(shape.coerce(&sent).unwrap(), json!({"Folder": "a", "Value": [""], "Children": []}));
    assert_eq!(
        shape.parse_part::<Settings>(&sent).unwrap().value,
        Some(TextOrList::List(vec![String::new()]))
    );
}

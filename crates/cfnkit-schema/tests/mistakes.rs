//! Rules in a type of properties are enforced, or reported to its author.
#![expect(dead_code, reason = "these types are only parsed")]

use cfnkit_schema::Shape;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

fn mistakes<T: JsonSchema + DeserializeOwned>() -> String {
    Shape::of::<T>().mistakes::<T>().join(" ")
}

#[derive(Deserialize, JsonSchema)]
struct Login {
    user: String,
    port: u16,
}

#[test]
fn unique_items_and_multiples_are_enforced() {
    #[derive(Debug, Deserialize, JsonSchema)]
    struct Disk {
        #[schemars(extend("uniqueItems" = true))]
        ports: Vec<u16>,
        #[schemars(extend("multipleOf" = 0.1))]
        size: f64,
    }
    let parse = |value| Shape::of::<Disk>().parse::<Disk>(&value);
    assert_eq!(parse(json!({"ports": ["80", "443"], "size": "0.3"})).unwrap().ports, [80, 443]);
    assert_eq!(
        parse(json!({"ports": ["80", 443, 80], "size": "0.35"})).unwrap_err().to_string(),
        "ports must have no item twice, but items 0 and 2 are equal. size must be a multiple of 0.1."
    );
}

#[test]
fn a_rule_that_is_not_enforced_is_a_mistake() {
    #[derive(Deserialize, JsonSchema)]
    struct Alarm {
        #[schemars(extend("exclusiveMinimum" = 0))]
        threshold: f64,
    }
    assert!(mistakes::<Alarm>().starts_with("threshold has the rule exclusiveMinimum"));
}

#[test]
fn a_flattened_option_is_a_mistake_at_any_depth() {
    #[derive(Deserialize, JsonSchema)]
    struct Server {
        host: String,
        note: Option<String>,
        #[serde(flatten)]
        login: Option<Login>,
    }
    #[derive(Deserialize, JsonSchema)]
    struct Site {
        server: Option<Server>,
    }
    assert!(mistakes::<Server>().starts_with("user, port would be dropped"));
    assert!(mistakes::<Site>().starts_with("server.user, server.port would be dropped"));
}

#[test]
fn whatever_cannot_be_dropped_or_ignored_is_no_mistake() {
    #[derive(Deserialize, JsonSchema)]
    struct Tuning {
        threads: Option<u32>,
        mode: Option<String>,
    }
    #[derive(Deserialize, JsonSchema)]
    struct Server {
        #[serde(flatten)]
        admin: Login,
        guest: Option<Login>,
        #[serde(default)]
        is_public: bool,
        extra: Option<serde_json::Value>,
        #[serde(flatten)]
        tuning: Option<Tuning>,
        offset: std::num::NonZeroI32,
    }
    assert_eq!(mistakes::<Server>(), "");
}

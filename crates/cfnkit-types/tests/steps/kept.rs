//! A reply that is cut down to the parts that an expression reads gives that expression the same value.

use cfnkit_api::Models;
use cfnkit_schema::Shape;
use cfnkit_types::api::task::Properties;
use cfnkit_types::expression::{Data, Expression};
use cfnkit_types::steps::{Kept, Program};
use fastrand::Rng;
use serde_json::{Value, json};

/// EC2's reply has a shape, and a function's result, which is given the same contents, has none.
const STEPS: [(&str, &str); 2] = [("ec2:DescribeVpcs", "it"), ("lambda:Invoke", "it.Payload")];
const NAMES: [&str; 7] =
    ["Vpcs", "Tags", "Key", "VpcId", "IsDefault", "BlockPublicAccessStates", "InternetGatewayBlockMode"];

fn vpcs() -> Value {
    json!({"Vpcs": [
        {"VpcId": "b", "IsDefault": false, "Tags": [{"Key": "x", "Value": "1"}, {"Key": "", "Value": "2"}], "OwnerId": "7"},
        {"VpcId": "a", "IsDefault": true, "Tags": [], "BlockPublicAccessStates": {"InternetGatewayBlockMode": "off"}},
        {"VpcId": "c", "Tags": [{"Value": "3"}], "BlockPublicAccessStates": {}},
        {},
    ]})
}

/// The program that selects `expression`, with what it keeps of the reply, unless the expression is refused.
fn keep(call: &str, expression: &str) -> Option<(Program, Kept, Data)> {
    let is_function = call == "lambda:Invoke";
    let parameters = if is_function { json!({"FunctionName": "f"}) } else { json!({}) };
    let properties = json!({"Steps": [{"Name": "it", "Call": call, "Parameters": parameters}], "Select": {"A": expression}});
    let properties: Properties = Shape::of::<Properties>().parse(&properties).unwrap();
    let program = properties.compile(Some(Models::installed().unwrap())).ok()?;
    let (reply, mut kept) =
        (if is_function { json!({"Payload": vpcs()}) } else { vpcs() }, program.nothing_kept());
    program.keep(&program.steps[0], reply.clone(), &mut kept);
    Some((program, kept, Data::new(&json!({"it": reply}))))
}

/// Something to put after a `|`.
fn stage(rng: &mut Rng, depth: u8) -> String {
    let name = NAMES[rng.usize(1..NAMES.len())];
    if depth == 0 {
        return rng.choice([name, name, name, "@", "[0]", "[-1]", "'a'"]).unwrap().to_owned();
    }
    let (a, b) = (stage(rng, depth - 1), stage(rng, depth - 1));
    match rng.u8(..22) {
        0..=2 => format!("[*].{name} | {a}"),
        3 => format!("[].{name}[] | {a}"),
        4 | 5 => format!("[?{a}]"),
        6 => format!("[?{a} == {b}]"),
        7 => format!("[*].[{a}, {b}]"),
        8 => format!("[*].{{Key: {a}, Tags: {b}}}"),
        9 => format!("({a} || {b})"),
        10 => format!("({a} && !{b})"),
        11 => format!("map(&{a}, @)"),
        12 => format!(
            "{}({a})",
            rng.choice(["length", "keys", "values", "type", "reverse", "one", "to_string"]).unwrap()
        ),
        13 => format!("{}([?VpcId], &VpcId)", rng.choice(["sort_by", "max_by", "min_by"]).unwrap()),
        14 => format!("not_null({a}, {b})"),
        15 => rng.choice(["*", "[]", "[1:]", "[::-1]", "[*].*", "length(@)"]).unwrap().to_owned(),
        16..=18 => format!("[{}] | {a}", rng.u8(..4)),
        _ => a,
    }
}

#[test]
fn random_expressions_find_the_same_in_what_is_kept() {
    let mut rng = Rng::with_seed(1);
    for (call, root) in STEPS {
        let (mut found, mut smaller) = (0, 0);
        for _ in 0..3000 {
            let stages = Vec::from_iter((0..rng.u8(1..4)).map(|_| stage(&mut rng, 2)));
            let expression = format!("{root}.Vpcs | {}", stages.join(" | "));
            let Some((program, kept, whole)) = keep(call, &expression) else { continue };
            let expected = Expression::new(&expression).unwrap().find(&whole).ok();
            let attributes = program.select(&Data::new(&json!(kept.replies))).ok();
            assert_eq!(attributes.map(|mut it| it.0.remove("A").unwrap().0), expected, "{expression}");
            found += usize::from(expected.is_some());
            smaller += usize::from(
                expected.is_some() && !json!(kept.replies).to_string().contains(r#""OwnerId":"7""#),
            );
        }
        assert!(found > 300 && smaller > 150, "{call}: {found} found, {smaller} with less kept");
    }
}

#[test]
fn only_what_is_read_is_kept() {
    for (expression, expected) in [
        (
            "it.Vpcs[?IsDefault].VpcId",
            json!([{"VpcId": "b", "IsDefault": false}, {"VpcId": "a", "IsDefault": true}, {"VpcId": "c"}, {}]),
        ),
        ("length(it.Vpcs)", json!([null, null, null, null])),
        (
            "it.Vpcs[].Tags[].Key",
            json!([{"Tags": [{"Key": "x"}, {"Key": ""}]}, {"Tags": []}, {"Tags": [{}]}, {}]),
        ),
    ] {
        assert_eq!(
            keep(STEPS[0].0, expression).unwrap().1.replies["it"],
            json!({"Vpcs": expected}),
            "{expression}"
        );
    }
}

#[test]
fn alternatives_that_multiply_are_traced_at_once() {
    let expression = format!("it.Payload{}", "|a||b".repeat(45));
    assert!(keep(STEPS[1].0, &expression).is_some());
}

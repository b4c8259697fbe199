//! Each mistake is found before any call, with its path and its fix.

use cfnkit_schema::{Problems, Shape};
use cfnkit_types::api::{lookup, resource, task};
use cfnkit_types::{Definition, Facts};
use serde_json::{Value, json};

fn problems<D: Definition>(mut properties: Value) -> Vec<String> {
    properties["RoleArn"] = "arn:aws:iam::123456789012:role/cfnkit/steps".into();
    let mut problems = Problems::default();
    match Shape::of::<D>().parse::<D>(&properties) {
        Ok(parsed) => parsed.validate(&Facts::default(), &mut problems),
        Err(misfits) => problems = misfits,
    }
    problems.into_iter().map(|problem| problem.to_string()).collect()
}

/// Each case has one problem, which starts with the case's first phrase and has the others.
#[track_caller]
fn each_refused<D: Definition>(cases: impl IntoIterator<Item = (Value, &'static [&'static str])>) {
    for (properties, phrases) in cases {
        let found = problems::<D>(properties.clone());
        let [only] = &found[..] else { panic!("{properties} has the problems {found:#?}") };
        assert!(only.starts_with(phrases[0]) && phrases.iter().all(|it| only.contains(it)), "{only}");
    }
}

fn vpcs() -> Value {
    json!({"Name": "vpcs", "Call": "ec2:DescribeVpcs"})
}

fn secret() -> Value {
    json!({"Name": "got", "Call": "secretsmanager:GetSecretValue", "Parameters": {"SecretId": "db"}})
}

fn put(value: &str) -> Value {
    json!({"Name": "put", "Call": "ssm:PutParameter", "Parameters": {"Name": "a", "Value.$": value}})
}

fn after_vpcs(step: Value) -> Value {
    json!({"Steps": [vpcs(), step]})
}

#[test]
fn an_unknown_name_is_refused_with_the_nearest_one() {
    let subnets = |parameters| after_vpcs(json!({"Call": "ec2:DescribeSubnets", "Parameters": parameters}));
    let check = |expression| after_vpcs(json!({"Assert": expression}));
    each_refused::<task::Properties>([
        (after_vpcs(json!({"Call": "dynamdb:Scan"})), &["Steps[1].Call", "did you mean dynamodb?"][..]),
        (after_vpcs(json!({"Call": "ec2:DescribeVpc"})), &["Steps[1].Call", "DescribeVpcs"]),
        (after_vpcs(json!({"Waiter": "ec2:VpcAvailble"})), &["Steps[1].Waiter", "VpcAvailable"]),
        (after_vpcs(json!({"Call": "ec2:DescribeVpcs", "Untill": "a"})), &["Steps[1].Untill", "Until"]),
        (subnets(json!({"Filter": []})), &["Steps[1].Parameters.Filter", "did you mean Filters?"]),
        (
            subnets(json!({"Filters": [{"Valuez.$": "[vpcs]"}]})),
            &["Steps[1].Parameters.Filters[0].Valuez", "Values"],
        ),
        (subnets(json!({"MaxResults": "many"})), &["Steps[1].Parameters.MaxResults must be a whole number"]),
        (check("vpc.Vpcs"), &["Steps[1].Assert reads vpc,", "did you mean vpcs?"]),
        (
            check("vpcs.Vpcs[0].VpcID"),
            &["Steps[1].Assert reads VpcID, which vpcs.Vpcs[*] does not have", "VpcId"],
        ),
        (check("vpcs.Vpcs.VpcId"), &["Steps[1].Assert", "that is a list"]),
        (check("vpcs.Vpcs[0].State == available"), &["Steps[1].Assert", "write 'available'"]),
        (check("contains(vpcs)"), &["Steps[1].Assert calls contains wrongly"]),
        (check("vpcs.Vpcs[1::2147483647]"), &["Steps[1].Assert has a slice"]),
        (check("vpcs.Vpcs[?!Tags[0].Key]"), &["Steps[1].Assert has a !", "!(a.b)"]),
        (check("!vpcs.Vpcs"), &["Steps[1].Assert has a !"]),
        (check("size(vpcs.Vpcs)"), &["Steps[1].Assert calls size"]),
        (check("vpcs.Vpcs["), &["Steps[1].Assert is not JMESPath"]),
    ]);
}

#[test]
fn a_step_reads_only_what_has_run_before_it() {
    each_refused::<task::Properties>([
        (
            json!({"Steps": [{"Assert": "vpcs"}, vpcs()]}),
            &["Steps[0].Assert reads vpcs, whose step has not run"][..],
        ),
        (
            json!({"Steps": [{"Name": "a", "Call": "ec2:DescribeVpcs", "If": "a"}]}),
            &["Steps[0].If reads a, whose"],
        ),
        (after_vpcs(json!({"Assert": "item"})), &["Steps[1].Assert reads item", "ForEach"]),
        (after_vpcs(vpcs()), &["Steps[1].Name", "choose another"]),
        (json!({"Steps": [vpcs()], "Cancel": [vpcs()]}), &["Cancel[0].Name", "choose another"]),
    ]);
}

#[test]
fn keys_that_do_not_go_together_and_sizes_past_a_limit_are_refused() {
    let read = |key: &str, value: Value| after_vpcs(json!({"Call": "ec2:DescribeVpcs", key: value}));
    each_refused::<task::Properties>([
        (after_vpcs(json!({"If": "vpcs"})), &["Steps[1] must have Call, Waiter, Sleep or Assert"][..]),
        (read("Sleep", json!(1)), &["Steps[1] must have only one"]),
        (read("Message", json!("Oh.")), &["Steps[1].Message needs Assert"]),
        (read("Region", json!("example.com/us-east-1")), &["Steps[1].Region must be a region's name"]),
        (
            read("Parameters", json!({"VpcIds": [], "VpcIds.$": "`[]`"})),
            &["Steps[1].Parameters.VpcIds.$", "second time"],
        ),
        (read("ForEach", json!(vec![1; 1001])), &["Steps[1].ForEach", "at most 1000"]),
        (
            after_vpcs(json!({"Call": "ec2:CreateDefaultVpc", "Until": "vpcs"})),
            &["Steps[1].Until would repeat"],
        ),
        (json!({"Steps": vec![json!({"Sleep": 1}); 51]}), &["Steps must have at most 50 steps"]),
        (json!({"Steps": [vpcs()], "FunctionName": "f"}), &["Give either Steps, or FunctionName"]),
        (json!({"FunctionName": "f", "Payload": "{to: 1}"}), &["Payload must be a map, or valid JSON text"]),
        (
            json!({"FunctionName": "f", "RunOn": ["Update"], "Select": {"A": "a"}}),
            &["Select has nothing to read"],
        ),
    ]);
    each_refused::<lookup::Properties>([
        (json!({"Call": "ec2:DescribeVpcs"}), &["Select must have 1 to 50 names"][..]),
        (
            json!({"Call": "ec2:DescribeVpcs", "Steps": [vpcs()], "Select": {"A": "Vpcs"}}),
            &["Give either Call"],
        ),
    ]);
}

#[test]
fn whatever_would_need_a_secret_stored_is_refused() {
    let thing = |create: Value, key: &str, value: Value| json!({"Key": "k", "Create": create, key: value});
    let revealed = |create: Value, expression: &str| json!({"Key": "k", "Create": create, "RevealSecrets": true, "Select": {"A": expression}});
    let mut each = put("item");
    each["ForEach"] = json!(["hunter2"]);
    let key = json!({"Name": "key", "Call": "iam:CreateAccessKey"});
    let literal = json!({"Call": "ssm:PutParameter", "Parameters": {"Name": "a", "Value": "hunter2"}});
    let tag = json!({"Name": "tag", "Call": "ssm:PutParameter", "Parameters": {"Name.$": "got.SecretString", "Value": "a"}});
    each_refused::<resource::Properties>([
        (
            thing(json!([secret()]), "Delete", json!([put("got.SecretString")])),
            &["Delete[0].Parameters.Value.$", "stored"][..],
        ),
        (
            thing(json!([secret()]), "Update", json!([put("to_string(got)")])),
            &["Update[0].Parameters.Value.$ reads got,"],
        ),
        (
            thing(json!([secret()]), "Delete", json!([{"Assert": "got.SecretString"}])),
            &["Delete[0].Assert", "stored"],
        ),
        (
            thing(json!([vpcs()]), "Delete", json!([literal])),
            &["Delete[0].Parameters.Value is marked or named as a secret"],
        ),
        (
            thing(json!([secret(), tag]), "Select", json!({"A": "tag.Version"})),
            &["Select.A", "RevealSecrets"],
        ),
        (
            thing(json!([vpcs()]), "Delete", json!([put("'hunter2'")])),
            &["Delete[0].Parameters.Value is marked"],
        ),
        (thing(json!([vpcs()]), "Delete", json!([each])), &["Delete[0].Parameters.Value is marked"]),
        (revealed(json!([key]), "key.AccessKey.SecretAccessKey"), &["Select.A", "stored"]),
        (revealed(json!([secret(), put("'a'")]), "got.SecretString"), &["Select.A", "stored"]),
    ]);
    let payload =
        json!({"FunctionName": "f", "Payload": {"DbPassword": "hunter2"}, "RunOn": ["StackDelete"]});
    each_refused::<task::Properties>([(payload, &["Payload.DbPassword is marked or named as a secret"][..])]);
}

#[test]
fn the_ordinary_members_of_a_reply_with_a_secret_can_be_kept() {
    let user = json!({"UserPoolId": "eu-west-1_a", "Username": "ada"});
    for properties in [
        json!({"Key": "k", "Create": [vpcs()], "Delete": [put("to_string(length([vpcs.Vpcs][]))")]}),
        json!({
            "Key": "k",
            "Create": [secret(), put("got.SecretString")],
            "Delete": [{"Call": "ssm:DeleteParameter", "Parameters": {"Name.$": "got.Name"}}],
            "Select": {"Arn": "got.ARN", "Version": "put.Version"},
        }),
        json!({
            "Key": "k",
            "Create": [{"Call": "cognito-idp:AdminCreateUser", "Parameters": user}],
            "Delete": [{"Call": "cognito-idp:AdminDeleteUser", "Parameters": user}, secret(), put("got.SecretString")],
        }),
    ] {
        assert_eq!(problems::<resource::Properties>(properties), [""; 0]);
    }
}

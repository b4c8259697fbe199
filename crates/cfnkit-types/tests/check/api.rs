//! The calls of the API types, checked against AWS's models.

use crate::{NONE, found, found_in, only, source};

fn resource(kind: &str, properties: &str) -> String {
    format!("It: {{Type: Custom::{kind}, Properties: {{{properties}}}}}")
}

fn task(steps: &str) -> String {
    resource("Task", &format!("Steps: {steps}"))
}

#[test]
fn values_that_only_deployment_knows_pass() {
    for steps in [
        "[{Call: 'ec2:DescribeVpcs', Parameters: {VpcIds: !Ref Given, MaxResults: !Ref Env, DryRun: !Ref Env}}]",
        "[{Call: 'ec2:DescribeVpcs', Parameters: {Filters: [{Name: a, Values: !Split [',', !Ref Given]}]}}]",
        "[{Call: 'ssm:PutParameter', Parameters: {Name: '{{resolve:ssm:a}}', Value: a, Type: !Ref Given}}]",
        "[{Call: 'ssm:PutParameter', Parameters: {Fn::Transform: {Name: AWS::Include}}}]",
        "[{Call: 'ssm:GetParameter', Parameters: {Name.$: !Sub \"'${Given}'\"}, IgnoreErrors: !Ref Given}]",
        "[{Call: 'ssm:GetParameter', Parameters: {Name.$: item}, ForEach: !Ref Given, Region: !Ref Env}]",
        "[{Call: 'ssm:GetParameter', Parameters:
            {Name: !If [Prod, a, !Ref AWS::NoValue], Name.$: !If [Prod, !Ref AWS::NoValue, \"'b'\"]}}]",
        "[{Name: a, Call: !Sub 'ec2:${Given}', Parameters: {B: c}}, {Assert: a.B, Message: !Ref Env}]",
        "[{Name: a, Call: 'ec2:DescribeVpcs', Until: !Sub 'length(a.Vpcs) > `${Given}`'}, {Sleep: !Ref Env}]",
        "[!If [Prod, {Name: a, Call: 'ec2:DescribeVpcs'}, {Sleep: 1}], !If [Prod, {Assert: a.Vpcs}, !Ref AWS::NoValue]]",
        "[{Fn::Transform: {Name: AWS::Include}}, {Assert: included.Value}]",
        "{Fn::Transform: {Name: AWS::Include}}",
    ] {
        assert_eq!(found(&[&task(steps)]), NONE, "{steps}");
    }
    for (kind, properties) in [
        ("Task", "FunctionName: !Ref Given, Payload: !Sub '{\"a\": ${Env}}', RunOn: !Ref Env, Region: !Ref Env"),
        ("ApiLookup", "Call: 'ec2:DescribeVpcs', Parameters: {VpcIds: !Ref Given}, Select: {A: one(Vpcs).VpcId}"),
        (
            "ApiResource",
            "Key: !Ref Env, Create: [{Call: 'ssm:PutParameter', Parameters: {Name: !Ref Env, Value: !Ref Given}}],
             Delete: [{Call: 'ssm:DeleteParameter', Parameters: {Name: !Ref Env}}]",
        ),
    ] {
        assert_eq!(found(&[&resource(kind, properties)]), NONE, "{properties}");
    }
}

#[test]
fn a_mistake_is_marked_where_it_is_written() {
    const BAD: &str = "{Call: 'ssm:GetParameter', Parameters: {Nmae: !Ref Given}}";
    for (steps, marked, advice) in [
        ("[BAD]", "Nmae", "did you mean Name?"),
        ("[!Ref AWS::NoValue, {Sleep: 1}, BAD]", "Nmae", "Steps[2].Parameters.Nmae"),
        ("[!If [Prod, {Sleep: 1}, !Ref AWS::NoValue], BAD]", "Nmae", "Steps[1].Parameters.Nmae"),
        ("!If [Prod, [{Sleep: 1}], [!If [Busy, BAD, {Sleep: 1}]]]", "Nmae", "Steps[0].Parameters.Nmae"),
        (
            "[{Sleep: 1}, {Call: 'ssm:GetParameter', Parameters: {Name: '{{resolve:ssm-secure:a}}'}}]",
            "Name",
            "does not resolve",
        ),
        ("[{Call: 'ec2:DescribeVpc', IgnoreErrors: !Ref Given}]", "Call", "DescribeVpcs"),
        ("[{Call: 'ssm:GetParameter', Parameters: {Name: !Ref AWS::NoValue}}]", "Name", "is required"),
        ("[{Name: a, Call: 'ec2:DescribeVpcs', Region: !Ref Env}, {Assert: a.Vpc}]", "Assert", "mean Vpcs?"),
    ] {
        let (message, source) = only(&[&task(&steps.replace("BAD", BAD))]);
        assert!(message.contains(advice) && source == marked, "{steps}: {message} at {source}");
    }
}

#[test]
fn a_value_that_the_model_does_not_expect_has_its_own_rule() {
    let put = "{Call: 'ssm:PutParameter', Parameters: {Name: !Ref Env, Value.$: \"'a'\", Type: Strng}}";
    let steps = task(&format!("[!If [Prod, {{Sleep: 1}}, !Ref AWS::NoValue], {put}]"));
    assert_eq!(found(&[&steps]), ["api-value It.Properties.Steps[1].Parameters.Type"]);
    assert!(only(&[&steps]).0.ends_with("did you mean String?"));
    let lookup = "Call: 'ec2:DescribeVpcs', Parameters: {MaxResults: 5000}, Select: {A: 'Vpcs[0].VpcId'}";
    assert_eq!(found(&[&resource("ApiLookup", lookup)]), ["api-value It.Properties.Parameters.MaxResults"]);
}

#[test]
fn a_policy_needs_the_transform() {
    let task = resource("Task", "TOKEN, FunctionName: f, Policy: [{Effect: Allow}]");
    assert_eq!(found(&[&task]), NONE);
    assert_eq!(found_in(&source(&[&task]).replace("[Cfnkit, ", "[")), ["property It.Properties.Policy"]);
}

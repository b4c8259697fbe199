use serde_json::{Value, json};

use crate::{cfnkit, finish, invoke, sample};

fn file(name: &str) -> String {
    format!("lambda-deployment/{name}.json")
}

#[tokio::test]
async fn two_deployments_stand_side_by_side_and_go_again() {
    let names = ["create-blue", "create-green", "update", "delete-replaced", "delete-blue", "delete-green"];
    let output = finish(cfnkit(&["invoke"]).args(names.map(file)), b"").await;
    assert_eq!(output.code, 0, "{}", output.stdout);
    let versions =
        output.stdout.lines().filter_map(|line| line.strip_prefix("  Function demo-api (versions: "));
    assert_eq!(versions.collect::<Vec<_>>(), ["2)", "2, 4)", "2, 4, 6)", "2, 6)", "6)", "none)"]);
    assert_eq!(output.stdout.matches("= $LATEST is as it was").count(), names.len());
    for line in ["+ version 4, with its own Code, Description, Environment, MemorySize\n", "- version 4\n"] {
        assert!(output.stdout.contains(line), "{}", output.stdout);
    }
}

#[tokio::test]
async fn every_kind_of_code_and_a_layer_are_furnished() {
    let image = "123456789012.dkr.ecr.us-east-1.amazonaws.com/api";
    let layer = "arn:aws:lambda:us-east-1:123456789012:layer:tools:3";
    let cases = [
        json!({"FunctionName": "a", "Code": {"S3Bucket": "code", "S3Key": "k", "S3ObjectVersion": "v"}}),
        json!({"FunctionName": "b", "Code": {"ZipFile": "handler = print"}, "Layers": [layer]}),
        json!({"FunctionName": cfnkit_testing::function_arn("c"), "Code": {"ImageUri": format!("{image}:1")}}),
        json!({"FunctionName": "d", "Code": {"ImageUri": format!("{image}@sha256:{}", "ab".repeat(32))}}),
    ];
    let event = |(index, properties): (usize, &Value)| {
        let mut event = sample(&file("create-blue"));
        event["LogicalResourceId"] = format!("Release{index}").into();
        event["ResourceProperties"] = properties.clone();
        event
    };
    let reports = invoke(&cases.iter().enumerate().map(event).collect::<Vec<_>>()).await.reports(0);
    for (report, name) in reports.iter().zip(["a", "b", "c", "d"]) {
        let change = &report["Changes"][0];
        assert_eq!((&change["Function"], &change["LatestChanged"]), (&json!(name), &json!([])));
        assert_eq!(change["Published"][0]["CodeSha256"], report["Reply"]["Data"]["CodeSha256"]);
        assert_eq!(change["Published"][0]["Differs"][0], "Code");
    }
}

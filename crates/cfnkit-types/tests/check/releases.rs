//! Two releases that are one, so that no weight holds the new code back.

use crate::{NONE, found, found_in, only, source};

const API: &str = "Api: {Type: AWS::Serverless::Function, Properties: {CodeUri: src, Tags: {'cfnkit:deployments': enabled}}}";

fn alias(main: &str, weighted: &str) -> String {
    let weights = format!("[{{FunctionVersion: {weighted}, FunctionWeight: 0}}]");
    format!(
        "Live: {{Type: AWS::Lambda::Alias, Properties: {{FunctionName: !Ref Api, FunctionVersion: {main}, \
         RoutingConfig: {{AdditionalVersionWeights: {weights}}}}}}}"
    )
}

fn live() -> String {
    alias("!GetAtt Blue.Version", "!GetAtt Green.Version")
}

fn plain(id: &str, properties: &str) -> String {
    format!("{id}: {{Type: Custom::LambdaDeployment, Properties: {{FunctionName: !Ref Api, {properties}}}}}")
}

fn built(id: &str, attributes: &str, metadata: &str, properties: &str) -> String {
    format!(
        "{id}: {{Type: AWS::Serverless::Function, {attributes} Metadata: {{Cfnkit: {{DeploymentOf: Api}}, {metadata}}}, \
         Properties: {{{properties}}}}}"
    )
}

#[test]
fn the_two_deployments_of_a_weighted_alias_must_differ() {
    let blue = plain("Blue", "Code: {S3Bucket: builds, S3Key: !Ref Given}, MemorySize: 256");
    let with = |green: &str, alias: &str| found(&[API, &blue, &plain("Green", green), alias]);
    let same =
        "MemorySize: '256', Description: v2, ServiceTimeout: 60, Code: {S3Key: !Ref Given, S3Bucket: builds}";
    assert_eq!(with(same, &live()), ["same-deployment Live.Properties.RoutingConfig"]);
    for other in
        [same.replace("!Ref Given", "2.zip"), same.replace("256", "512"), format!("{same}, Refresh: 2")]
    {
        assert_eq!(with(&other, &live()), NONE, "{other}");
    }
    let never_both = alias("!If [Prod, !GetAtt Blue.Version, '1']", "!If [Prod, '2', !GetAtt Green.Version]");
    assert_eq!(with(same, &never_both), NONE);

    let (message, _) = only(&[API, &blue, &alias("!GetAtt Blue.Version", "!GetAtt Blue.Version")]);
    assert!(message.starts_with("Blue is both versions"), "{message}");
}

#[test]
fn two_deployments_may_not_be_built_from_one_folder() {
    let with = |blue: String, green: String| found(&[API, &blue, &green]);
    let blue = || built("Blue", "", "", "CodeUri: src");
    for folder in ["src", "./src/", "src/."] {
        let green = built("Green", "", "", &format!("CodeUri: {folder}, MemorySize: 256"));
        assert_eq!(with(blue(), green), ["shared-code Green"], "{folder}");
    }
    assert_eq!(found(&[API, &blue(), &built("Green", "", "", "CodeUri: next"), &live()]), NONE);

    let packaged = |id, size| built(id, "", "", &format!("CodeUri: 's3://builds/1.zip', MemorySize: {size}"));
    assert_eq!(with(packaged("Blue", 128), packaged("Green", 256)), NONE);
    let only_in = |id, condition| built(id, &format!("Condition: {condition},"), "", "CodeUri: src");
    assert_eq!(with(only_in("Blue", "Prod"), only_in("Green", "Dev")), NONE);
    let of_another_function = built("Green", "", "", "CodeUri: src").replace("Of: Api", "Of: Given");
    assert_eq!(with(blue(), of_another_function), NONE);
}

#[test]
fn a_global_folder_and_an_images_context_count_as_shared() {
    let with_global = |green| {
        let resources = [API, &built("Blue", "", "", "MemorySize: 256"), &built("Green", "", "", green)];
        found_in(&format!("Globals: {{Function: {{CodeUri: src}}}}\n{}", source(&resources)))
    };
    assert_eq!(with_global("MemorySize: 512"), ["shared-code Green"]);
    assert_eq!(with_global("InlineCode: pass"), NONE);

    let image = |id, file, size| {
        let metadata = format!("DockerContext: ., Dockerfile: {file}");
        built(id, "", &metadata, &format!("PackageType: Image, MemorySize: {size}"))
    };
    assert_eq!(found(&[API, &image("Blue", "A", 128), &image("Green", "A", 256)]), ["shared-code Green"]);
    assert_eq!(found(&[API, &image("Blue", "A", 128), &image("Green", "B", 128)]), NONE);
}

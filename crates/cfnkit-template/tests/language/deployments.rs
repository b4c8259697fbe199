//! `DeploymentOf`.

use cfnkit_template::{expand_without_values, read};

use crate::{assert_refused, plain, yaml};

fn template(properties: &str) -> String {
    format!(
        "
Globals:
  Function:
    Timeout: 3
    CodeUri: s3://builds/all.zip
    Layers: [base]
    Architectures: [x86_64]
    Environment: {{Variables: {{A: global, B: global}}}}
    Tags: {{team: shop}}
Resources:
  Api: {{Type: AWS::Serverless::Function}}
  Blue:
    Type: AWS::Serverless::Function
    Condition: IsLive
    Metadata: {{Cfnkit: {{DeploymentOf: Api, Refresh: now}}}}
    Properties: {{{properties}}}"
    )
}

#[test]
fn a_marked_function_becomes_a_deployment_with_sams_globals() {
    let own =
        "CodeUri: 's3://builds/a/b.zip?versionId=7', Layers: [own], Architectures: [arm64], Tracing: Active,
               Environment: {Variables: {B: own}}, DeadLetterQueue: {Type: SQS, TargetArn: arn}";
    let expected = "{Type: Custom::LambdaDeployment, Condition: IsLive, Properties: {
        ServiceToken: !ImportValue cfnkit-service-token, FunctionName: !Ref Api, Refresh: now,
        Code: {S3Bucket: builds, S3Key: a/b.zip, S3ObjectVersion: '7'}, Timeout: 3, Layers: [base, own],
        Architectures: [arm64], Environment: {Variables: {A: global, B: own}}, TracingConfig: {Mode: Active},
        DeadLetterConfig: {TargetArn: arn}}}";
    assert_eq!(plain(&template(own))["Resources"]["Blue"], yaml(expected));
}

#[test]
fn each_way_to_give_code_is_converted() {
    let code = |own| plain(&template(own))["Resources"]["Blue"]["Properties"]["Code"].take();
    assert_eq!(code(""), yaml("{S3Bucket: builds, S3Key: all.zip}"));
    assert_eq!(code("CodeUri: {Bucket: !Ref B, Key: k}"), yaml("{S3Bucket: !Ref B, S3Key: k}"));
    assert_eq!(code("InlineCode: pass"), yaml("{ZipFile: pass}"));
    assert_eq!(code("PackageType: Image, ImageUri: repo"), yaml("{ImageUri: repo}"));
}

#[test]
fn ignored_globals_do_not_apply() {
    let source = template("").replace("Condition: IsLive", "IgnoreGlobals: [Timeout]");
    let blue = &plain(&source)["Resources"]["Blue"];
    assert_eq!((blue.get("IgnoreGlobals"), blue["Properties"].get("Timeout")), (None, None));
}

#[test]
fn what_a_deployment_cannot_honour_is_refused() {
    assert_refused(
        &template("Role: r, Events: {}"),
        "Resources.Blue.Properties.Role: A deployment is one version",
    );
    assert_refused(&template("Role: r, Events: {}"), "cannot honour Events. Declare an AWS::Lambda::Alias");
    assert_refused(&template("Timeuot: 1"), "Did you mean Timeout?");
    assert_refused(&template("InlineCode: a, ImageUri: b"), "exactly one of");
    assert_refused(&template("").replace("Of: Api", "Of: Apis"), "Did you mean Api?");
    assert_refused(&template("").replace("Of: Api", "Of: Blue"), "not itself a deployment");
    assert_refused(&template("").replace("DeploymentOf", "DeploymentFor"), "Did you mean DeploymentOf?");
}

#[test]
fn local_code_can_be_inspected_but_not_expanded() {
    let source = template("CodeUri: src/");
    assert_refused(&source, "Resources.Blue.Properties.CodeUri: This is not in S3 yet. Run sam build");
    assert!(expand_without_values(read(&source).unwrap()).is_ok());
}

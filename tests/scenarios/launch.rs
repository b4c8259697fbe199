//! `cfnkit preflight` and `cfnkit params`, with a deployed provider, the AWS CLI and SAM.

use cfnkit_e2e::{Emulator, Ministack, built, repository, run, succeed};
use serde_json::json;

#[test]
fn the_preflight_lists_every_problem_that_motos_account_has() {
    let moto = Emulator::moto();
    let aws = Ministack::beside(&moto);
    aws.install_provider();
    let mut resources =
        json!({"Web": {"Type": "AWS::EC2::Instance", "Properties": {"InstanceType": "z9.huge"}}});
    for index in 0..6 {
        resources[format!("Vpc{index}")] = json!({"Type": "AWS::EC2::VPC"});
        resources[format!("Gateway{index}")] = json!({"Type": "AWS::EC2::InternetGateway"});
    }
    let template = aws.write("template.json", json!({"Resources": resources}).to_string());

    let report = run(aws.program(&built("cfnkit")).arg("preflight").arg(template)).unwrap_err();

    for line in [
        "exit status: 1",
        "- us-east-1 does not offer z9.huge",
        "- VPCs: the stack needs 6 beside 1 in use",
        "- Internet gateways: the stack needs 6",
        "3 problems in us-east-1.",
    ] {
        assert!(report.contains(line), "{line}: {report}");
    }
}

/// Has `cfnkit params` write a file for `tool`, and deploys it with the command that it suggests.
fn deploys_the_file_that_params_writes(tool: &str, template_option: &str) {
    let aws = Ministack::start();
    let template = repository("tests/templates/echo.yaml");
    let (text, item) = ("\"a=b, \\\"c\\' \\ é\n\n file://d #e\"", "007 y");

    let values = ["-p", &format!("Text={text}"), &format!("Items=x,{item}"), "Blank=", "--for", tool];
    let report = succeed(aws.program(&built("cfnkit")).arg("params").arg(&template).args(values));
    let (_, suggested) = report.lines().next().unwrap().split_once("Use it with ").unwrap();
    let (program, arguments) = suggested.split_once(' ').unwrap();
    let mut deploy = aws.command(program);
    deploy.args(arguments.split(' ')).args(["--stack-name", "app"]);
    succeed(deploy.arg(format!("{template_option}{}", template.display())));

    assert!(report.contains("no provider is deployed in us-east-1"), "{report}");
    let stack = aws.stack("app", template);
    aws.eventually("the stack", || (stack.status() == "CREATE_COMPLETE").then_some(()));
    assert_eq!(stack.output("All"), format!("{text}|{item}|"));
}

#[test]
fn aws_cloudformation_deploy_takes_the_file_that_params_writes() {
    deploys_the_file_that_params_writes("deploy", "--template-file=");
}

#[test]
fn aws_cloudformation_create_stack_takes_the_file_that_params_writes() {
    deploys_the_file_that_params_writes("create-stack", "--template-body=file://");
}

#[test]
fn sam_deploy_takes_the_file_that_params_writes() {
    deploys_the_file_that_params_writes("sam", "--template-file=");
}

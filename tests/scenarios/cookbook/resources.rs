//! The recipes for `Custom::ApiResource`.
//!
//! Each generated policy names its target, and ministack enforces the policies that a role has at the time of a call.
//! So the cleanup of a replacement, or of its rollback, works only if that target's grants still exist.

use cfnkit_e2e::Ministack;
use serde_json::{Value, json};

use super::{Recipe, account, hosted_zone, records};

#[test]
fn a_setting_is_put_back() {
    let aws = account();
    for group in ["/app/web", "/app/web-jobs"] {
        aws.cli_line(&format!("logs create-log-group --log-group-name {group}"));
    }
    aws.cli_line("logs put-retention-policy --log-group-name /app/web-jobs --retention-in-days 365");
    let days = || {
        let query = "map(&retentionInDays,logGroups)";
        aws.cli_line(&format!("logs describe-log-groups --log-group-name-prefix /app/web --query {query}"))
    };
    let mut recipe = Recipe::new(&aws, "restored-setting", "retention");

    recipe.deploy(&["LogGroup=/app/web", "Days=7"]);
    assert_eq!(days(), json!([7, 365]));

    recipe.deploy(&["Days=14"]);
    assert_eq!(days(), json!([14, 365]));

    recipe.roll_back(&["Days=30"]);
    assert_eq!(days(), json!([14, 365]));

    recipe.deploy(&["LogGroup=/app/web-jobs"]);
    assert_eq!(days(), json!([null, 14]));

    recipe.stack.delete();
    assert_eq!(days(), json!([null, 365]));
}

pub(super) fn create_table(aws: &Ministack, name: &str) {
    let key =
        "--key-schema AttributeName=id,KeyType=HASH --attribute-definitions AttributeName=id,AttributeType=S";
    aws.cli_line(&format!("dynamodb create-table --table-name {name} --billing-mode PAY_PER_REQUEST {key}"));
}

/// The id and the value of each item.
pub(super) fn items(aws: &Ministack, table: &str) -> Value {
    aws.cli_line(&format!("dynamodb scan --table-name {table} --query sort_by(Items,&id.S)[].[id.S,value.S]"))
}

#[test]
fn a_dynamodb_item_follows_its_stack_and_never_overwrites_another() {
    let aws = account();
    create_table(&aws, "settings");
    let theirs = json!({"id": {"S": "theirs"}, "value": {"S": "kept"}});
    aws.cli_line(&format!("dynamodb put-item --table-name settings --item {theirs}"));
    let with = |value| json!([["ours", value], ["theirs", "kept"]]);
    let mut recipe = Recipe::new(&aws, "dynamodb-item", "item");

    recipe.deploy(&["Table=settings", "Id=ours", "Value=007"]);
    assert_eq!(items(&aws, "settings"), with("007"));

    recipe.deploy(&["Value=008"]);
    assert_eq!(items(&aws, "settings"), with("008"));

    recipe.roll_back(&["Value=009"]);
    assert_eq!(items(&aws, "settings"), with("008"));

    let reason = recipe.fail_to_deploy(&["Id=theirs"], "Item");
    assert!(reason.contains("ConditionalCheckFailedException"), "{reason}");
    assert_eq!(items(&aws, "settings"), with("008"));

    recipe.stack.delete();
    assert_eq!(items(&aws, "settings"), json!([["theirs", "kept"]]));
}

#[test]
fn a_replacement_deletes_the_old_item_and_its_rollback_deletes_the_new_one() {
    let aws = account();
    let tables = ["first", "second"];
    tables.iter().for_each(|table| create_table(&aws, table));
    let both = || json!(tables.map(|table| items(&aws, table)));
    let mut recipe = Recipe::new(&aws, "dynamodb-item", "moving-item");
    recipe.deploy(&["Table=first", "Id=a", "Value=1"]);

    recipe.roll_back(&["Table=second"]);
    assert_eq!(both(), json!([[["a", "1"]], []]));

    recipe.deploy(&["Table=second"]);
    assert_eq!(both(), json!([[], [["a", "1"]]]));

    // This shows that ministack is strict enough: if the policy changes in place, the cleanup is denied.
    recipe.properties("ItemCfnkitPolicy")["Description"] = "Always the same".into();
    recipe.properties("Item")["ServiceTimeout"] = 15.into();
    recipe.deploy(&[]);
    recipe.deploy(&["Table=first"]);
    assert_eq!(both(), json!([[["a", "1"]], [["a", "1"]]]));
    let reason = recipe.stack.reason("Item").unwrap();
    assert!(reason.contains("denied dynamodb:DeleteItem"), "{reason}");
}

#[test]
fn a_stack_in_ireland_keeps_one_certificate_in_us_east_1() {
    let aws = Ministack::start();
    aws.stack("cfnkit", aws.provider_template()).in_region("eu-west-1").deploy(&["InstallMacro=false"]);
    let zone = hosted_zone(&aws, "shop.example", "");
    let certificates = || {
        let query = "CertificateSummaryList[].[DomainName,CertificateArn]";
        aws.cli_line(&format!("acm list-certificates --region us-east-1 --query {query}"))
    };
    let mut recipe = Recipe::new(&aws, "certificate", "certificate");
    recipe.stack = recipe.stack.in_region("eu-west-1");

    recipe.deploy(&["Domain=a.shop.example", &format!("ZoneId={zone}")]);
    let arn = recipe.stack.output("CertificateArn");
    assert!(arn.starts_with("arn:aws:acm:us-east-1:"), "{arn}");
    assert_eq!(certificates(), json!([["a.shop.example", arn]]));
    let query = "Certificate.DomainValidationOptions[].ResourceRecord.[Name,Value]";
    let wanted = aws.cli_line(&format!("acm describe-certificate --certificate-arn {arn} --query {query}"));
    assert_eq!(records(&aws, &zone, "CNAME"), wanted);

    recipe.deploy(&["Domain=b.shop.example"]);
    let second = json!([["b.shop.example", recipe.stack.output("CertificateArn")]]);
    assert_eq!(certificates(), second);

    recipe.roll_back(&["Domain=c.shop.example"]);
    assert_eq!(certificates(), second);

    recipe.stack.delete();
    assert_eq!(certificates(), json!([]));
}

//! The roles that a recipe cannot use in place of its generated one.

use cfnkit_e2e::Ministack;
use serde_json::json;

use super::resources::{create_table, items};
use super::{Recipe, account, text};

/// The recipe for an item, with `RoleArn` in place of its generated role.
fn with_role<'a>(aws: &'a Ministack, stack: &str, role: &str) -> Recipe<'a> {
    let mut recipe = Recipe::new(aws, "dynamodb-item", stack);
    recipe.properties("Item")["RoleArn"] = role.into();
    // A denial is retried for a minute, unless the request has less time.
    recipe.properties("Item")["ServiceTimeout"] = 15.into();
    recipe
}

#[test]
fn a_role_outside_the_path_is_refused_even_if_it_trusts_the_provider() {
    let aws = account();
    create_table(&aws, "outside");
    let provider = aws.stack("cfnkit", aws.path("unused")).output("RoleArn");
    let trust = json!({"Effect": "Allow", "Principal": {"AWS": provider}, "Action": "sts:AssumeRole"});
    let trust = json!({"Version": "2012-10-17", "Statement": [trust]});
    let create = format!("iam create-role --role-name outside --assume-role-policy-document {trust}");
    let role = text(&aws, &format!("{create} --query Role.Arn"));
    let grant = json!({"Statement": [{"Effect": "Allow", "Action": "dynamodb:*", "Resource": "*"}]});
    aws.cli_line(&format!(
        "iam put-role-policy --role-name outside --policy-name all --policy-document {grant}"
    ));

    let reason =
        with_role(&aws, "outside", &role).fail_to_deploy(&["Table=outside", "Id=a", "Value=1"], "Item");

    assert!(reason.contains("Path is /cfnkit/"), "{reason}");
    assert_eq!(items(&aws, "outside"), json!([]));
}

#[test]
fn a_role_that_trusts_another_stack_is_refused() {
    let aws = account();
    create_table(&aws, "guarded");
    let mut owner = Recipe::new(&aws, "dynamodb-item", "owner");
    owner.template["Outputs"]["Role"]["Value"] = owner.properties("Item")["RoleArn"].clone();
    owner.deploy(&["Table=guarded", "Id=a", "Value=1"]);
    // Without the item, and under another Key, nothing but the trust policy stands in the way.
    aws.cli_line(r#"dynamodb delete-item --table-name guarded --key {"id":{"S":"a"}}"#);
    let role = owner.stack.output("Role");
    let mut borrower = with_role(&aws, "borrower", &role);
    borrower.properties("Item")["Key"] = "borrowed".into();

    let reason = borrower.fail_to_deploy(&["Table=guarded", "Id=a", "Value=2"], "Item");

    assert!(reason.contains(&role) && reason.contains("stack/borrower/"), "{reason}");
    assert_eq!(items(&aws, "guarded"), json!([]));
}

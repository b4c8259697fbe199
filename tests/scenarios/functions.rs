//! Functions as custom resources.

use cfnkit_e2e::repository;

#[test]
fn results_reach_the_outputs_and_follow_an_update() {
    let aws = crate::anywhere();
    aws.install_provider();
    let stack = aws.stack("app", repository("tests/templates/functions.yaml"));

    stack.deploy(&["Name=MyApp"]);
    assert_eq!(stack.output("Lowered"), "myapp");
    assert_eq!(stack.output("Sorted"), "100 20 9");

    stack.deploy(&["Name=OtherApp", "Order=ascending"]);
    assert_eq!(stack.output("Lowered"), "otherapp");
    assert_eq!(stack.output("Sorted"), "9 20 100");

    stack.delete();
}

#[test]
fn a_bad_property_rolls_the_stack_back_with_a_reason_that_names_it() {
    let aws = crate::anywhere();
    aws.install_provider();
    let stack = aws.stack("app", repository("tests/templates/functions.yaml"));

    let reason = stack.fail_to_deploy(&["Name=MyApp", "Order=decending"], "Sorted");

    assert!(reason.contains("Order") && reason.contains("descending"), "{reason}");
    assert_eq!(stack.status(), "ROLLBACK_COMPLETE");
}

use crate::run;

#[tokio::test]
async fn each_copy_of_a_value_is_shown_and_a_password_is_masked() {
    let output =
        run(&["invoke", "password/create.json", "shared-value/create.json", "shared-value/update.json"])
            .await;
    assert_eq!(output.code, 0, "{}", output.stdout);
    for change in [
        "/cfnkit/secrets/demo/db in us-east-1\n    + version 1, SecureString: ****\n",
        "/cfnkit/shared/network/cidr in eu-west-1\n    - version 1, String: 10.0.0.0/16\n",
        "in us-east-1\n    - version 1, String: 10.0.0.0/16\n    + version 2, String: 10.1.0.0/16\n",
    ] {
        assert!(output.stdout.contains(change), "{}", output.stdout);
    }
}

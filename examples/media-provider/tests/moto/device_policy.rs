use serde_json::{Value, json};

use crate::Account;

fn policy(client: u32) -> Value {
    let resource = format!("arn:aws:iot:us-east-1:123456789012:client/camera-{client}");
    let statement = json!({"Effect": "Allow", "Action": "iot:Connect", "Resource": resource});
    json!({"NamePrefix": "cameras", "Document": {"Version": "2012-10-17", "Statement": [statement]}})
}

#[tokio::test]
async fn devices_stay_attached_through_updates_and_are_detached_by_the_delete() {
    let account = Account::new().await;
    let resource = account.sandbox.resource("app", "Cameras", "Custom::DevicePolicy");
    let iot = |arguments: &[&str]| account.moto.cli(&[&["iot"], arguments].concat());
    let name = account.apply(resource.create(policy(0))).await;
    let device = iot(&["create-keys-and-certificate", "--query", "certificateArn"]);
    let device = device.as_str().unwrap();
    iot(&["create-policy", "--policy-name", "other", "--policy-document", "{}"]);
    for policy in [&name, "other"] {
        iot(&["attach-policy", "--policy-name", policy, "--target", device]);
    }
    let attached =
        || iot(&["list-attached-policies", "--target", device, "--query", "policies[].policyName"]);

    // More updates than a policy has room for versions.
    for client in 1..=6 {
        assert_eq!(account.apply(resource.update(&name, policy(client - 1), policy(client))).await, name);
    }
    assert!(iot(&["get-policy", "--policy-name", &name]).to_string().contains("camera-6"));
    assert_eq!(attached(), json!([name, "other"]));

    account.apply(resource.delete(&name, policy(6))).await;
    assert_eq!(attached(), json!(["other"]));
    assert_eq!(iot(&["list-policies", "--query", "policies[].policyName"]), json!(["other"]));
}

use serde_json::{Value, json};

use crate::Account;

fn manifest(title: &str) -> Value {
    json!({"Bucket": "media", "Key": "a b/manifest.json", "Values": {"title": title, "sizes": [720]}})
}

fn stored(account: &Account) -> Option<Value> {
    account.moto.download("media", "a b/manifest.json").map(|json| serde_json::from_slice(&json).unwrap())
}

#[tokio::test]
async fn the_file_follows_the_stacks_values_and_goes_with_the_stack() {
    let account = Account::new().await;
    let resource = account.sandbox.resource("app", "Manifest", "Custom::Manifest");

    let created = account.send(resource.create(manifest("One"))).await;
    assert_eq!(created.data["Uri"], "s3://media/a b/manifest.json");
    let id = created.physical_id;

    assert_eq!(account.apply(resource.update(&id, manifest("One"), manifest("\"Two\""))).await, id);
    assert_eq!(stored(&account), Some(json!({"title": "\"Two\"", "sizes": ["720"]})));

    account.apply(resource.delete(&id, manifest("\"Two\""))).await;
    assert_eq!(stored(&account), None);
}

#[tokio::test]
async fn a_file_that_somebody_else_wrote_is_neither_overwritten_nor_deleted() {
    let account = Account::new().await;
    let [first, second] = ["a", "b"].map(|stack| account.sandbox.resource(stack, "File", "Custom::Manifest"));
    let id = account.apply(first.create(manifest("First"))).await;

    let refused = account.send(second.create(manifest("Second"))).await;
    assert!(refused.reason.contains("belongs to a/File"), "{refused:?}");
    account.apply(second.delete(&refused.physical_id, manifest("Second"))).await;
    assert_eq!(stored(&account).unwrap()["title"], "First");

    account.moto.upload("media", "a b/manifest.json", b"{}");
    account.apply(first.delete(&id, manifest("First"))).await;
    assert_eq!(stored(&account), Some(json!({})));
}

use crate::run;

#[tokio::test]
async fn a_direct_or_terraform_event_is_shown_with_its_owner_attributes_and_effects() {
    let events =
        ["direct/create.json", "terraform/create.json", "terraform/update.json", "direct/function.json"];
    let output = run(&[&["invoke"], &events[..]].concat()).await;
    assert_eq!(output.code, 0, "{}", output.stdout);
    let phrases = [
        "Create Custom::BucketNotification scans",
        "update Custom::BucketNotification avatars",
        "BucketName  \"demo-live\"",
        "- s3:ObjectCreated:* on avatars/*",
        "Value  [\"80\",\"443\",\"8080\"]",
    ];
    for phrase in phrases {
        assert!(output.stdout.contains(phrase), "no {phrase:?} in {}", output.stdout);
    }
}

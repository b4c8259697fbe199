use cfnkit_testing::Rehearsal;

use crate::{PROVIDER, moto};

/// `listing` is an AWS CLI command, and `query` turns its reply into pairs of a name and a content.
async fn rehearse(script: &str, listing: &[&str], query: &str) {
    let moto = moto();
    let things = async |_: &_| {
        let things = moto.cli(&[listing, &["--query", query]].concat());
        serde_json::from_value::<Option<Vec<(String, String)>>>(things).unwrap().unwrap_or_default()
    };
    let rehearsal = Rehearsal::new(PROVIDER).script(script).endpoint(moto.endpoint()).observe(things);
    rehearsal.run().await.unwrap().assert_complete();
}

#[tokio::test]
async fn no_stack_would_suffer_from_a_manifest() {
    let listing = ["s3api", "list-objects-v2", "--bucket", "media"];
    rehearse("rehearsals/manifest.yaml", &listing, "Contents[].[Key, ETag]").await;
}

#[tokio::test]
async fn no_stack_would_suffer_from_a_vocabulary() {
    let listing = ["transcribe", "list-vocabularies"];
    rehearse("rehearsals/vocabulary.yaml", &listing, "Vocabularies[].[VocabularyName, LanguageCode]").await;
}

#[tokio::test]
async fn no_stack_would_suffer_from_a_device_policy() {
    let listing = ["iot", "list-policies"];
    rehearse("rehearsals/device-policy.yaml", &listing, "policies[].[policyName, policyArn]").await;
}

//! A rehearsal looks at the world after every request, so it asks moto directly: the AWS CLI is too slow.

use cfnkit_e2e::Emulator;
use cfnkit_testing::{Moto, Rehearsal};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::PROVIDER;

#[tokio::test]
async fn no_stack_would_suffer_from_a_manifest() {
    #[derive(Deserialize)]
    struct Listing {
        #[serde(default, rename = "Contents")]
        objects: Vec<Object>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Object {
        key: String,
        e_tag: String,
    }
    rehearse("rehearsals/manifest.yaml", async |moto| {
        let listing: Listing = quick_xml::de::from_str(&moto.get("s3", "/media").await).unwrap();
        listing.objects.into_iter().map(|object| (object.key, object.e_tag)).collect()
    })
    .await;
}

#[tokio::test]
async fn no_stack_would_suffer_from_a_vocabulary() {
    rehearse("rehearsals/vocabulary.yaml", async |moto| {
        let listing = moto.call("transcribe", "Transcribe.ListVocabularies", json!({})).await;
        names(&listing, "Vocabularies", "VocabularyName")
            .into_iter()
            .map(|name| (name, String::new()))
            .collect()
    })
    .await;
}

#[tokio::test]
async fn no_stack_would_suffer_from_a_device_policy() {
    rehearse("rehearsals/device-policy.yaml", async |moto| {
        let mut policies = Vec::new();
        let get = async |path: &str| serde_json::from_str::<Value>(&moto.get("iot", path).await).unwrap();
        for name in names(&get("/policies").await, "policies", "policyName") {
            let policy = get(&format!("/policies/{name}")).await;
            policies.push((name, policy["policyDocument"].to_string()));
        }
        policies
    })
    .await;
}

/// `things` lists the name and content of each thing that the resource could have made.
async fn rehearse(script: &str, things: impl AsyncFn(&Moto) -> Vec<(String, String)>) {
    let moto = &Emulator::moto().server;
    let rehearsal = Rehearsal::new(PROVIDER).script(script).moto(moto);
    rehearsal.observe(async |_| things(moto).await).run().await.unwrap().assert_complete();
}

fn names(listing: &Value, list: &str, name: &str) -> Vec<String> {
    listing[list].as_array().unwrap().iter().map(|item| item[name].as_str().unwrap().into()).collect()
}

//! A rehearsal looks at the world after every request, so it asks moto directly: the AWS CLI is too slow.

use cfnkit_e2e::Emulator;
use cfnkit_testing::Rehearsal;
use serde::Deserialize;
use serde_json::Value;

use crate::{PROVIDER, moto};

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
        let listing: Listing = quick_xml::de::from_str(&ask(moto, "s3", "/media", None).await).unwrap();
        listing.objects.into_iter().map(|object| (object.key, object.e_tag)).collect()
    })
    .await;
}

#[tokio::test]
async fn no_stack_would_suffer_from_a_vocabulary() {
    rehearse("rehearsals/vocabulary.yaml", async |moto| {
        let listing = ask(moto, "transcribe", "/", Some("Transcribe.ListVocabularies")).await;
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
        for name in names(&ask(moto, "iot", "/policies", None).await, "policies", "policyName") {
            let policy = ask(moto, "iot", &format!("/policies/{name}"), None).await;
            policies
                .push((name, serde_json::from_str::<Value>(&policy).unwrap()["policyDocument"].to_string()));
        }
        policies
    })
    .await;
}

/// `things` lists the name and content of each thing that the resource could have made.
async fn rehearse(script: &str, things: impl AsyncFn(&Emulator) -> Vec<(String, String)>) {
    let moto = moto();
    let rehearsal = Rehearsal::new(PROVIDER).script(script).endpoint(moto.endpoint());
    rehearsal.observe(async |_| things(&moto).await).run().await.unwrap().assert_complete();
}

/// A GET, or a POST if there is a `target`. moto reads the service from a signature, and checks nothing else.
async fn ask(moto: &Emulator, service: &str, path: &str, target: Option<&str>) -> String {
    #[allow(deprecated, reason = "reqwest needs one even for plain HTTP, and this is the one that is built")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let url = format!("{}{path}", moto.endpoint());
    let request = match target {
        Some(target) => client.post(url).header("x-amz-target", target).body("{}"),
        None => client.get(url),
    };
    let signature = format!("AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/{service}/aws4_request");
    let response = request.header("authorization", signature).send().await.unwrap();
    response.error_for_status().unwrap().text().await.unwrap()
}

fn names(listing: &str, list: &str, name: &str) -> Vec<String> {
    let listing: Value = serde_json::from_str(listing).unwrap();
    listing[list].as_array().unwrap().iter().map(|item| item[name].as_str().unwrap().into()).collect()
}

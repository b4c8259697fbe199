use serde_json::{Value, json};

use crate::Account;

fn vocabulary(phrase: &str) -> Value {
    json!({"NamePrefix": "terms", "LanguageCode": "en-US", "Phrases": [phrase]})
}

/// moto moves a vocabulary one state on for each look at it, and a listing does not count.
#[tokio::test]
async fn the_stack_waits_until_it_is_ready_and_a_change_builds_another_beside_it() {
    let account = Account::new().await;
    let resource = account.sandbox.resource("app", "Terms", "Custom::Vocabulary");
    let query = "Vocabularies[].[VocabularyName, VocabularyState]";
    let listed = || account.moto.cli(&["transcribe", "list-vocabularies", "--query", query]);

    let old = account.apply(resource.create(vocabulary("codec"))).await;
    assert_eq!(listed(), json!([[old, "READY"]]));

    let new = account.apply(resource.update(&old, vocabulary("codec"), vocabulary("muxer"))).await;
    assert_eq!(listed(), json!([[old, "READY"], [new, "READY"]]));

    account.apply(resource.delete(&old, vocabulary("codec"))).await;
    assert_eq!(listed(), json!([[new, "READY"]]));
}

//! An author's mistakes are named as the author's, and an author's errors keep their causes.

use std::marker::PhantomData;

use cfnkit::{Context, Done, Error, Outcome, Provider, Resource};
use cfnkit_testing::InMemory;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Named {
    name: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Misnamed {
    title: Option<String>,
}

/// Its attribute `name` is always `same`. `REF_KIND` chooses no `REF`, that attribute, or a misspelling of it.
struct Thing<T, const REF_KIND: usize>(PhantomData<fn() -> T>);

impl<T: Serialize + DeserializeOwned + JsonSchema + 'static, const REF_KIND: usize> Resource
    for Thing<T, REF_KIND>
{
    const TYPE: &str = "Custom::Thing";
    const REF: Option<&str> = [None, Some("name"), Some("nmae")][REF_KIND];
    type Target = T;
    type Properties = Named;
    type Attributes = Named;

    async fn create(&self, _: &Context, _: Named) -> Outcome<Named> {
        Ok(Done(Named { name: "same".into() }))
    }

    async fn delete(&self, _: &Context, _: T) -> Outcome<()> {
        Ok(Done(()))
    }
}

fn provider<T: Serialize + DeserializeOwned + JsonSchema + 'static, const REF_KIND: usize>() -> Provider {
    Provider::new().resource(|_| Ok(Thing::<T, REF_KIND>(PhantomData)))
}

#[tokio::test(start_paused = true)]
async fn a_mistake_in_a_definition_fails_the_catalog_and_the_first_create() {
    let mistakes: [(fn() -> Provider, _); 3] = [
        (provider::<Misnamed, 0>, "Its Target has the field title, and its Properties do not."),
        (provider::<(), 0>, "Its Target, (), has no named fields."),
        (provider::<Named, 2>, "Its REF is nmae, which is not among its Attributes (name)."),
    ];
    for (provider, mistake) in mistakes {
        let panic = std::panic::catch_unwind(|| provider().catalog()).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains(mistake));

        let reason = InMemory::new(provider())
            .stack("app")
            .add("It", "Custom::Thing", json!({"name": "a"}))
            .failed()
            .await;
        assert!(reason.contains(mistake) && reason.ends_with("This is a bug in the provider."), "{reason}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_ref_that_stays_the_same_across_a_replacement_fails_it() {
    let mut stack = InMemory::new(provider::<Named, 1>()).stack("app");
    stack.add("It", "Custom::Thing", json!({"name": "a"})).deployed().await;
    let reason = stack.update("It", json!({"name": "b"})).failed().await;
    assert!(
        reason.contains("must change with the Target") && reason.contains("bug in the provider"),
        "{reason}"
    );
}

#[test]
fn an_anyhow_error_converts_with_its_causes() {
    let error = || anyhow::anyhow!("no such table").context("the seed could not be read");
    for converted in [Error::from(error()), Error::new(error())] {
        assert_eq!(converted.to_string(), "the seed could not be read: no such table");
    }
}

#[tokio::test(start_paused = true)]
async fn control_characters_in_a_reason_are_escaped_once() {
    let mut stack = InMemory::new(provider::<Named, 0>()).stack("app");
    let reason =
        stack.add("It", "Custom::Thing", json!({"name": "a", "\u{1b}[31m\u{7}\n": "x"})).failed().await;
    assert!(reason.starts_with(r"\u{1b}[31m\u{7}\n is not a known property"), "{reason}");
}

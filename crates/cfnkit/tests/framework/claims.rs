//! Things that two resources can name: renames, other stacks, adoption, and a setting's earlier value.

use std::pin::pin;
use std::time::Duration;

use cfnkit_testing::{InMemory, STATE_BUCKET, failed};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::board::{ENTRY, SETTING, entry, world};
use crate::with;

fn adopting(name: &str, text: &str) -> Value {
    with(entry(name, text), "Adopt", true)
}

#[tokio::test(start_paused = true)]
async fn a_rename_takes_the_thing_over_with_its_token_and_a_rollback_hands_it_back() {
    let (world, board) = world(&[]);
    let mut stack = world.stack("app");
    stack.add("Old", ENTRY, entry("a", "x")).deployed().await;
    let token = stack["Old"].attributes["Token"].clone();

    stack.rename("Old", "New").rolled_back().await;
    stack.rename("Old", "New").deployed().await;
    assert_eq!(
        (board.entries(), board.take_calls()),
        (vec!["a: x".into()], vec!["create", "update", "update"])
    );
    assert_eq!(stack["New"].attributes["Token"], token);
    stack.delete().await;
    assert_eq!(board.entries(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_rename_may_change_the_role_and_nothing_else() {
    let (world, board) = world(&[]);
    let mut stack = world.stack("app");
    stack.add("Old", ENTRY, with(entry("a", "x"), "RoleArn", "old")).deployed().await;
    let reason = stack.remove("Old").add("New", ENTRY, entry("a", "y")).failed().await;
    assert!(reason.contains("belongs to app/Old") && reason.contains("two deployments"), "{reason}");

    stack.remove("Old").add("New", ENTRY, with(entry("a", "x"), "RoleArn", "new")).deployed().await;
    assert_eq!(board.entries(), ["a: x"]);
}

#[tokio::test(start_paused = true)]
async fn another_stack_is_refused_until_the_holder_has_gone() {
    for resource_type in [ENTRY, SETTING] {
        let (world, board) = world(&[]);
        let (mut first, mut second) = (world.stack("first"), world.stack("second"));
        first.add("It", resource_type, entry("a", "x")).deployed().await;
        let reason = second.add("It", resource_type, entry("a", "x")).failed().await;
        assert!(
            reason.contains(r#"{"Name":"a"} belongs to first/It"#) && reason.contains("Adopt: true"),
            "{reason}"
        );
        assert_eq!((board.entries(), board.take_calls()), (vec!["a: x".into()], vec!["create"]));

        first.delete().await;
        second.add("It", resource_type, entry("a", "y")).deployed().await;
        assert_eq!(board.entries(), ["a: y"]);
    }
}

#[tokio::test(start_paused = true)]
async fn of_two_stacks_that_create_one_name_at_once_exactly_one_gets_it() {
    let (world, board) = world(&[]);
    let (mut one, mut other) = (world.stack("one"), world.stack("other"));
    let histories = tokio::join!(
        one.add("It", ENTRY, entry("a", "one")).attempted(),
        other.add("It", ENTRY, entry("a", "other")).attempted()
    );
    assert_ne!(histories.0.is_applied(), histories.1.is_applied());
    assert_eq!(board.entries(), [if histories.0.is_applied() { "a: one" } else { "a: other" }]);
}

#[tokio::test(start_paused = true)]
async fn a_thing_that_no_resource_made_is_refused_or_adopted_and_never_deleted() {
    let (world, board) = world(&[("a", "theirs")]);
    let mut stack = world.stack("app");
    let reason = stack.add("It", ENTRY, entry("a", "x")).failed().await;
    assert!(reason.contains("did not make it"), "{reason}");
    assert_eq!(board.entries(), ["a: theirs"]);

    stack.add("It", ENTRY, adopting("a", "x")).rolled_back().await;
    assert_eq!(board.entries(), ["a: theirs"]);
    stack.add("It", ENTRY, adopting("a", "x")).deployed().await;
    stack.rename("It", "Renamed").rolled_back().await;
    stack.rename("It", "Renamed").deployed().await;
    stack.delete().await;
    assert_eq!(
        (board.entries(), board.take_calls()),
        (vec!["a: x".into()], vec!["adopt", "adopt", "update", "update"])
    );
}

#[tokio::test(start_paused = true)]
async fn a_thing_that_moves_to_another_stack_goes_with_its_last_holder() {
    let (world, board) = world(&[]);
    let (mut old, mut new) = (world.stack("old"), world.stack("new"));
    old.add("It", ENTRY, entry("a", "x")).deployed().await;
    new.add("It", ENTRY, adopting("a", "y")).deployed().await;
    old.delete().await;
    assert_eq!(board.entries(), ["a: y"]);
    new.delete().await;
    assert_eq!(board.entries(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_name_whose_thing_was_deleted_by_hand_is_free_and_the_former_holder_leaves_it_alone() {
    let (world, board) = world(&[]);
    let (mut old, mut new) = (world.stack("old"), world.stack("new"));
    old.add("It", ENTRY, entry("a", "x")).deployed().await;
    board.set("a", None);
    sleep(Duration::from_secs(60)).await;
    new.add("It", ENTRY, entry("a", "y")).deployed().await;

    assert!(old.update("It", entry("a", "z")).failed().await.contains("belongs to new/It"));
    old.delete().await;
    assert_eq!(board.entries(), ["a: y"]);
}

#[tokio::test(start_paused = true)]
async fn a_name_is_not_free_while_an_update_may_have_deleted_the_thing_to_make_it_again() {
    let (world, board) = world(&[]);
    let old = world.sandbox.resource("old", "It", ENTRY);
    let id = world.ok(old.create(entry("a", "x"))).await;
    failed(world.send(&old.update(&id, entry("a", "x"), entry("a", "fail"))).await, &["half way"]);
    board.set("a", None);
    sleep(Duration::from_secs(60)).await;
    let reason = world.stack("new").add("It", ENTRY, entry("a", "y")).failed().await;
    assert!(reason.contains("belongs to old/It"), "{reason}");

    world.ok(old.update(&id, entry("a", "fail"), entry("a", "x"))).await;
    assert_eq!(board.entries(), ["a: x"]);
}

#[tokio::test(start_paused = true)]
async fn a_refused_or_failed_create_leaves_no_claim() {
    for text in ["refuse", "fail"] {
        let (world, board) = world(&[]);
        world.stack("first").add("It", ENTRY, entry("a", text)).failed().await;
        assert_eq!(board.entries(), [""; 0]);
        world.stack("second").add("It", ENTRY, entry("a", "x")).deployed().await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_lost_its_state_updates_its_thing_and_keeps_it() {
    let (world, board) = world(&[]);
    let mut stack = world.stack("app");
    stack.add("It", ENTRY, entry("a", "x")).deployed().await;
    world.sandbox.objects(STATE_BUCKET).keys().for_each(|key| world.sandbox.delete_object(STATE_BUCKET, key));
    stack.update("It", entry("a", "y")).deployed().await;
    stack.delete().await;
    assert_eq!(board.entries(), ["a: y"]);
}

#[tokio::test(start_paused = true)]
async fn a_claim_needs_a_state_bucket_and_says_so() {
    let (world, board) = world(&[]);
    let stateless = InMemory::within(&world.sandbox, board.provider(), None);
    assert!(stateless.stack("app").add("It", ENTRY, entry("a", "x")).failed().await.contains("needs state"));
}

#[tokio::test(start_paused = true)]
async fn a_setting_gets_its_earlier_value_back_after_updates_and_renames() {
    for earlier in [&[("a", "earlier")][..], &[]] {
        let (world, board) = world(earlier);
        let (before, mut stack) = (board.entries(), world.stack("app"));
        stack.add("Old", SETTING, entry("a", "x")).deployed().await;
        stack.update("Old", entry("a", "y")).deployed().await;
        stack.rename("Old", "New").rolled_back().await;
        stack.rename("Old", "New").deployed().await;
        assert_eq!(board.entries(), ["a: y"]);
        stack.delete().await;
        assert_eq!(board.entries(), before);
    }
}

#[tokio::test(start_paused = true)]
async fn a_settings_earlier_value_survives_a_crash_after_the_write() {
    let (world, board) = world(&[("a", "earlier")]);
    let (it, properties) = (world.sandbox.resource("app", "It", SETTING), entry("a", "hang"));
    let create = it.create(properties.clone());
    timeout(Duration::from_secs(5), world.send(&create)).await.unwrap_err();
    let reply = failed(world.send(&create).await, &["ran out of time"]);
    assert_eq!(board.take_calls(), ["create", "create"]);
    world.ok(it.delete(&reply.physical_id, properties)).await;
    assert_eq!(board.entries(), ["a: earlier"]);
}

#[tokio::test(start_paused = true)]
async fn a_create_that_stalls_until_after_its_delete_takes_no_claim() {
    let (world, board) = world(&[]);
    let (it, properties) = (world.sandbox.resource("app", "It", ENTRY), entry("slow", "x"));
    let create = it.create(properties.clone());
    let mut stalled = pin!(world.send(&create));
    timeout(Duration::from_secs(1), stalled.as_mut()).await.unwrap_err();
    sleep(Duration::from_secs(30)).await;
    world.ok(it.delete("made-up", properties)).await;

    failed(stalled.await, &["overtaken"]);
    assert_eq!(board.take_calls(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_adopted_setting_goes_back_to_its_other_holder_or_to_its_first_value() {
    let (world, board) = world(&[("a", "earlier")]);
    let (mut old, mut new) = (world.stack("old"), world.stack("new"));
    old.add("It", SETTING, entry("a", "x")).deployed().await;
    new.add("It", SETTING, adopting("a", "y")).rolled_back().await;
    assert_eq!(board.entries(), ["a: x"]);

    new.add("It", SETTING, adopting("a", "y")).deployed().await;
    old.delete().await;
    assert_eq!(board.entries(), ["a: y"]);
    new.delete().await;
    assert_eq!(board.entries(), ["a: earlier"]);
}

#[tokio::test(start_paused = true)]
async fn a_replacement_is_not_taken_for_the_rename_of_a_sibling() {
    let (world, board) = world(&[]);
    let mut stack = world.stack("app");
    stack.add("One", ENTRY, entry("a", "x")).add("Other", ENTRY, entry("b", "x")).deployed().await;
    let reason = stack.update("One", entry("b", "x")).remove("Other").failed().await;
    assert!(reason.contains("belongs to app/Other") && !reason.contains("differ"), "{reason}");
    assert_eq!(board.entries(), ["a: x", "b: x"]);
}

/// Every later release has to find this record under this key, and read it.
#[tokio::test(start_paused = true)]
async fn a_stored_claim_of_format_2_refuses_another_stack_and_restores_its_setting() {
    const RECORD: &str = r#"{"format": 2, "nonce": "", "lease": null, "record": {"ownership": {
        "thing": "Custom::Setting {\"Name\":\"a\"}", "token": "5a5e7bd00aaf9a7053623cb9", "was_found": false,
        "holders": [{
            "token": "5a5e7bd00aaf9a7053623cb9", "owner": "app/It", "stack": "app", "arrival": "created",
            "is_complete": true, "properties": "2a01f17e5dbdb0931aa4f613", "remembered": {"value": "earlier"}
        }],
        "last_holder": null, "changed": 1800000000000
    }}}"#;
    let (world, board) = world(&[("a", "x")]);
    world.sandbox.put_object(STATE_BUCKET, "cfnkit-claim/fef125db3970d18966fbc589.json", RECORD);
    assert!(
        world.stack("other").add("It", SETTING, entry("a", "y")).failed().await.contains("belongs to app/It")
    );

    let id = "cfnkit-5a5e7bd00aaf9a7053623cb9-2a01f17e5dbdb0931aa4f613";
    world.ok(world.sandbox.resource("app", "It", SETTING).delete(id, entry("a", "x"))).await;
    assert_eq!(board.entries(), ["a: earlier"]);
}

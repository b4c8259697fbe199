//! Physical ids that another provider issued.

use cfnkit_testing::{InMemory, STATE_BUCKET, failed};

use crate::board::{ENTRY, entry, world};
use crate::{note, with};

const ID: &str = "app_It_AB12CD34";

#[tokio::test(start_paused = true)]
async fn a_migrated_instance_keeps_its_id_through_an_update_and_its_rollback_and_is_deleted() {
    let (world, board) = world(&[("a", "x")]);
    let it = world.sandbox.resource("app", "It", ENTRY);
    for (old, new) in [("x", "y"), ("y", "x")] {
        assert_eq!(world.ok(it.update(ID, entry("a", old), entry("a", new))).await, ID);
        assert_eq!((board.entries(), board.take_calls()), (vec![format!("a: {new}")], vec!["update"]));
    }
    world.ok(it.delete(ID, entry("a", "x"))).await;
    assert_eq!(board.entries(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn the_first_request_may_be_a_delete_or_a_replacement() {
    let (world, board) = world(&[("a", "x"), ("b", "x")]);
    world.ok(world.sandbox.resource("app", "Gone", ENTRY).delete("app-Gone-note", entry("b", "x"))).await;

    let it = world.sandbox.resource("app", "It", ENTRY);
    assert_ne!(world.ok(it.update(ID, entry("a", "x"), entry("c", "x"))).await, ID);
    assert_eq!(board.entries(), ["a: x", "c: x"]);
    world.ok(it.delete(ID, entry("a", "x"))).await;
    assert_eq!(board.entries(), ["c: x"]);
}

#[tokio::test(start_paused = true)]
async fn an_invalid_first_update_rolls_back_to_properties_that_only_the_old_code_took() {
    let (world, board) = world(&[("a", "x")]);
    let it = world.sandbox.resource("app", "It", ENTRY);
    let (old, new) = (with(entry("a", "x"), "Legacy", 1), with(entry("b", "x"), "Legacy", 1));
    failed(world.send(&it.update(ID, old.clone(), new.clone())).await, &["Legacy"]);
    assert_eq!(world.ok(it.update(ID, new, old.clone())).await, ID);
    world.ok(it.delete(ID, old)).await;
    assert_eq!(board.entries(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn the_delete_of_a_cancelled_create_is_never_migrated() {
    let (world, board) = world(&[("a", "theirs")]);
    let it = world.sandbox.resource("app", "It", ENTRY);
    failed(world.send(&it.create(entry("a", "x"))).await, &["did not make it"]);
    world.ok(it.delete("app-It-1A2B3C4D5E6F", entry("a", "x"))).await;
    assert_eq!(board.entries(), ["a: theirs"]);
}

#[tokio::test(start_paused = true)]
async fn an_id_that_is_not_migrated_fails_its_update_rolls_back_and_keeps_its_thing() {
    let (world, board) = world(&[("a", "x")]);
    let it = world.sandbox.resource("app", "It", ENTRY);
    let update = it.update("unknown", entry("a", "x"), entry("a", "y"));
    for _ in 0..2 {
        failed(world.send(&update).await, &["did not make it"]);
    }
    assert_eq!(world.ok(it.update("unknown", entry("a", "y"), entry("a", "x"))).await, "unknown");
    world.ok(it.delete("unknown", entry("a", "x"))).await;
    assert_eq!(board.entries(), ["a: x"]);
}

#[tokio::test(start_paused = true)]
async fn a_type_without_a_migration_handler_replaces_the_instance() {
    let shelf = crate::shelf::Shelf::default();
    let world = InMemory::within(&Default::default(), shelf.provider(), Some(STATE_BUCKET));
    let memo = world.sandbox.resource("app", "Memo", "Custom::Note");
    assert_ne!(world.ok(memo.update(ID, note("a", "x"), note("a", "y"))).await, ID);
    world.ok(memo.delete(ID, note("a", "x"))).await;
    assert_eq!(shelf.notes(), ["a: y"]);
}

#[tokio::test(start_paused = true)]
async fn a_migrated_instance_whose_first_update_is_refused_rolls_back() {
    let (world, board) = world(&[("a", "x")]);
    let [one, other] = ["one", "other"].map(|stack| world.sandbox.resource(stack, "It", ENTRY));
    world.ok(one.update(ID, entry("a", "x"), entry("a", "y"))).await;
    failed(world.send(&other.update(ID, entry("a", "x"), entry("a", "z"))).await, &["belongs to one/It"]);
    assert_eq!(world.ok(other.update(ID, entry("a", "z"), entry("a", "x"))).await, ID);
    assert_eq!(board.entries(), ["a: y"]);
}

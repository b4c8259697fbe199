//! Physical ids, replacement and rollback. They work without a state bucket too.

use cfnkit_testing::{InMemory, STATE_BUCKET, failed};
use serde_json::json;

use crate::{note, with, with_and_without_state, with_state};

#[tokio::test(start_paused = true)]
async fn an_update_in_a_new_process_keeps_the_id() {
    for state_bucket in [Some(STATE_BUCKET), None] {
        let (world, shelf, memo) = crate::setup(state_bucket);
        let id = world.ok(memo.create(note("a", "x"))).await;
        let later = InMemory::within(&world.sandbox, shelf.provider(), state_bucket);
        assert_eq!(later.ok(memo.update(&id, note("a", "x"), note("a", "y"))).await, id);
        assert_eq!((shelf.notes(), shelf.take_calls()), (vec!["a: y".into()], vec!["create", "update"]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_set_in_the_target_replaces_only_when_its_members_change() {
    for (world, _, memo) in with_and_without_state() {
        let labelled =
            |folder, labels: &str| with(note(folder, "x"), "Labels", Vec::from_iter(labels.split(' ')));
        let first = labelled("a", "a b c d e f g h");
        let id = world.ok(memo.create(first.clone())).await;
        assert_eq!(world.ok(memo.update(&id, first.clone(), labelled("a", "h g f e d c b a"))).await, id);
        failed(world.send(&memo.update(&id, first, labelled("a", "a b"))).await, &["Folder a is taken"]);
    }
}

#[tokio::test(start_paused = true)]
async fn ids_keep_the_form_that_stacks_have_stored() {
    let (world, _, memo) = with_state();
    let create = memo.create(note("a", "x"));
    let payload = with(with(create.payload().clone(), "StackId", "stack"), "RequestId", "request");
    let reply = world.invoke(&payload).await.unwrap();
    assert_eq!(reply["PhysicalResourceId"], "cfnkit-5a5e7bd00aaf9a7053623cb9-2a01f17e5dbdb0931aa4f613");
}

#[tokio::test(start_paused = true)]
async fn every_failed_update_echoes_the_id_and_rolls_back() {
    let troubles = ["Fail", "Panic", "Hang"].map(|trouble| ("Trouble", json!(trouble)));
    for (name, value) in
        troubles.into_iter().chain([("Seconds", json!("soon")), ("Text", json!("x".repeat(5000)))])
    {
        for folder in ["a", "elsewhere"] {
            let [stateful, stateless] = with_and_without_state();
            // Only state can find a replacement that was made whole, but was too large to report.
            for (world, shelf, memo) in [stateful].into_iter().chain((name != "Text").then_some(stateless)) {
                let id = world.ok(memo.create(note("a", "x"))).await;
                let bad = with(note(folder, "y"), name, value.clone());
                assert_eq!(
                    failed(world.send(&memo.update(&id, note("a", "x"), bad.clone())).await, &[]).physical_id,
                    id
                );
                assert_eq!(world.ok(memo.update(&id, bad, note("a", "x"))).await, id);
                assert_eq!(shelf.notes(), ["a: x"], "{name} in {folder}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_rollback_of_a_create_that_found_its_name_taken_calls_no_delete() {
    for (world, shelf, memo) in with_and_without_state() {
        shelf.add_foreign("a", "theirs");
        let reply = failed(world.send(&memo.create(note("a", "x"))).await, &["taken"]);
        world.ok(memo.delete(&reply.physical_id, note("a", "x"))).await;
        assert_eq!((shelf.notes(), shelf.take_calls()), (vec!["a: theirs".into()], vec!["create"]));
    }
}

#[tokio::test(start_paused = true)]
async fn the_rollback_of_a_half_done_create_removes_what_it_made() {
    for (world, shelf, memo) in with_and_without_state() {
        let properties = with(note("a", "x"), "Trouble", "Fail");
        let reply = failed(world.send(&memo.create(properties.clone())).await, &[]);
        assert_eq!(shelf.notes(), ["a: x"]);
        world.ok(memo.delete(&reply.physical_id, properties)).await;
        assert_eq!(shelf.notes(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_replacement_destroys_nothing_and_each_delete_removes_only_its_own() {
    for rolls_back in [false, true] {
        for (world, shelf, memo) in with_and_without_state() {
            let old = world.ok(memo.create(note("a", "x"))).await;
            let new = world.ok(memo.update(&old, note("a", "x"), note("b", "x"))).await;
            assert_ne!(new, old);
            assert_eq!(shelf.notes(), ["a: x", "b: x"]);

            let (id, gone, kept) = if rolls_back { (&new, "b", "a: x") } else { (&old, "a", "b: x") };
            for _ in 0..2 {
                world.ok(memo.delete(id, note(gone, "x"))).await;
                assert_eq!(shelf.notes(), [kept]);
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_id_is_not_used_again_when_the_target_comes_back() {
    for (world, _, memo) in with_and_without_state() {
        let first = world.ok(memo.create(note("a", "x"))).await;
        let second = world.ok(memo.update(&first, note("a", "x"), note("b", "x"))).await;
        world.ok(memo.delete(&first, note("a", "x"))).await;
        let third = world.ok(memo.update(&second, note("b", "x"), note("a", "x"))).await;
        assert!(third != first && third != second);
    }
}

#[tokio::test(start_paused = true)]
async fn delete_needs_only_the_target_to_parse() {
    for (world, shelf, memo) in with_and_without_state() {
        let id = world.ok(memo.create(note("a", "x"))).await;
        world.ok(memo.delete(&id, json!({"Folder": "a", "Retired": [], "Seconds": "soon"}))).await;
        assert_eq!(shelf.notes(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn delete_goes_by_the_record_when_not_even_the_target_parses() {
    let (world, shelf, memo) = with_state();
    let id = world.ok(memo.create(note("a", "x"))).await;
    world.ok(memo.delete(&id, json!({"Folder": []}))).await;
    assert_eq!(shelf.notes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_unfamiliar_id_is_deleted_without_touching_anything() {
    for (world, shelf, memo) in with_and_without_state() {
        shelf.add_foreign("a", "theirs");
        world.ok(memo.delete("app-Memo-1A2B3C4D5E6F", note("a", "x"))).await;
        assert_eq!(shelf.take_calls(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_outlives_the_loss_of_its_record() {
    let (world, shelf, memo) = with_state();
    let lose_state = || {
        for key in world.sandbox.objects(STATE_BUCKET).keys() {
            world.sandbox.delete_object(STATE_BUCKET, key);
        }
    };
    let id = world.ok(memo.create(note("a", "x"))).await;
    lose_state();
    assert_eq!(world.ok(memo.update(&id, note("a", "x"), note("a", "y"))).await, id);
    lose_state();
    world.ok(memo.delete(&id, note("a", "y"))).await;
    assert_eq!(shelf.notes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_failed_delete_keeps_its_id_and_can_be_tried_again() {
    for (world, shelf, memo) in with_and_without_state() {
        let id = world.ok(memo.create(note("a", "x"))).await;
        shelf.set_broken(true);
        assert_eq!(failed(world.send(&memo.delete(&id, note("a", "x"))).await, &["broken"]).physical_id, id);
        shelf.set_broken(false);
        world.ok(memo.delete(&id, note("a", "x"))).await;
        assert_eq!(shelf.notes(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_delete_of_a_failed_create_spares_what_a_later_try_made() {
    for by_update in [false, true] {
        let (world, shelf, memo) = with_state();
        let create = memo.create(note("a", "x"));
        shelf.set_broken(true);
        let failure = failed(world.send(&create).await, &[]).physical_id;
        shelf.set_broken(false);

        // With rollback off, the stack is mended first and the failure is cleaned up after.
        let retry =
            if by_update { memo.update(&failure, note("a", "x"), note("a", "x")) } else { create.retried() };
        let id = world.ok(retry).await;
        world.ok(memo.delete(&failure, note("a", "x"))).await;
        assert_eq!(shelf.notes(), ["a: x"]);
        world.ok(memo.delete(&id, note("a", "x"))).await;
        assert_eq!(shelf.notes(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_update_rolls_back_though_the_rollback_is_refused_too() {
    let (world, shelf, memo) = with_state();
    let created = world.send(&memo.create(note("a", "x"))).await;
    shelf.add_foreign("a", "theirs");
    failed(world.send(&memo.update(&created.physical_id, note("a", "x"), note("a", "y"))).await, &["taken"]);
    assert_eq!(world.send(&memo.update(&created.physical_id, note("a", "y"), note("a", "x"))).await, created);
}

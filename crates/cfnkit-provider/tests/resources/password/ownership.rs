//! Whose parameter it is.

use std::time::Duration;

use cfnkit_testing::STATE_BUCKET;
use tokio::time::Instant;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_renamed_logical_id_keeps_its_password_whether_the_stack_completes_or_rolls_back() {
    for completes in [true, false] {
        let (world, old, old_id) = created().await;
        let first = stored(&world);
        let new = resource(&world, "app", "Renamed");
        let new_id = world.ok(new.create(salted("1"))).await;
        let mut both = [(old, old_id), (new, new_id)];
        both.rotate_left(usize::from(!completes));
        let [(gone, gone_id), (live, live_id)] = both;

        world.ok(gone.delete(&gone_id, salted("1"))).await;
        assert_eq!(stored(&world), first);
        world.ok(live.update(&live_id, salted("1"), salted("2"))).await;
        assert_ne!(stored(&world).value, first.value);
        world.ok(live.delete(&live_id, salted("2"))).await;
        assert!(world.sandbox.parameters().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn another_owners_name_is_refused_and_left_alone() {
    let (world, ..) = created().await;
    let first = stored(&world);
    for (stack, salt, phrase) in [("other", "1", "Adopt: true"), ("app", "2", "two deployments")] {
        let rival = resource(&world, stack, "Rival");
        world.sandbox.inject(Fault::stale_read().on(GetParameterHistory));
        let reply = failed(world.send(&rival.create(salted(salt))).await, &["belongs to app/Db", phrase]);
        world.ok(rival.delete(&reply.physical_id, salted(salt))).await;
        assert_eq!(stored(&world), first);
    }
}

#[tokio::test(start_paused = true)]
async fn a_strangers_parameter_is_refused_even_if_ssm_hides_it_at_first() {
    for stale_reads in [0, 1] {
        let world = world();
        world.sandbox.put_parameter(REGION, NAME, "SecureString", "theirs", None);
        world.sandbox.inject(Fault::stale_read().on(GetParameterHistory).times(stale_reads));
        let db = resource(&world, "app", "Db");
        let reply = failed(world.send(&db.create(salted("1"))).await, &[NAME, "exists"]);
        world.ok(db.delete(&reply.physical_id, salted("1"))).await;
        assert_eq!(stored(&world).value, "theirs");
    }
}

#[tokio::test(start_paused = true)]
async fn a_parameter_that_took_our_name_is_neither_rotated_nor_deleted() {
    let (world, db, id) = created().await;
    world.sandbox.delete_parameter(REGION, NAME);
    world.sandbox.put_parameter(REGION, NAME, "SecureString", "theirs", None);
    failed(world.send(&db.update(&id, salted("1"), salted("2"))).await, &["did not make it"]);
    world.ok(db.update(&id, salted("2"), salted("1"))).await;
    world.ok(db.delete(&id, salted("1"))).await;
    assert_eq!(stored(&world).value, "theirs");
}

#[tokio::test(start_paused = true)]
async fn a_retained_or_foreign_password_is_adopted_unchanged_and_never_deleted() {
    let foreign = world();
    foreign.sandbox.put_parameter(REGION, NAME, "SecureString", "theirs", None);
    for world in [created().await.0, foreign] {
        let (first, adopting) = (stored(&world), |salt| with(salted(salt), "Adopt", true));
        let heir = resource(&world, "next", "Db");
        let id = world.ok(heir.create(adopting("a"))).await;
        assert_eq!(stored(&world), first);

        world.ok(heir.update(&id, adopting("a"), adopting("b"))).await;
        assert_ne!(stored(&world).value, first.value);
        world.ok(heir.update(&id, adopting("b"), adopting("a"))).await;
        world.ok(heir.delete(&id, adopting("a"))).await;
        assert_eq!(stored(&world).value, first.value);
    }
}

#[tokio::test(start_paused = true)]
async fn of_two_resources_with_one_name_an_edit_of_one_does_not_undo_the_others_rotation() {
    let (world, db, id) = created().await;
    let twin = resource(&world, "app", "Twin");
    let twin_id = world.ok(twin.create(salted("1"))).await;
    world.ok(db.update(&id, salted("1"), salted("2"))).await;
    let second = stored(&world);
    world.ok(twin.update(&twin_id, salted("1"), salted("1"))).await;
    world.ok(twin.update(&twin_id, salted("1"), salted("2"))).await;
    assert_eq!(stored(&world), second);
}

#[tokio::test(start_paused = true)]
async fn an_unnamed_password_is_kept_through_a_replacement_that_gives_it_its_own_name() {
    let world = world();
    let db = resource(&world, "app", "Db");
    let reply = succeeded(world.send(&db.create(json!({}))).await);
    let before = world.sandbox.parameters();
    let named = json!({"Name": reply.data["Name"].as_str().unwrap().strip_prefix("/cfnkit/secrets/")});
    assert_ne!(world.ok(db.update(&reply.physical_id, json!({}), named)).await, reply.physical_id);
    world.ok(db.delete(&reply.physical_id, json!({}))).await;
    assert_eq!(world.sandbox.parameters(), before);
}

#[tokio::test(start_paused = true)]
async fn a_create_that_died_is_removed_and_its_name_rests_before_it_is_used_again() {
    let world = world();
    let db = resource(&world, "app", "Db");
    die_after(&world, PutParameter, &db.create(salted("1"))).await;
    world.ok(db.delete("app-Db-MADEUP", salted("1"))).await;
    assert!(world.sandbox.parameters().is_empty());

    let deleted = Instant::now();
    world.ok(resource(&world, "next", "Db").create(salted("1"))).await;
    assert!(deleted.elapsed() >= Duration::from_secs(30));
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_lost_its_state_recognises_its_password_and_keeps_it() {
    let (world, db, id) = created().await;
    let first = stored(&world);
    let bucket = format!("{STATE_BUCKET}-new");
    world.sandbox.create_bucket(&bucket);
    let world = InMemory::within(&world.sandbox, cfnkit_provider::provider(), Some(&bucket));
    world.ok(db.update(&id, salted("1"), salted("1"))).await;
    world.ok(db.delete(&id, salted("1"))).await;
    assert_eq!(stored(&world), first);
}

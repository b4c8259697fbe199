//! When a password changes, and when it must not.

use super::*;

#[tokio::test(start_paused = true)]
async fn an_unrelated_edit_changes_nothing() {
    let (world, db, id) = created().await;
    let first = stored(&world);
    assert_eq!((first.kind.as_str(), first.value.len()), ("SecureString", 30));
    let edits = [
        ("ServiceTimeout", "60"),
        ("Length", "30"),
        ("MinDigits", "1"),
        ("ExcludeCharacters", "@/"),
        ("KmsKeyId", ""),
    ];
    for (name, value) in edits {
        let reply = succeeded(world.send(&db.update(&id, salted("1"), with(salted("1"), name, value))).await);
        assert_eq!((&reply.physical_id, &reply.data["Version"], &stored(&world)), (&id, &json!("1"), &first));
    }
}

#[tokio::test(start_paused = true)]
async fn a_rollback_restores_the_password_even_if_ssm_has_not_yet_shown_the_rotation() {
    for rotated in [salted("2"), with(salted("1"), "Length", 20)] {
        let (world, db, id) = created().await;
        let first = stored(&world).value;
        assert_eq!(world.ok(db.update(&id, salted("1"), rotated.clone())).await, id);
        assert_ne!(stored(&world).value, first);

        world.sandbox.inject(Fault::stale_read().on(GetParameterHistory).times(3));
        let reply = succeeded(world.send(&db.update(&id, rotated, salted("1"))).await);
        assert_eq!((stored(&world).value, &reply.data["Version"]), (first, &json!("3")));
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_rotation_rolls_back_whether_or_not_it_was_written() {
    for fault in [Fault::access_denied(), Fault::reset_after()] {
        let (world, db, id) = created().await;
        let first = stored(&world).value;
        world.sandbox.inject(fault.on(PutParameter).always());
        failed(world.send(&db.update(&id, salted("1"), salted("2"))).await, &["ssm:PutParameter", NAME]);
        world.sandbox.clear_faults();
        world.ok(db.update(&id, salted("2"), salted("1"))).await;
        assert_eq!(stored(&world).value, first);
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_after_the_write_does_not_write_twice() {
    let world = world();
    let db = resource(&world, "app", "Db");
    let create = db.create(salted("1"));
    die_after(&world, PutParameter, &create).await;
    let first = stored(&world);
    let id = world.ok(create).await;
    assert_eq!(stored(&world), first);

    let rotate = db.update(&id, salted("1"), salted("2"));
    die_after(&world, PutParameter, &rotate).await;
    let second = stored(&world);
    world.ok(rotate).await;
    assert_eq!((second.version, &stored(&world)), (2, &second));

    world.ok(db.update(&id, salted("2"), salted("1"))).await;
    assert_eq!(stored(&world).value, first.value);
}

#[tokio::test(start_paused = true)]
async fn a_create_survives_throttling_a_collision_and_a_lost_answer() {
    let world = world();
    world.sandbox.inject(Fault::slow_down().on(PutParameter).times(6));
    world.sandbox.inject(Fault::error(400, "TooManyUpdates", "").on(PutParameter));
    world.sandbox.inject(Fault::reset_after().on(PutParameter));
    world.ok(resource(&world, "app", "Db").create(salted("1"))).await;
    assert_eq!((world.sandbox.pending_faults(), stored(&world).version), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn another_key_keeps_the_password() {
    let (world, db, id) = created().await;
    let first = stored(&world).value;
    world.ok(db.update(&id, salted("1"), with(salted("1"), "KmsKeyId", "alias/mine"))).await;
    assert_eq!((stored(&world).value, stored(&world).key_id), (first, Some("alias/mine".into())));
}

#[tokio::test(start_paused = true)]
async fn a_password_that_was_set_by_hand_survives_an_edit_and_a_rolled_back_rotation() {
    let (world, db, id) = created().await;
    world.sandbox.put_parameter(REGION, NAME, "SecureString", "by-hand", None);
    world.ok(db.update(&id, salted("1"), salted("1"))).await;
    world.ok(db.update(&id, salted("1"), salted("2"))).await;
    world.ok(db.update(&id, salted("2"), salted("1"))).await;
    assert_eq!(stored(&world).value, "by-hand");
}

#[tokio::test(start_paused = true)]
async fn a_password_that_was_deleted_is_replaced_only_on_request() {
    let (world, db, id) = created().await;
    world.sandbox.delete_parameter(REGION, NAME);
    let rekeyed = with(salted("1"), "KmsKeyId", "alias/mine");
    failed(world.send(&db.update(&id, salted("1"), rekeyed.clone())).await, &["is gone", "Salt"]);
    world.ok(db.update(&id, rekeyed, salted("1"))).await;
    assert!(world.sandbox.parameters().is_empty());

    world.ok(db.update(&id, salted("1"), salted("2"))).await;
    assert_eq!(stored(&world).version, 1);
}

#[tokio::test(start_paused = true)]
async fn a_history_that_has_overflowed_still_rolls_back_and_is_deleted() {
    let (world, db, id) = created().await;
    for salt in 2..=105 {
        world.ok(db.update(&id, json!({}), salted(&salt.to_string()))).await;
    }
    let last = stored(&world).value;
    world.ok(db.update(&id, salted("105"), salted("106"))).await;
    world.ok(db.update(&id, salted("106"), salted("105"))).await;
    assert_eq!(stored(&world).value, last);
    world.ok(db.delete(&id, salted("105"))).await;
    assert!(world.sandbox.parameters().is_empty());
}

#[tokio::test(start_paused = true)]
async fn properties_that_cannot_be_met_are_refused_before_any_write() {
    let world = world();
    for (properties, phrase) in [
        (json!({"Length": 8, "MinDigits": 6}), "Length must be at least 9"),
        (json!({"MinSymbols": 1, "ExcludeCharacters": "+-._"}), "MinSymbols cannot be met"),
        (json!({"Name": "../shared/db"}), "Write a relative name"),
        (json!({"Name": "/cfnkit/secrets/db"}), "Write a relative name"),
        (json!({"Name": "db:1"}), "Write a relative name"),
        (json!({"Adopt": true}), "needs the Name"),
        (json!({"ReturnValue": true}), "AllowReturnValue"),
    ] {
        failed(world.send(&resource(&world, "app", "Db").create(properties)).await, &[phrase]);
    }
    assert!(world.sandbox.parameters().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_new_password_suits_elasticache_and_oracle_and_other_symbols_can_be_asked_for() {
    let world = world();
    let mut stack = world.stack("app");
    let twenty = (0..20)
        .fold(stack.change(), |change, n| change.add(&format!("P{n}"), "Custom::GenPasswd", json!({})));
    twenty.deployed().await;
    for password in world.sandbox.parameters().into_values().map(|it| it.value) {
        let symbols: String = password.chars().filter(|c| !c.is_ascii_alphanumeric()).collect();
        assert!((16..=30).contains(&password.len()) && !symbols.is_empty(), "{password}");
        assert!(symbols.chars().all(|c| "!&#$^<>-".contains(c)), "{password}");
    }
    stack
        .add("Db", "Custom::GenPasswd", json!({"Name": "db", "ExcludeCharacters": "-", "MinSymbols": 2}))
        .deployed()
        .await;
    assert!(stored(&world).value.matches(['+', '.', '_']).count() >= 2);
}

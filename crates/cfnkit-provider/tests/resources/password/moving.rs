//! Changes that write a password again, and must not change it.

use cfnkit_testing::Operation::GetParameter;
use cfnkit_testing::{STATE_BUCKET, TestStack};

use super::*;

const TYPE: &str = "Custom::GenPasswd";

/// The password that the resource's `Version` names, and the parameter's latest value.
fn passwords(world: &InMemory, stack: &TestStack) -> [String; 2] {
    let attribute = |name: &str| stack["Db"].attributes[name].as_str().unwrap().to_owned();
    let history = world.sandbox.parameter_history(REGION, &attribute("Name"));
    let named = history.iter().find(|it| it.version.to_string() == attribute("Version"));
    [named, history.last()].map(|it| it.unwrap().value.clone())
}

#[tokio::test(start_paused = true)]
async fn a_new_name_keeps_the_password_unless_the_recipe_changes_too() {
    for first in [json!({"Salt": "1"}), salted("1")] {
        let world = world();
        let mut stack = world.stack("app");
        stack.add("Db", TYPE, first).deployed().await;
        let (password, before) = (passwords(&world, &stack), world.sandbox.parameters());

        stack.update("Db", with(salted("1"), "Name", "moved")).rolled_back().await;
        assert_eq!(world.sandbox.parameters(), before);
        stack.update("Db", with(salted("1"), "Name", "moved")).deployed().await;
        assert_eq!((passwords(&world, &stack), world.sandbox.parameters().len()), (password.clone(), 1));

        stack.update("Db", with(salted("2"), "Name", "rotated")).deployed().await;
        assert_ne!(passwords(&world, &stack), password);
    }
}

#[tokio::test(start_paused = true)]
async fn a_direct_callers_new_name_keeps_the_password() {
    let world = world();
    let mut values = Vec::new();
    for name in ["db", "moved"] {
        let call = json!({"ResourceType": TYPE, "RequestType": "Update", "Owner": "db", "ResourceProperties": {"Name": name}});
        world.invoke(&call).await.unwrap();
        values.extend(world.sandbox.parameters().into_values().map(|it| it.value));
    }
    assert_eq!((values.len(), &values[0]), (2, &values[1]));
}

#[tokio::test(start_paused = true)]
async fn a_value_that_was_set_by_hand_stays_the_latest_and_never_becomes_the_stacks_password() {
    let edits = [("KmsKeyId", "alias/mine", false), ("Name", "moved", false), ("Salt", "2", true)];
    for ((name, value, rolls_back), is_interrupted) in
        edits.into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let world = world();
        let mut stack = world.stack("app");
        stack.add("Db", TYPE, salted("1")).deployed().await;
        let password = stored(&world).value;
        world.sandbox.put_parameter(REGION, NAME, "SecureString", "by-hand", None);

        let edited = with(salted("1"), name, value);
        if is_interrupted {
            world.sandbox.inject(Fault::access_denied().on(PutParameter).skip(usize::from(!rolls_back)));
            stack.update("Db", edited).failed().await;
        } else if rolls_back {
            stack.update("Db", edited).rolled_back().await;
        } else {
            stack.update("Db", edited).deployed().await;
        }
        assert_eq!(passwords(&world, &stack), [password, "by-hand".into()], "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn no_older_version_of_the_record_rotates_the_password() {
    let rotated = async || {
        let (world, db, id) = created().await;
        world.ok(db.update(&id, salted("1"), salted("2"))).await;
        (world, db, id)
    };
    let versions = |world: &InMemory| {
        let all = world.sandbox.object_versions(STATE_BUCKET).into_iter();
        all.filter(|it| it.key == "password/db.json").map(|it| it.object).collect::<Vec<_>>()
    };
    let count = versions(&rotated().await.0).len();
    assert!(count >= 6);
    for index in 0..count {
        let (world, db, id) = rotated().await;
        let before = stored(&world);
        world.sandbox.put_object(STATE_BUCKET, "password/db.json", versions(&world).remove(index).body);
        let reply = succeeded(
            world.send(&db.update(&id, salted("2"), with(salted("2"), "ServiceTimeout", 600))).await,
        );
        assert_eq!((stored(&world), &reply.data["Version"]), (before, &json!("2")), "version {index}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_older_or_lost_record_neither_rotates_a_password_that_moves_nor_spoils_a_rollback() {
    for (is_lost, edit) in
        [(false, ("Name", "moved")), (true, ("Name", "moved")), (false, ("Salt", "3")), (true, ("Salt", "3"))]
    {
        let world = world();
        let mut stack = world.stack("app");
        stack.add("Db", TYPE, salted("1")).deployed().await;
        let older = world.sandbox.object(STATE_BUCKET, "password/db.json").unwrap().body;
        stack.update("Db", salted("2")).deployed().await;
        let before = passwords(&world, &stack);
        world.sandbox.put_object(STATE_BUCKET, "password/db.json", older);
        for key in world.sandbox.objects(STATE_BUCKET).keys().filter(|_| is_lost) {
            world.sandbox.delete_object(STATE_BUCKET, key);
        }

        let change = stack.update("Db", with(salted("2"), edit.0, edit.1));
        _ = if edit.0 == "Name" { change.deployed().await } else { change.rolled_back().await };
        assert_eq!(passwords(&world, &stack), before, "{edit:?}, lost: {is_lost}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_password_that_a_forgotten_holder_rotated_is_not_deleted() {
    let world = world();
    let (mut old, mut new) = (world.stack("old"), world.stack("new"));
    old.add("Db", TYPE, salted("1")).deployed().await;
    let older = world.sandbox.object(STATE_BUCKET, "password/db.json").unwrap().body;
    new.add("Db", TYPE, with(salted("1"), "Adopt", true)).deployed().await;
    new.update("Db", with(salted("2"), "Adopt", true)).deployed().await;
    world.sandbox.put_object(STATE_BUCKET, "password/db.json", older);
    old.delete().await;
    assert_eq!(stored(&world).version, 2);
}

#[tokio::test(start_paused = true)]
async fn moving_back_to_a_retained_name_keeps_the_password() {
    let (world, db, retained) = created().await;
    let moved = |salt| with(salted(salt), "Name", "moved");
    let id = world.ok(db.update(&retained, salted("1"), moved("1"))).await;
    world.ok(db.update(&id, moved("1"), moved("2"))).await;
    world.ok(db.update(&id, moved("2"), salted("2"))).await;
    assert_eq!(stored(&world).value, world.sandbox.parameter(REGION, "/cfnkit/secrets/moved").unwrap().value);
}

#[tokio::test(start_paused = true)]
async fn a_value_set_by_hand_that_cannot_be_read_stops_a_new_key_but_no_rotation_or_rollback() {
    let world = world();
    let mut stack = world.stack("app");
    stack.add("Db", TYPE, salted("1")).deployed().await;
    let password = stored(&world).value;
    world.sandbox.put_parameter(REGION, NAME, "SecureString", "by-hand", None);
    world.sandbox.inject(Fault::access_denied().on(GetParameter).resource(&format!("{NAME}:2")).always());

    assert!(
        stack
            .update("Db", with(salted("1"), "KmsKeyId", "alias/mine"))
            .failed()
            .await
            .contains("set by hand")
    );
    assert_eq!(passwords(&world, &stack), [password.clone(), "by-hand".into()]);
    stack.update("Db", salted("2")).rolled_back().await;
    assert_eq!(passwords(&world, &stack)[0], password);
}

#[tokio::test(start_paused = true)]
async fn an_adoption_takes_the_latest_value_whatever_the_recipe() {
    let (world, ..) = created().await;
    world.sandbox.put_parameter(REGION, NAME, "SecureString", "by-hand", None);
    let mut heir = world.stack("heir");
    heir.add("Db", TYPE, with(salted("1"), "Adopt", true)).deployed().await;
    assert_eq!(passwords(&world, &heir), ["by-hand", "by-hand"]);
}

#[tokio::test(start_paused = true)]
async fn an_adopted_password_that_a_rotation_made_again_is_deleted() {
    let world = world();
    let mut stack = world.stack("app");
    world.sandbox.put_parameter(REGION, NAME, "SecureString", "theirs", None);
    stack.add("Db", TYPE, with(salted("1"), "Adopt", true)).deployed().await;
    world.sandbox.delete_parameter(REGION, NAME);
    stack.update("Db", salted("2")).deployed().await;
    stack.delete().await;
    assert!(world.sandbox.parameters().is_empty());
}

//! Publishing.

use super::*;

const AS_PUBLISHED: [&str; 2] = ["eu-west-1=a", "us-east-1=a"];

#[tokio::test(start_paused = true)]
async fn copies_follow_the_regions_and_one_that_is_right_is_not_written_again() {
    let (world, cidr, id) = published().await;
    assert_eq!(copies(&world), AS_PUBLISHED);
    let reply =
        succeeded(world.send(&cidr.update(&id, shared("a", &[EU]), shared("a", &[AP, REGION]))).await);
    assert_eq!(copies(&world), ["ap-south-1=a", "us-east-1=a"]);
    assert_eq!((&reply.data["Name"], &reply.data["Version"]), (&json!(NAME), &json!("1")));
    world.ok(cidr.delete(&id, json!({}))).await;
    assert!(world.sandbox.parameters().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_failure_half_way_through_the_regions_converges_on_retry_and_on_rollback() {
    let (old, new) = (shared("a", &[EU]), shared("b", &[AP]));
    for (operation, region) in [(GetParameterHistory, AP), (PutParameter, AP), (DeleteParameter, EU)] {
        for (next, expected) in [(&new, ["ap-south-1=b", "us-east-1=b"]), (&old, AS_PUBLISHED)] {
            let (world, cidr, id) = published().await;
            world.sandbox.inject(Fault::access_denied().on(operation).key_prefix(region));
            failed(world.send(&cidr.update(&id, old.clone(), new.clone())).await, &["is denied", region]);
            world.ok(cidr.update(&id, json!({}), next.clone())).await;
            assert_eq!(copies(&world), expected);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_that_died_half_way_is_finished_or_removed() {
    for is_redelivered in [true, false] {
        let world = world();
        let cidr = publisher(&world, "net", "Cidr");
        let create = cidr.create(shared("a", &[EU]));
        die_after(&world, PutParameter, &create).await;
        world
            .ok(if is_redelivered { create } else { cidr.delete("net-Cidr-MADEUP", shared("a", &[EU])) })
            .await;
        assert_eq!(copies(&world), if is_redelivered { &AS_PUBLISHED[..] } else { &[] });
    }
}

#[tokio::test(start_paused = true)]
async fn a_stale_read_neither_skips_a_rollback_nor_leaves_a_copy() {
    let (world, cidr, id) = published().await;
    world.ok(cidr.update(&id, shared("a", &[EU]), shared("b", &[EU, AP]))).await;
    world.sandbox.inject(Fault::stale_read().on(GetParameterHistory).times(4));
    world.ok(cidr.update(&id, shared("b", &[EU, AP]), shared("a", &[EU]))).await;
    assert_eq!(copies(&world), AS_PUBLISHED);
}

#[tokio::test(start_paused = true)]
async fn text_can_become_a_list_and_text_again() {
    let (world, cidr, id) = published().await;
    for (value, kind) in [(json!(["a", "b"]), "StringList"), (json!("a,b"), "String")] {
        world.ok(cidr.update(&id, json!({}), shared(value, &[EU]))).await;
        let copy = world.sandbox.parameter(EU, NAME).unwrap();
        assert_eq!((copy.kind.as_str(), copy.value.as_str()), (kind, "a,b"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_renamed_logical_id_keeps_the_value_whether_the_stack_completes_or_rolls_back() {
    for gone in [0, 1] {
        let (world, old, old_id) = published().await;
        let before = world.sandbox.parameters();
        let new = publisher(&world, "net", "Renamed");
        let new_id = world.ok(new.create(shared("a", &[EU]))).await;
        let both = [old.delete(&old_id, json!({})), new.delete(&new_id, json!({}))];
        world.ok(both[gone].clone()).await;
        assert_eq!(world.sandbox.parameters(), before);
        world.ok(both[1 - gone].clone()).await;
        assert!(world.sandbox.parameters().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn another_owners_name_is_refused_unless_it_is_adopted() {
    let (world, cidr, id) = published().await;
    for (stack, value, phrase) in [("other", "a", "Adopt: true"), ("net", "b", "two deployments")] {
        let (rival, properties) = (publisher(&world, stack, "Rival"), shared(value, &[EU]));
        let reply =
            failed(world.send(&rival.create(properties.clone())).await, &["belongs to net/Cidr", phrase]);
        world.ok(rival.delete(&reply.physical_id, properties)).await;
        assert_eq!(copies(&world), AS_PUBLISHED);
    }
    world.ok(publisher(&world, "heir", "Cidr").create(with(shared("b", &[EU]), "Adopt", true))).await;
    world.ok(cidr.delete(&id, json!({}))).await;
    assert_eq!(copies(&world), ["eu-west-1=b", "us-east-1=b"]);
}

#[tokio::test(start_paused = true)]
async fn a_move_to_other_regions_keeps_each_copy_until_the_resource_that_wants_it_goes() {
    for (gone, left) in [(0, ["ap-south-1=a", "us-east-1=a"]), (1, AS_PUBLISHED)] {
        let (world, old, old_id) = published().await;
        let heir = publisher(&world, "heir", "Cidr");
        let heir_id = world.ok(heir.create(with(shared("a", &[AP]), "Adopt", true))).await;
        assert_eq!(copies(&world), ["ap-south-1=a", "eu-west-1=a", "us-east-1=a"]);
        world.ok([old.delete(&old_id, json!({})), heir.delete(&heir_id, json!({}))][gone].clone()).await;
        assert_eq!(copies(&world), left);
    }
}

#[tokio::test(start_paused = true)]
async fn a_strangers_parameter_in_any_region_stops_every_write_and_is_never_deleted() {
    let world = world();
    world.sandbox.put_parameter(EU, NAME, "String", "theirs", None);
    let cidr = publisher(&world, "net", "Cidr");
    let reply = failed(world.send(&cidr.create(shared("a", &[EU]))).await, &[EU, "did not make it"]);
    world.ok(cidr.delete(&reply.physical_id, shared("a", &[EU]))).await;
    assert_eq!(copies(&world), ["eu-west-1=theirs"]);

    let id = world.ok(cidr.create(with(shared("a", &[EU]), "Adopt", true))).await;
    world.ok(cidr.delete(&id, json!({}))).await;
    assert_eq!(copies(&world), ["eu-west-1=a"]);
}

#[tokio::test(start_paused = true)]
async fn what_ssm_cannot_hold_is_refused_before_any_write() {
    let world = world();
    for (properties, phrase) in [
        (shared("", &[]), "Value is empty"),
        (shared(json!([]), &[]), "Value is empty"),
        (shared("é".repeat(2049), &[]), "4098 bytes"),
        (shared("{{name}}", &[]), "Encode it"),
        (shared("{{resolve:secretsmanager:db}}", &[]), "Share the secret's name"),
        (shared(json!(["a", "b,c"]), &[]), "Value[1]"),
        (shared("a", &["Ireland"]), "such as eu-west-1"),
        (with(shared("a", &[]), "Name", "../secrets/db"), "Write a relative name"),
        (with(shared("a", &[]), "Name", "_readers/net"), "Write a relative name"),
    ] {
        failed(world.send(&publisher(&world, "net", "Cidr").create(properties)).await, &[phrase]);
    }
    assert!(world.sandbox.parameters().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_history_that_has_overflowed_still_tells_an_adopted_copy_from_one_that_was_made() {
    let world = world();
    world.sandbox.put_parameter(EU, NAME, "String", "theirs", None);
    let cidr = publisher(&world, "net", "Cidr");
    let adopting = |value: u32| with(shared(value.to_string(), &[EU]), "Adopt", true);
    let id = world.ok(cidr.create(adopting(0))).await;
    for value in 1..=101 {
        world.ok(cidr.update(&id, adopting(value - 1), adopting(value))).await;
    }
    world.ok(cidr.delete(&id, adopting(101))).await;
    assert_eq!(copies(&world), ["eu-west-1=101"]);
}

#[tokio::test(start_paused = true)]
async fn a_process_that_is_throttled_at_every_write_goes_on_retrying() {
    let world = world();
    for number in 0..20 {
        world.sandbox.inject(Fault::slow_down().on(PutParameter).times(9));
        let value = with(shared("a", &[]), "Name", format!("value-{number}"));
        world.ok(publisher(&world, "net", &format!("Value{number}")).create(value)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn the_rollback_of_an_adoption_restores_what_was_there() {
    const TYPE: &str = "Custom::SharedValue";
    let adopting = |value: Value, regions| with(shared(value, regions), "Adopt", true);
    let (world, ..) = published().await;
    world.sandbox.put_parameter(AP, NAME, "String", "theirs", Some("Set by hand"));
    let described = || {
        world
            .sandbox
            .parameters()
            .into_values()
            .map(|it| (it.value, it.kind, it.description))
            .collect::<Vec<_>>()
    };
    let (before, mut heir) = (described(), world.stack("heir"));

    heir.add("Cidr", TYPE, adopting("b".into(), &[EU, AP])).rolled_back().await;
    assert_eq!(described(), before);
    heir.add("Cidr", TYPE, adopting(json!(["b", "c"]), &[EU])).rolled_back().await;
    assert_eq!(described(), before);
    world.sandbox.inject(Fault::access_denied().on(PutParameter).key_prefix(EU));
    heir.add("Cidr", TYPE, adopting("b".into(), &[EU, AP])).failed().await;
    assert_eq!(copies(&world), ["ap-south-1=theirs", "eu-west-1=a", "us-east-1=a"]);

    heir.add("Cidr", TYPE, adopting("b".into(), &[])).deployed().await;
    heir.update("Cidr", adopting("b".into(), &[AP])).rolled_back().await;
    assert_eq!(copies(&world), ["ap-south-1=theirs", "eu-west-1=a", "us-east-1=b"]);
}

#[tokio::test(start_paused = true)]
async fn a_change_of_type_is_refused_before_the_deletion_unless_it_and_its_rollback_have_time() {
    let world = world();
    let mut stack = world.stack("net");
    let within = |seconds, value: Value| with(shared(value, &[EU]), "ServiceTimeout", seconds);
    stack.add("Cidr", "Custom::SharedValue", within(30, "a".into())).deployed().await;
    for seconds in [30, 120] {
        assert!(
            stack
                .update("Cidr", within(seconds, json!(["b"])))
                .failed()
                .await
                .contains("Raise ServiceTimeout")
        );
        assert_eq!(copies(&world), AS_PUBLISHED);
    }
    stack.update("Cidr", within(120, "a".into())).deployed().await;
    stack.update("Cidr", within(120, json!(["b"]))).rolled_back().await;
    assert_eq!(copies(&world), AS_PUBLISHED);
}

#[tokio::test(start_paused = true)]
async fn an_adoption_by_a_new_name_is_undone_however_the_replacement_is_rolled_back() {
    for is_swapped in [false, true] {
        let world = world();
        let mut stack = world.stack("net");
        world.sandbox.put_parameter(REGION, NAME, "String", "theirs", None);
        stack.add("Cidr", "Custom::SharedValue", with(shared("a", &[]), "Name", "other")).deployed().await;
        stack
            .update("Cidr", with(shared("a", &[]), "Adopt", true))
            .swap_replacements(is_swapped)
            .rolled_back()
            .await;
        assert_eq!(copies(&world), ["us-east-1=theirs"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_value_that_was_never_written_rolls_back_in_seconds_however_many_regions_it_has() {
    let world = world();
    let regions: Vec<_> = (1..=20).map(|n| format!("eu-test-{n}")).collect();
    let properties = json!({"Name": "net/cidr", "Value": "a", "Regions": regions, "ServiceTimeout": 20});
    world.sandbox.inject(Fault::access_denied().on(PutParameter).always());
    assert!(
        world
            .stack("net")
            .add("Cidr", "Custom::SharedValue", properties)
            .failed()
            .await
            .contains("is denied")
    );
}

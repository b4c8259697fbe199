//! The provider dies, or stalls, at every point.

use std::time::Duration;

use cfnkit_testing::{Environment, Event, Fault, Function, Gate, Operation};
use tokio::time::sleep;

use super::*;

/// Kills the provider at its `call`th AWS call. Returns false if it finished without making that many.
async fn crash(world: &World, event: &Event, pause: fn(&Gate) -> Fault, call: usize) -> bool {
    let gate = Gate::new();
    world.sandbox.inject(pause(&gate).skip(call));
    let crashed = tokio::select! {
        _ = world.send(event) => false,
        () = gate.arrived() => true,
    };
    world.sandbox.clear_faults();
    crashed
}

/// Runs `after` on a world whose deployment crashed, for a crash before and after every call.
async fn after_each_crash(after: impl AsyncFn(&World, &Snapshot, &Event)) {
    for pause in [Fault::pause_before, Fault::pause_after] {
        for call in 0.. {
            let (world, own) = world();
            world.sandbox.set_update_delay(Duration::from_millis(100));
            let create = resource(&world, "Blue").create(release(&world, "blue"));
            if !crash(&world, &create, pause, call).await {
                assert!(call > 25, "only {call} calls");
                break;
            }
            println!("after a crash at call {call}");
            after(&world, &own, &create).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_redelivery_makes_good_a_crash_at_any_call() {
    after_each_crash(async |world, own, create| {
        let blue = succeeded(world.send(create).await);
        assert_is_release(&published(world, &blue), "blue");
        assert_tidy(world, own, &[&blue]);
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_sibling_and_the_rollback_make_good_a_crash_at_any_call() {
    after_each_crash(async |world, own, _| {
        let green = deploy(world, "Green", with(from_latest(), "Timeout", 9)).await;
        let version = published(world, &green);
        assert_eq!(
            (&version.zip, &version.settings["Environment"]),
            (&own.zip, &own.settings["Environment"])
        );
        assert_eq!(&world.sandbox.latest(API), own);

        world.ok(resource(world, "Blue").delete("app-Blue-MADEUP", release(world, "blue"))).await;
        assert_tidy(world, own, &[&green]);
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_stalled_holder_can_change_nothing_once_another_has_taken_over() {
    use Operation::{PublishVersion, UpdateFunctionCode, UpdateFunctionConfiguration};
    let writes = [PublishVersion, UpdateFunctionConfiguration, UpdateFunctionCode];
    for (operation, skip) in writes.into_iter().flat_map(|it| [(it, 0), (it, 1)]) {
        let ((world, own), gate) = (world(), Gate::new());
        world.sandbox.inject(Fault::pause_before(&gate).on(operation).skip(skip));
        let create = resource(&world, "Blue").create(release(&world, "blue"));
        let mut stalled = std::pin::pin!(world.send(&create));
        tokio::select! {
            reply = &mut stalled => panic!("it never stalled: {reply:?}"),
            () = gate.arrived() => {}
        }
        // A Delete has no write of its own that would move the revision on.
        world.ok(resource(&world, "Blue").delete("app-Blue-MADEUP", release(&world, "blue"))).await;
        sleep(Duration::from_secs(1)).await;

        gate.release();
        failed(stalled.await, &["overtaken"]);
        assert!(
            world.sandbox.calls().iter().any(|call| call.operation == operation && call.status == Some(412))
        );
        assert_tidy(&world, &own, &[]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_large_zip_goes_back_by_way_of_s3_even_after_the_process_is_killed() {
    let (world, own) = world_with(Code::Zip(zip(vec![b'x'; 60 << 20])), json!({}));
    let (sandbox, gate) = (&world.sandbox, Gate::new());
    sandbox.set_update_delay(Duration::from_millis(50));
    let server = sandbox.serve().await.unwrap();
    let function = Function::new(crate::PROVIDER, Environment::sandbox(server.url())).unwrap();
    let function = function.timeout(Duration::from_secs(300));

    let create = resource(&world, "Blue").create(release(&world, "blue"));
    sandbox.inject(Fault::pause_after(&gate).on(Operation::PublishVersion).skip(1));
    let (invocation, ()) = tokio::join!(function.invoke(create.payload()), async {
        gate.arrived().await;
        function.kill().await;
    });
    assert!(matches!(invocation.unwrap().outcome, cfnkit_testing::Outcome::Exited(_)));
    assert_is_release(&sandbox.latest(API), "blue");

    function.invoke(create.payload()).await.unwrap();
    assert_tidy(&world, &own, &[&succeeded(create.reply().unwrap())]);
    assert!(!function.logs().contains(OWN_SECRET) && !function.logs().contains("Signature"));
}

//! The provider dies, or stalls, at every point.

use std::time::Duration;

use cfnkit_testing::{Environment, Event, Fault, Function, Gate, Operation};
use tokio::time::sleep;

use super::*;

type Pause = fn(&Gate) -> Fault;
const BEFORE_AND_AFTER: &[Pause] = &[Fault::pause_before, Fault::pause_after];

/// Plays `scenario` once for each call of the event that it gives to [`Crash::during`].
async fn at_every_call(pauses: &[Pause], min_calls: usize, scenario: impl AsyncFn(&mut Crash)) {
    for &pause in pauses {
        for call in 0.. {
            println!("a crash at call {call}");
            let mut crash = Crash { pause, call, happened: false };
            scenario(&mut crash).await;
            if !crash.happened {
                assert!(call >= min_calls, "only {call} calls");
                break;
            }
        }
    }
}

struct Crash {
    pause: Pause,
    call: usize,
    happened: bool,
}

impl Crash {
    /// Delivers `event` to a provider that dies at the chosen call, if it makes that many.
    async fn during(&mut self, world: &InMemory, event: &Event) {
        let gate = Gate::new();
        world.sandbox.inject((self.pause)(&gate).skip(self.call));
        self.happened = tokio::select! {
            _ = world.send(event) => false,
            () = gate.arrived() => true,
        };
        world.sandbox.clear_faults();
    }
}

/// Every poll is one more call to crash at, so updates take next to no time.
fn quick_world(code: Code, update_ms: u64) -> (InMemory, Snapshot) {
    let (world, own) = world_with(code, json!({}));
    world.sandbox.set_update_delay(Duration::from_millis(update_ms));
    (world, own)
}

#[tokio::test(start_paused = true)]
async fn the_redelivery_makes_good_a_crash_at_any_call_of_a_create() {
    at_every_call(BEFORE_AND_AFTER, 25, async |crash| {
        let (world, own) = quick_world(Code::Zip(zip("own")), 50);
        let create = resource(&world, "Blue").create(release(&world, "blue"));
        crash.during(&world, &create).await;

        let blue = succeeded(world.send(&create).await);
        assert_is_release(&published(&world, &blue), "blue");
        assert_tidy(&world, &own, &[&blue]);
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_sibling_and_the_rollback_make_good_a_crash_at_any_call_of_a_create() {
    at_every_call(BEFORE_AND_AFTER, 25, async |crash| {
        let (world, own) = quick_world(Code::Zip(zip("own")), 50);
        let (blue, properties) = (resource(&world, "Blue"), release(&world, "blue"));
        crash.during(&world, &blue.create(properties.clone())).await;

        let green = deploy(&world, "Green", with(from_latest(), "Timeout", 9)).await;
        let version = published(&world, &green);
        assert_eq!(
            (&version.zip, &version.settings["Environment"]),
            (&own.zip, &own.settings["Environment"])
        );
        assert_eq!(world.sandbox.latest(API), own);

        world.ok(blue.delete("app-Blue-MADEUP", properties)).await;
        assert_tidy(&world, &own, &[&green]);
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn the_redelivery_or_the_rollback_makes_good_a_crash_at_any_call_of_an_update() {
    for is_redelivered in [true, false] {
        at_every_call(&[Fault::pause_after], 25, async |crash| {
            let (world, own) = quick_world(Code::Zip(zip("own")), 0);
            let (old, new) = (release(&world, "blue"), release(&world, "green"));
            let blue = deploy(&world, "Blue", old.clone()).await;
            let (resource, id) = (resource(&world, "Blue"), &blue.physical_id);
            let update = resource.update(id, old.clone(), new.clone());
            crash.during(&world, &update).await;

            let (live, colour) = if is_redelivered {
                let green = succeeded(world.send(&update).await);
                world.ok(resource.delete(id, old)).await;
                (green, "green")
            } else {
                assert_eq!(&world.ok(resource.update(id, new, old)).await, id);
                (blue, "blue")
            };
            assert_is_release(&published(&world, &live), colour);
            assert_tidy(&world, &own, &[&live]);
        })
        .await;
    }
}

#[tokio::test(start_paused = true)]
async fn the_redelivery_makes_good_a_crash_at_any_call_of_a_delete() {
    at_every_call(BEFORE_AND_AFTER, 8, async |crash| {
        let (world, own) = quick_world(Code::Zip(zip("own")), 0);
        let blue = deploy(&world, "Blue", from_latest()).await;
        let green = deploy(&world, "Green", from_latest()).await;
        let delete = resource(&world, "Blue").delete(&blue.physical_id, from_latest());
        crash.during(&world, &delete).await;

        world.ok(delete).await;
        assert_tidy(&world, &own, &[&green]);
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn the_rollback_makes_good_a_crash_at_any_call_that_stages_the_functions_code() {
    let just_too_large = zip(vec![b'x'; 8 << 20]);
    at_every_call(&[Fault::pause_after], 25, async |crash| {
        let (world, own) = quick_world(Code::Zip(just_too_large.clone()), 0);
        let (blue, properties) = (resource(&world, "Blue"), release(&world, "blue"));
        crash.during(&world, &blue.create(properties.clone())).await;

        world.ok(blue.delete("app-Blue-MADEUP", properties)).await;
        assert_tidy(&world, &own, &[]);
        assert!(crash.happened || world.sandbox.calls().iter().any(|it| it.key.starts_with("staging/")));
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

#[tokio::test(start_paused = true)]
async fn no_older_version_of_the_record_makes_another_deployment_delete_a_live_version() {
    const KEY: &str = "function/api.json";
    for index in 0.. {
        let (world, own) = quick_world(Code::Zip(zip("own")), 0);
        let blue = deploy(&world, "Blue", release(&world, "blue")).await;
        let mut versions = world.sandbox.object_versions(STATE_BUCKET).into_iter().filter(|it| it.key == KEY);
        let Some(older) = versions.nth(index).map(|it| it.object) else { return assert!(index >= 4) };
        world.sandbox.put_object(STATE_BUCKET, KEY, older.body);

        deploy(&world, "Green", release(&world, "green")).await;
        assert_is_release(&published(&world, &blue), "blue");
        assert_eq!(world.sandbox.latest(API), own);
    }
}

use cfnkit_testing::code_sha256;

use super::*;

const WRITES: [&str; 3] = ["PUT f/configuration", "PUT f/code", "POST f/versions"];

#[tokio::test(start_paused = true)]
async fn an_update_shows_at_once_and_blocks_writes_until_it_ends() {
    let sandbox = sandbox();
    sandbox.set_update_delay(3 * SECOND);
    output(call(&sandbox, "PUT f/configuration", json!({"Timeout": 9})).await);
    sleep(2 * SECOND).await;
    let during = configuration(&sandbox, "f").await;
    assert_eq!([&during["State"], &during["LastUpdateStatus"]], ["Active", "InProgress"]);
    assert_eq!(during["Timeout"], 9);
    assert!(sandbox.is_updating("f"));
    for write in WRITES {
        assert_conflict(ask(&sandbox, write).await, "An update is in progress");
    }
    sleep(SECOND).await;
    assert_eq!(configuration(&sandbox, "f").await["LastUpdateStatus"], "Successful");
    assert_eq!(publish(&sandbox, json!({})).await["Timeout"], 9);
}

#[tokio::test(start_paused = true)]
async fn even_an_empty_update_changes_the_revision_twice() {
    let sandbox = sandbox();
    let before = configuration(&sandbox, "f").await["RevisionId"].take();
    let accepted = output(call(&sandbox, "PUT f/configuration", json!({"RevisionId": before})).await);
    sleep(SECOND).await;
    assert_ne!(before, accepted["RevisionId"]);
    for stale in [&before, &accepted["RevisionId"]] {
        for write in WRITES {
            let response = call(&sandbox, write, json!({"RevisionId": stale})).await;
            assert_error(response, 412, "PreconditionFailedException", "does not match the latest");
        }
    }
    let current = configuration(&sandbox, "f").await["RevisionId"].take();
    publish(&sandbox, json!({"RevisionId": current})).await;
}

#[tokio::test(start_paused = true)]
async fn a_failed_update_changes_nothing_and_the_next_one_works() {
    let sandbox = sandbox();
    let before = sandbox.latest("f");
    sandbox.fail_next_update("f", "no addresses left");
    update(&sandbox, "configuration", json!({"Timeout": 9})).await;
    let read = configuration(&sandbox, "f").await;
    assert_eq!([&read["LastUpdateStatus"], &read["LastUpdateStatusReason"]], ["Failed", "no addresses left"]);
    assert_eq!(sandbox.latest("f"), before);

    update(&sandbox, "configuration", json!({"Timeout": 9})).await;
    assert_eq!(configuration(&sandbox, "f").await["LastUpdateStatus"], "Successful");
    assert_ne!(sandbox.latest("f"), before);
}

#[tokio::test(start_paused = true)]
async fn a_pending_function_takes_no_writes() {
    let sandbox = sandbox();
    sandbox.make_pending("f", SECOND);
    let pending = configuration(&sandbox, "f").await;
    assert_eq!((&pending["State"], pending.get("LastUpdateStatus")), (&json!("Pending"), None));
    assert_conflict(ask(&sandbox, "POST f/versions").await, "state: Pending");
    sleep(SECOND).await;
    assert_ne!(configuration(&sandbox, "f").await["RevisionId"], pending["RevisionId"]);
    publish(&sandbox, json!({})).await;
}

#[tokio::test(start_paused = true)]
async fn code_is_held_from_the_end_of_one_update_to_the_end_of_the_next() {
    let sandbox = sandbox();
    for (code, seconds) in [("new", 3), ("own", 10), ("new", 5)] {
        sandbox.update_function_code("f", Code::Zip(zip(code))).unwrap();
        sleep(seconds * SECOND).await;
    }
    let held = |code| sandbox.time_latest_held("f", &code_sha256(&zip(code))).as_secs();
    assert_eq!(["own", "new", "other"].map(held), [11, 7, 0]);
}

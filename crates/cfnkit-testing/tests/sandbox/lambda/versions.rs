use super::*;

#[tokio::test(start_paused = true)]
async fn only_an_update_call_gives_something_to_publish() {
    let sandbox = sandbox();
    let revision = async || configuration(&sandbox, "f").await["RevisionId"].take();
    let before = revision().await;
    let first = publish(&sandbox, json!({"Description": "first"})).await;
    let after = revision().await;
    assert!(after != before && after != first["RevisionId"]);
    assert_eq!(sandbox.latest("f").settings["Description"], "");

    assert_eq!(publish(&sandbox, json!({"Description": "ignored"})).await, first);
    assert_eq!(revision().await, after);
    update(&sandbox, "configuration", json!({})).await;
    assert_eq!(publish(&sandbox, json!({})).await["Version"], "2");
}

#[test]
fn on_request_equal_content_publishes_nothing() {
    let sandbox = sandbox();
    sandbox.publish_compares_content(true);
    assert_eq!([9, 9, 8, 9].map(|timeout| add_version(&sandbox, json!({"Timeout": timeout}))), [1, 1, 2, 3]);
}

#[tokio::test]
async fn a_publish_checks_the_hash() {
    let sandbox = sandbox();
    assert_invalid(
        call(&sandbox, "POST f/versions", json!({"CodeSha256": "x"})).await,
        "CodeSHA256 (x) is different",
    );
    assert!(sandbox.versions("f").is_empty());
    publish(&sandbox, json!({"CodeSha256": sandbox.latest("f").code_sha256})).await;
    assert_eq!(sandbox.versions("f")[&1], sandbox.latest("f"));
}

#[tokio::test]
async fn a_number_is_never_used_again() {
    let sandbox = sandbox();
    publish(&sandbox, json!({})).await;
    for _ in 0..2 {
        assert_eq!(ask(&sandbox, "DELETE f?Qualifier=1").await.status(), 204);
    }
    assert_not_found(ask(&sandbox, "GET f?Qualifier=1").await, "function:f:1");
    assert_eq!(publish(&sandbox, json!({})).await["Version"], "2");
}

#[tokio::test]
async fn the_list_has_latest_no_states_and_fifty_a_page() {
    let sandbox = sandbox();
    for _ in 0..50 {
        add_version(&sandbox, json!({}));
    }
    let first = output(ask(&sandbox, "GET f/versions?MaxItems=100").await);
    assert_eq!(first["Versions"].as_array().unwrap().len(), 50);
    assert_eq!(
        (&first["Versions"][0]["Version"], first["Versions"][1].get("State")),
        (&json!("$LATEST"), None)
    );
    let marker = first["NextMarker"].as_str().unwrap();
    let second = output(ask(&sandbox, &format!("GET f/versions?Marker={marker}")).await);
    assert_eq!((&second["Versions"][0]["Version"], &second["NextMarker"]), (&json!("50"), &Value::Null));
}

#[tokio::test]
async fn a_version_in_use_cannot_be_deleted_but_the_whole_function_can() {
    let sandbox = sandbox();
    let [primary, weighted, replicated] = [(); 3].map(|()| add_version(&sandbox, json!({})));
    sandbox.set_alias("f", "live", primary, Some((weighted, 0.1))).unwrap();
    sandbox.set_replicated("f", replicated, true);
    assert_conflict(ask(&sandbox, "DELETE f:1").await, "aliases reference it: [live]");
    assert_conflict(ask(&sandbox, "DELETE f:2").await, "aliases reference it: [live]");
    assert_invalid(ask(&sandbox, "DELETE f:3").await, "replicated function");
    assert_invalid(ask(&sandbox, "DELETE f?Qualifier=%24LATEST").await, "$LATEST version cannot be deleted");

    sandbox.delete_alias("f", "live");
    sandbox.delete_version("f", weighted).unwrap();
    assert!(sandbox.versions("f").into_keys().eq([primary, replicated]));
    assert_eq!(ask(&sandbox, "DELETE f").await.status(), 204);
    assert!(sandbox.functions().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_snap_start_version_is_pending_and_then_active_or_failed() {
    let sandbox = sandbox();
    sandbox.set_snapshot_delay(60 * SECOND);
    sandbox.fail_next_snapshot("f", "init crashed");
    for _ in 0..2 {
        add_version(&sandbox, json!({"SnapStart": {"ApplyOn": "PublishedVersions"}}));
    }
    let states = async |version| {
        let read = configuration(&sandbox, version).await;
        json!([read["State"], read["SnapStart"]["OptimizationStatus"]])
    };
    sleep(59 * SECOND).await;
    assert_eq!(states("f:1").await, json!(["Pending", "Off"]));
    assert_conflict(ask(&sandbox, "DELETE f:1").await, "Pending");
    sleep(SECOND).await;
    assert_eq!(states("f:2").await, json!(["Active", "On"]));
    assert_eq!(states("f:1").await, json!(["Failed", "Off"]));
    assert_eq!(configuration(&sandbox, "f:1").await["StateReason"], "init crashed");
    assert_eq!(ask(&sandbox, "DELETE f:1").await.status(), 204);
}

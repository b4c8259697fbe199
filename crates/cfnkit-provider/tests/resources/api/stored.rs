//! Records of steps that an earlier release stored.

use std::time::{Duration, UNIX_EPOCH};

use cfnkit_testing::{STATE_BUCKET, Sandbox, StackStatus, succeeded};
use serde_json::json;

use super::*;
use crate::with;

const MIGRATION_ID: &str = "cfnkit-6c794c39b46b98a574f86224-d6c3783561ea372b3fb91bc1";
const RETENTION_ID: &str = "cfnkit-6acfae151945219815bf86b3-b848b65e65626bd2ff13eb8f";

#[tokio::test(start_paused = true)]
async fn an_upgrade_runs_no_step_again_and_the_stored_cleanups_run() {
    let sandbox = Sandbox::starting_at(UNIX_EPOCH + Duration::from_secs(1_800_086_400));
    crate::stored::load_records(&sandbox, "steps-1");
    sandbox.create_role(ROLE, None);
    let account = Account::add_to(&sandbox);
    account.state().groups.insert("app".into(), Some(60));
    let world = InMemory::within(&sandbox, cfnkit_provider::provider(), Some(STATE_BUCKET));
    let migration = with(migration(1), "RunOn", json!(["Create", "Update", "StackDelete"]));
    let resources = [
        (
            sandbox.resource("steps", "Retention", RESOURCE),
            RETENTION_ID,
            retention("app", 60),
            json!({"Earlier": "7"}),
        ),
        (sandbox.resource("steps", "Migration", TASK), MIGRATION_ID, migration, json!({"Run": "1"})),
    ];
    for (resource, id, properties, attributes) in &resources {
        // The sandbox numbers its requests as it did when the records were made, so these must not reuse a number.
        let update =
            Vec::from_iter((0..9).map(|_| resource.update(id, json!({}), properties.clone()))).remove(8);
        let reply = succeeded(world.send(&update).await);
        assert_eq!((reply.physical_id.as_str(), &json!(reply.data)), (*id, attributes));
    }
    assert_eq!(account.take_calls(), NO_CALLS);

    sandbox.set_stack_status("steps", StackStatus::DeleteInProgress);
    for (resource, id, ..) in &resources {
        world.ok(resource.delete(id, json!({}))).await;
    }
    assert_eq!((account.groups(), account.sent("Invoke")), (json!({"app": 7}), vec![json!({"To": "1"})]));
}

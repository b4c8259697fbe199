//! A record and a mark that an earlier release stored.

use std::time::{Duration, UNIX_EPOCH};

use cfnkit_testing::{STATE_BUCKET, succeeded};

use super::*;
use crate::with;

const ID: &str = "cfnkit-8887a31f970ce1aaf802c0c1-1aafcfd8266ff0eaefff7add";
const MARK: &str = "8887a31f970ce1aaf802c0c1/0eb54730/7597984437817c20fa27c6650339448f";

#[tokio::test(start_paused = true)]
async fn an_upgrade_writes_nothing_again_and_still_knows_its_objects() {
    let sandbox = Sandbox::starting_at(UNIX_EPOCH + Duration::from_secs(1_800_086_400));
    crate::stored::load_records(&sandbox, "contents-1");
    sandbox.create_role(ROLE, None);
    sandbox.create_bucket(SITE);
    let put = http::Request::put("/site/index.html").header("x-amz-meta-cfnkit", MARK);
    sandbox.handle(put.body("1".into()).unwrap()).await.unwrap();
    let world = InMemory::within(&sandbox, cfnkit_provider::provider(), Some(STATE_BUCKET));
    let resource = sandbox.resource("contents", "Site", CONTENTS);
    take_changes(&sandbox);

    let properties = json!({"RoleArn": ROLE, "BucketName": SITE, "Files": {"index.html": "1"}});
    let reply =
        succeeded(world.send(&resource.update(ID, json!({}), with(properties, "Refresh", "1"))).await);
    assert_eq!(
        (take_changes(&sandbox), &reply.data["Digest"]),
        (vec![], &json!("d9cf26d9c8d3e3242dff7829668ec874"))
    );
    world.ok(resource.delete(ID, json!({}))).await;
    assert!(sandbox.is_empty(SITE));
}

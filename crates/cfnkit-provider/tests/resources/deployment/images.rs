//! An image given by tag is checked against `CodeSha256` before the function is touched.

use cfnkit_testing::{Fault, Gate};

use super::*;

/// In another account than the function, and with a slash in its name.
const REPOSITORY: &str = "999999999999.dkr.ecr.us-east-1.amazonaws.com/team/api";

fn image_world() -> (InMemory, Snapshot) {
    let world = crate::world();
    let own = world.sandbox.push_image(&format!("{REPOSITORY}:own"), "own");
    let own = furnish(&world.sandbox, Code::Image(own), json!({}));
    (world, own)
}

/// Pushes `content` under the tag `next`, and gives its hash.
fn push(world: &InMemory, content: &str) -> String {
    let uri = world.sandbox.push_image(&format!("{REPOSITORY}:next"), content);
    uri.split_once("@sha256:").unwrap().1.to_owned()
}

fn expecting(image: &str, hash: &str) -> Value {
    json!({"FunctionName": API, "Code": {"ImageUri": image}, "CodeSha256": hash, "Timeout": 9})
}

#[tokio::test(start_paused = true)]
async fn an_image_that_is_not_the_expected_one_is_refused_before_any_change() {
    let (world, own) = image_world();
    let (expected, moved_to) = (push(&world, "tested"), push(&world, "untested"));
    let cases: [(String, &[&str]); 4] = [
        (format!("{REPOSITORY}:next"), &[&moved_to, "CodeSha256 expects", &expected]),
        (format!("{REPOSITORY}@sha256:{moved_to}"), &[&moved_to, "CodeSha256 expects", &expected]),
        (format!("{REPOSITORY}:absent"), &["There is no image", "Push the image"]),
        ("api:next".into(), &["not an image in ECR"]),
    ];
    for (image, phrases) in cases {
        refuse(&world, expecting(&image, &expected), phrases).await;
    }
    world.sandbox.inject(Fault::access_denied().on(Operation::BatchGetImage).always());
    let unreadable = expecting(&format!("{REPOSITORY}:next"), &moved_to);
    refuse(&world, unreadable, &["denied ecr:BatchGetImage", "by digest"]).await;
    assert_eq!(writes(&world), 0);
    assert_tidy(&world, &own, &[]);
}

#[tokio::test(start_paused = true)]
async fn a_tag_that_moves_after_the_check_never_reaches_latest() {
    let ((world, own), gate) = (image_world(), Gate::new());
    let expected = push(&world, "tested");
    world.sandbox.inject(Fault::pause_after(&gate).on(Operation::BatchGetImage));
    let properties = expecting(&format!("{REPOSITORY}:next"), &format!("sha256:{expected}"));
    let (blue, moved_to) = tokio::join!(deploy(&world, "Blue", properties), async {
        gate.arrived().await;
        let moved_to = push(&world, "untested");
        gate.release();
        moved_to
    });
    assert_eq!(published(&world, &blue).code_sha256, expected);
    assert!(world.sandbox.time_latest_held(API, &moved_to).is_zero());
    assert_tidy(&world, &own, &[&blue]);
}

//! Large files, many files and full buckets.

use std::time::Duration;

use cfnkit_testing::Fault;

use super::zip::stored;
use super::*;

fn count(sandbox: &Sandbox, operation: Operation, bucket: &str) -> usize {
    sandbox.calls().iter().filter(|call| call.operation == operation && call.resource == bucket).count()
}

fn numbered(sandbox: &Sandbox, files: usize) -> Value {
    from_bytes(sandbox, "many.zip", zip((0..files).map(|n| stored(&format!("{n:05}.js"), n.to_string()))))
}

#[tokio::test(start_paused = true)]
async fn a_large_archive_is_read_in_blocks_and_a_large_file_is_sent_again_after_a_failure() {
    let (_, sandbox, mut stack) = setup();
    let mut noise = vec![0; 17 << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let text = "a line of text\n".repeat(400_000);
    let archive = |last| zip([deflated("text", &text), stored("noise", &noise), stored("last", last)]);
    sandbox.inject(Fault::slow_down().on(Operation::PutObject).key_prefix("noise"));
    sandbox.inject(Fault::reset_before().on(Operation::PutObject).key_prefix("text"));
    stack.add("It", CONTENTS, from_bytes(&sandbox, "1.zip", archive("1"))).deployed().await;
    assert!(
        sandbox.object(SITE, "noise").unwrap().body == noise
            && sandbox.object(SITE, "text").unwrap().body == text
    );

    sandbox.clear_calls();
    stack.update("It", from_bytes(&sandbox, "2.zip", archive("2"))).deployed().await;
    // The directory, five blocks for the digests, and the one file that has changed.
    assert_eq!(
        (count(&sandbox, Operation::GetObject, SOURCES), take_changes(&sandbox)),
        (7, vec!["last".into()])
    );
}

#[tokio::test(start_paused = true)]
async fn the_calls_do_not_grow_with_other_peoples_objects() {
    for (files, others, listings, looks) in [(2, 20_000, 0, 2), (300, 0, 1, 0), (300, 20_000, 1, 299)] {
        let (_, sandbox, mut stack) = setup();
        (0..others).for_each(|n| _ = sandbox.put_object(SITE, &format!("00000.js-{n}"), ""));
        stack.add("It", CONTENTS, numbered(&sandbox, files)).deployed().await;
        assert_eq!(
            [Operation::ListObjects, Operation::HeadObject].map(|it| count(&sandbox, it, SITE)),
            [listings, looks]
        );
        assert_eq!(sandbox.objects(SITE).len(), files + others);
    }
}

#[tokio::test(start_paused = true)]
async fn work_that_outlasts_an_invocation_goes_on_and_writes_each_object_once() {
    let (mut world, sandbox, _) = setup();
    world.timeout = Duration::from_secs(210);
    sandbox.set_latency(Duration::from_secs(4));
    let mut stack = world.stack("app");
    stack.add("It", CONTENTS, numbered(&sandbox, 4000)).deployed().await;
    assert!(count(&sandbox, Operation::Invoke, "cfnkit-provider") > 0);
    assert_eq!((take_changes(&sandbox).len(), sandbox.objects(SITE).len()), (4000, 4000));

    stack.delete().await;
    assert!(count(&sandbox, Operation::Invoke, "cfnkit-provider") > 0);
    assert!(sandbox.is_empty(SITE));
}

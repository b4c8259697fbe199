use cfnkit_testing::Reply;

/// Asserts that `reply` is a success.
#[track_caller]
pub fn succeeded(reply: Reply) -> Reply {
    assert!(reply.is_success(), "failed: {}", reply.reason);
    reply
}

/// Asserts that `reply` is a failure whose reason has each of `phrases`.
#[track_caller]
pub fn failed(reply: Reply, phrases: &[&str]) -> Reply {
    assert!(!reply.is_success(), "succeeded: {reply:?}");
    for phrase in phrases {
        assert!(reply.reason.contains(phrase), "no {phrase:?} in: {}", reply.reason);
    }
    reply
}

//! A function that takes only signed code. Lambda checks that of the restore too.

use cfnkit_testing::signed_zip;

use super::*;

fn signed_release(world: &InMemory) -> Value {
    world.sandbox.enforce_code_signing(API);
    let properties = release(world, "blue");
    world.sandbox.put_object("code", "blue", signed_zip("blue"));
    properties
}

#[tokio::test(start_paused = true)]
async fn nothing_is_changed_if_the_functions_own_code_would_be_refused() {
    let (world, own) = world();
    refuse(&world, signed_release(&world), &["Nothing was changed", "CodeVerificationFailedException"]).await;
    assert_tidy(&world, &own, &[]);
}

#[tokio::test(start_paused = true)]
async fn signed_code_is_put_back() {
    let (world, own) = world_with(Code::Zip(signed_zip("own")), json!({}));
    let blue = deploy(&world, "Blue", signed_release(&world)).await;
    assert_eq!(published(&world, &blue).code_sha256, code_sha256(&signed_zip("blue")));
    assert_tidy(&world, &own, &[&blue]);
}

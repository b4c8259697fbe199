use cfnkit_testing::{Rehearsal, RehearsalError};

const PROVIDER: &str = env!("CARGO_BIN_EXE_my-provider");

#[tokio::test]
async fn no_stack_would_suffer() -> Result<(), RehearsalError> {
    Rehearsal::new(PROVIDER).script("rehearsal.yaml").run().await?.assert_complete();
    Ok(())
}

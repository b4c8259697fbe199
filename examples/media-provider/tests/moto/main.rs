//! Runs the built provider against moto. `make tools` installs it.

mod device_policy;
mod manifest;
mod rehearsals;
mod vocabulary;

use cfnkit_e2e::Emulator;
use cfnkit_testing::{Environment, Event, Function, Reply, STATE_BUCKET, Sandbox, Server};

const PROVIDER: &str = env!("CARGO_BIN_EXE_media-provider");

/// moto, with the state bucket and one called `media`.
fn moto() -> Emulator {
    let moto = Emulator::moto();
    for bucket in [STATE_BUCKET, "media"] {
        moto.cli(&["s3api", "create-bucket", "--bucket", bucket]);
    }
    moto
}

/// The provider, between a sandbox that plays CloudFormation and moto.
struct Account {
    moto: Emulator,
    sandbox: Sandbox,
    provider: Function,
    _server: Server,
}

impl Account {
    async fn new() -> Self {
        let (moto, sandbox) = (moto(), Sandbox::new());
        let server = sandbox.serve().await.unwrap();
        // Any other call, such as the provider's to itself, stays in the sandbox.
        let endpoints =
            ["IOT", "S3", "TRANSCRIBE"].map(|it| (format!("AWS_ENDPOINT_URL_{it}"), moto.endpoint()));
        let environment = Environment::sandbox(server.url()).extend(endpoints);
        Self { provider: Function::new(PROVIDER, environment).unwrap(), moto, sandbox, _server: server }
    }

    async fn send(&self, event: Event) -> Reply {
        self.provider.invoke(event.payload()).await.unwrap();
        event.reply().unwrap()
    }

    /// Sends an event that has to succeed, and returns the physical id.
    async fn apply(&self, event: Event) -> String {
        let reply = self.send(event).await;
        assert!(reply.is_success(), "{}", reply.reason);
        reply.physical_id
    }
}

//! The emulator that runs stacks and functions.

use std::ops::Deref;

use crate::{Emulator, repository};

/// An [`Emulator`] that can also deploy stacks and run functions. It holds each function to its IAM role.
pub struct Ministack(pub(crate) Emulator);

impl Ministack {
    /// Starts it and waits until it listens.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Starts it with more environment variables.
    pub fn start_with(settings: &[(&str, &str)]) -> Self {
        Self(Emulator::start("python", |ministack, port| {
            ministack
                .arg(repository("tests/src/ministack_with_iam.py"))
                .env("AUTH", "true")
                .envs([("BIND_HOST", "127.0.0.1"), ("MINISTACK_HOST", "127.0.0.1"), ("GATEWAY_PORT", port)])
                .envs([("LAMBDA_EXECUTOR", "local"), ("SFTP_ENABLED", "0"), ("IOT_MTLS_ENABLED", "0")])
                .envs(settings.iter().copied())
        }))
    }
}

impl Deref for Ministack {
    type Target = Emulator;

    fn deref(&self) -> &Emulator {
        &self.0
    }
}

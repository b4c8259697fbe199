//! End-to-end tests against an independent CloudFormation engine.
//!
//! This is their harness; the tests are in `scenarios/`. Each starts a [`Ministack`] of its own and drives it
//! as a user would, with `sam` and `aws`. Anything unexpected is a panic that carries the tool's output.
//!
//! `make test` installs the tools and runs the tests on the debug build of the provider.
//! `make test-release` runs them on what `sam build` makes. `make test-aws` runs some on an [`Account`].

mod account;
mod emulator;
mod function;
mod ministack;
mod provider;
mod stack;
mod tools;
mod wait;

pub use account::Account;
pub use emulator::Emulator;
pub use function::Function;
pub use ministack::Ministack;
pub use stack::Stack;
pub use tools::{built, repository, run, succeed};
pub use wait::eventually;

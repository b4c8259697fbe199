//! What the tests of the framework and of the ready resources share.

mod notes;
mod world;

pub use cfnkit_testing::{InMemory as World, failure_record};
pub use notes::Shelf;
pub use world::{failed, succeeded};

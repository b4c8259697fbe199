//! What the tests of the framework and of the ready resources share.

mod notes;
mod world;

pub use notes::Shelf;
pub use world::{World, failed, failure_record, succeeded};

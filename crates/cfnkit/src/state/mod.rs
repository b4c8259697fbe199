//! Small JSON records in the state bucket, each with its own lock.
//!
//! A record is written only on condition that it has not changed, so it needs no other service. Its lock is
//! a lease: a holder that dies loses it after 20 seconds.
//!
//! 1. [`Context::read`](crate::Context::read) waits until nobody holds the record.
//! 2. Put what you are about to do into it, and [`Draft::lock`] it. Whoever comes after a crash then knows.
//! 3. Do the work inside [`Lease::hold`].
//! 4. [`Lease::release`] it with the result.

mod lease;
mod store;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::lease::{Draft, Lease};
pub(crate) use self::store::Store;
pub use crate::digest::digest;

/// The contents of one kind of record. A record that does not exist reads as the default.
pub trait Record: Serialize + DeserializeOwned + Default {
    /// The folder for this kind in the state bucket.
    const KIND: &str;

    /// Raise this when older releases must not read what you now write. They refuse a newer format, and
    /// this type must go on reading the older ones.
    const FORMAT: u32 = 1;

    /// Whether it describes nothing that exists. Such a record is tagged, for the bucket to expire.
    fn is_finished(&self) -> bool;
}

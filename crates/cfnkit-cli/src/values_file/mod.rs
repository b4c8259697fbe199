//! Reads and writes files of parameter values. No error quotes a value, as any may be a secret.

mod read;
mod sam;
mod write;

use std::collections::BTreeMap;

pub use read::read;
pub use write::{Destination, Tool};

pub type Values = BTreeMap<String, String>;

//! What expansion does for the ready types.

mod buckets;
mod contents_of;
mod deployments;
mod passwords;
mod resources;
mod roles;
#[path = "../../../cfnkit-template/tests/language/support.rs"]
mod support;

use support::*;

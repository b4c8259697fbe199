//! What expansion does for the ready types.

mod deployments;
mod passwords;
mod resources;
mod roles;
#[path = "../../../cfnkit-template/tests/language/support.rs"]
mod support;

use support::*;

//! Values that one stack publishes and others import, and the list of who imported what.

mod consumers;
mod content;
mod import;
mod publisher;
mod record;
mod value;

pub(crate) use self::consumers::list as consumers;
pub(crate) use self::import::{ImportRecord, Imports};
pub(crate) use self::record::SharedValueRecord;
pub(crate) use self::value::SharedValues;
use crate::parameter::Name;

const PATH: &str = "/cfnkit/shared";

fn value_path(name: &Name) -> String {
    format!("{PATH}/{}", name.0)
}

/// Where each import of `name` leaves a note. No value's name can start with `_`.
fn readers_path(name: &Name) -> String {
    format!("{PATH}/_readers/{}", name.0)
}

//! What passwords and shared values have in common: a named SSM parameter that a resource holds.
//!
//! SSM cannot make an overwrite conditional, and its reads lag behind its writes. So requests for one name take
//! turns on a record in the state bucket, which says who holds the name and what a read has to show. Each
//! version's description bears a mark, and only a parameter that was made with our mark is ever deleted.

mod custody;
mod name;
mod ssm;

pub(crate) use self::custody::{Holder, cool_down, describe, locked, taken};
pub(crate) use self::name::{Name, Region};
pub(crate) use self::ssm::{DELETE, GET, HISTORY, Kind, LIST, PUT, Parameter, Version, Write, client, list};

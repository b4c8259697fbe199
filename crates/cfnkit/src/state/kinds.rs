//! Which Rust type each folder of the state bucket belongs to.

use std::any::{TypeId, type_name};

use super::Record;
use crate::{Error, Result};

/// Two types that shared a folder would each erase the other's fields.
#[derive(Clone, Default)]
pub(crate) struct RecordKinds(Vec<(&'static str, TypeId, &'static str)>);

impl RecordKinds {
    pub(crate) fn reserve<R: Record>(&mut self) -> Result<()> {
        self.check::<R>()?;
        self.0.push((R::KIND, TypeId::of::<R>(), type_name::<R>()));
        Ok(())
    }

    pub(crate) fn check<R: Record>(&self) -> Result<()> {
        match self.0.iter().find(|(kind, id, _)| *kind == R::KIND && *id != TypeId::of::<R>()) {
            None => Ok(()),
            Some((kind, _, other)) => Err(Error::bug(format!(
                "The record {} has the KIND \"{kind}\", which belongs to {other}. Give it another KIND.",
                type_name::<R>()
            ))),
        }
    }
}

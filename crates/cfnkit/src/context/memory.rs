//! A small value that an instance stores once, and reads for the rest of its life.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Context, parse};
use crate::lifecycle::OwnerRecord;
use crate::{Error, Result};

/// A record is written whole on every request, so it has to stay small.
const MAX_BYTES: usize = 32 << 10;

/// The wrapper tells a remembered `null`, such as "the setting was off", from nothing remembered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Remembered {
    value: Value,
}

impl Context {
    /// Returns the value that this instance remembered. The first time, it calls `read` and stores the result.
    ///
    /// Call it before the write that depends on it. A handler that runs again after a crash then gets the value
    /// from before that write, and so does [`recall`](Self::recall) in `update` and `delete`. The value may take
    /// 32 KB as JSON and must hold no secret. [`Ownership::Setting`](crate::Ownership::Setting) has an example.
    pub async fn remember<T>(&self, read: impl AsyncFnOnce() -> Result<T>) -> Result<T>
    where
        T: Serialize + DeserializeOwned,
    {
        if let Some(value) = self.recall()? {
            return Ok(value);
        }
        self.aws.required_store().await?;
        let Some(owner_lease) = &self.owner_lease else {
            return Err(Error::bug("Only create, update and delete can remember a value."));
        };
        let value = read().await?;
        let remembered = Remembered { value: serde_json::to_value(&value)? };
        let size = remembered.value.to_string().len();
        if size > MAX_BYTES {
            return Err(Error::new(format!(
                "The provider has to remember {size} bytes about this resource, and can keep {MAX_BYTES}."
            )));
        }
        match &self.claim {
            Some(claim) => claim.remember(&remembered).await?,
            None => {
                let store =
                    |record: &mut OwnerRecord| record.set_remembered(&self.token, Some(remembered.clone()));
                owner_lease.amend(store).await?;
            }
        }
        self.remembered.replace(Some(remembered));
        Ok(value)
    }

    /// The value that was [remembered](Self::remember), or `None` if `create` never got that far.
    pub fn recall<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        parse(self.remembered.borrow().as_ref().map(|remembered| &remembered.value))
    }
}

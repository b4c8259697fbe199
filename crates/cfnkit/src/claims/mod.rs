//! Claims: how resources that name the same thing take it, share it and give it up.
//!
//! Each claimed thing has one [record](record::ClaimRecord) that lists its holders. A handler runs in a
//! transaction on that record, so two resources never work on one thing at the same time. [`record`] makes
//! the decisions, and [`run`] calls the handlers.

mod format_1;
mod held;
mod record;
mod run;

pub use self::held::Claim;
pub(crate) use self::held::HeldClaim;
pub(crate) use self::record::ClaimRecord;
pub(crate) use self::run::Claimant;

/// Whether two resources can name the same thing, and what cfnkit does when they do.
///
/// With [`FixedName`](Self::FixedName) or [`Setting`](Self::Setting), a resource claims its
/// [`Target`](crate::Resource::Target) in the account and region where it works, and the provider needs a state bucket.
///
/// | When | cfnkit |
/// |---|---|
/// | another stack holds the thing | refuses the Create, and calls no handler |
/// | the logical id is renamed, and the properties stay | calls `update` in place of `create`, with the same token and remembered value |
/// | a holder leaves while another stays, as after a rename or its rollback | calls [`release`](crate::Resource::release) in place of `delete` |
/// | the last holder leaves | calls `delete` |
/// | the type has a boolean property `Adopt`, and it is `true` | lets the resource join the other holders, or take a thing that no resource made; for a fixed name it calls [`adopt`](crate::Resource::adopt) |
///
/// A resource that is retained gets no Delete, so it holds its claim for as long as the thing exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// No two instances name the same thing, usually because its name has [`token`](crate::Context::token) in it.
    PerInstance,
    /// The template chooses the thing's name. The type also implements [`exists`](crate::Resource::exists), so
    /// that a thing which no resource made is refused or, if it is adopted, never deleted.
    FixedName,
    /// The thing is always there, and the resource changes it. `create` remembers the earlier value, and `delete`
    /// puts that back.
    ///
    /// ```
    /// use cfnkit::{Context, Done, Outcome, Ownership, Resource, Result};
    /// # use schemars::JsonSchema;
    /// # use serde::{Deserialize, Serialize};
    /// # #[derive(Deserialize, Serialize, JsonSchema)] struct Group { name: String }
    /// # #[derive(Deserialize, JsonSchema)] struct Wanted { #[serde(flatten)] group: Group, days: i32 }
    /// # struct Retention;
    /// # impl Retention {
    /// #     async fn days(&self, _: &Group) -> Result<Option<i32>> { Ok(None) }
    /// #     async fn set(&self, _: &Group, _: Option<i32>) -> Result<()> { Ok(()) }
    /// # }
    ///
    /// impl Resource for Retention {
    ///     const TYPE: &str = "Custom::Retention";
    ///     const OWNERSHIP: Ownership = Ownership::Setting;
    ///     type Target = Group;
    ///     type Properties = Wanted;
    ///     type Attributes = ();
    ///
    ///     async fn create(&self, cx: &Context, wanted: Wanted) -> Outcome<()> {
    ///         cx.remember(async || self.days(&wanted.group).await).await?;
    ///         self.set(&wanted.group, Some(wanted.days)).await.map(Done)
    ///     }
    ///
    ///     async fn delete(&self, cx: &Context, group: Group) -> Outcome<()> {
    ///         match cx.recall()? {
    ///             Some(earlier) => self.set(&group, earlier).await.map(Done),
    ///             None => Ok(Done(())),
    ///         }
    ///     }
    /// }
    /// ```
    Setting,
    /// Each resource makes its own part of the target, such as its own objects in a folder, and marks it with its
    /// [`token`](crate::Context::token). Any number of stacks may do so, one at a time. Only a renamed resource shares
    /// a part, and the last of those to leave calls `delete`.
    Part,
}

/// Which thing a resource claims, for [`Resource::claim_key`](crate::Resource::claim_key).
#[derive(Clone, Debug)]
pub struct ClaimKey {
    thing: String,
    record: Option<(&'static str, String)>,
}

impl ClaimKey {
    /// Any text that says which thing this is, and that is no secret. Reasons quote it.
    pub fn new(thing: impl Into<String>) -> Self {
        Self { thing: thing.into(), record: None }
    }

    /// Keeps the claims in the record of kind `R` that is called `key`, beside the type's [own fields](Claim).
    /// Other code can then [read](crate::Context::read) those fields. `R::FORMAT` has to be 2.
    #[must_use]
    pub fn in_record<R: crate::state::Record>(self, key: impl Into<String>) -> Self {
        const { assert!(R::FORMAT == <ClaimRecord as crate::state::Record>::FORMAT) };
        Self { record: Some((R::KIND, key.into())), ..self }
    }
}

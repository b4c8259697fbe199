//! A password's state record: who holds the name, and which version each of them stands for.

use std::collections::BTreeMap;

use cfnkit::state::Record;
use serde::{Deserialize, Serialize};

use crate::mark::mark;
use crate::parameter::{Holder, Version};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Ledger {
    /// The instance that made the parameter. Without one it was found, and is never deleted.
    pub(super) maker: Option<String>,
    pub(super) arn: Option<String>,
    /// By instance token. A retained resource gets no Delete, so its claim keeps the parameter for good.
    pub(super) claims: BTreeMap<String, Claim>,
    /// When the parameter was last deleted.
    pub(super) removed: Option<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Claim {
    #[serde(flatten)]
    pub(super) holder: Holder,
    pub(super) current: Option<Generation>,
    /// What the parameter held just before the last rotation.
    pub(super) previous: Option<Generation>,
    /// A write that may or may not have happened. Its version is the one that it comes after.
    pub(super) pending: Option<Generation>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Generation {
    #[serde(flatten)]
    pub(super) inputs: Inputs,
    pub(super) version: i64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Inputs {
    /// The recipe's digest.
    pub(super) recipe: String,
    pub(super) key: String,
}

impl Ledger {
    /// What starts the description of a version that `token` writes.
    pub(super) fn stamp(&self, token: &str, recipe: &str) -> String {
        format!("{}[{recipe}]", mark(self.maker.as_deref().unwrap_or(token)))
    }

    /// The version that `token`'s pending write made, if `history` has one.
    pub(super) fn landed(&self, token: &str, history: &[Version]) -> Option<i64> {
        let pending = self.claims.get(token)?.pending.as_ref()?;
        let stamp = self.stamp(token, &pending.inputs.recipe);
        let first =
            history.iter().find(|it| it.number > pending.version && it.description.starts_with(&stamp));
        first.map(|version| version.number)
    }

    /// Whether `history` shows every write that is known or intended.
    pub(super) fn is_shown_by(&self, token: &str, history: &[Version]) -> bool {
        let latest = history.last().map_or(0, |version| version.number);
        let is_pending = self.claims.get(token).is_some_and(|claim| claim.pending.is_some());
        self.newest().is_none_or(|(_, newest)| newest.version <= latest)
            && (!is_pending || self.landed(token, history).is_some())
    }

    /// Whether `history` is of the parameter that the claims are on, and not of a later one with its name.
    pub(super) fn describes(&self, history: &[Version]) -> bool {
        let is_marked = |maker: &String| history.iter().any(|it| it.description.starts_with(&mark(maker)));
        !self.claims.is_empty() && self.maker.as_ref().is_none_or(is_marked)
    }

    /// The claim that stands for the highest version.
    pub(super) fn newest(&self) -> Option<(&Holder, &Generation)> {
        let settled = self.claims.values().filter_map(|claim| Some((&claim.holder, claim.current.as_ref()?)));
        settled.max_by_key(|(_, generation)| generation.version)
    }
}

impl Claim {
    /// Ends the pending write, which made the version `landed` or none.
    pub(super) fn settle(&mut self, landed: Option<i64>) {
        let (Some(pending), Some(version)) = (self.pending.take(), landed) else { return };
        let replaced = self.current.replace(Generation { inputs: pending.inputs.clone(), version });
        if let Some(replaced) = replaced.filter(|it| it.inputs.recipe != pending.inputs.recipe) {
            self.previous =
                (pending.version > 0).then_some(Generation { version: pending.version, ..replaced });
        }
    }
}

impl Generation {
    /// What the instance `token` last wrote, going by the marks alone.
    pub(super) fn recover(token: &str, history: &[Version]) -> Option<Self> {
        history.iter().rev().find_map(|version| {
            let (recipe, _) =
                version.description.strip_prefix(&mark(token))?.strip_prefix('[')?.split_once(']')?;
            Some(Self {
                inputs: Inputs { recipe: recipe.into(), key: version.key.clone()? },
                version: version.number,
            })
        })
    }
}

impl Record for Ledger {
    const KIND: &str = "password";

    fn is_finished(&self) -> bool {
        self.claims.is_empty()
    }
}

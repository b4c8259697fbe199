//! What a resource type's rewrite may ask of the expansion that runs it.

use std::collections::BTreeSet;

use super::{Expander, Guards, Mode};
use crate::evaluate::Evaluator;
use crate::limits::Growth;
use crate::{Node, Span};

/// The expansion, as a [`ReadyType`](crate::ReadyType)'s rewrite sees it.
pub struct Rewriter<'e, 'a>(pub(super) &'e mut Expander<'a>);

impl<'a> Rewriter<'_, 'a> {
    /// Whether the result is only to be inspected, so that code need not be packaged yet.
    pub fn is_inspecting(&self) -> bool {
        self.0.mode == Mode::Inspect
    }

    /// Whether cfnkit's provider serves `resource`, whose type has the name of a ready one. With a token of its
    /// own, in a template that does not use the language, the resource may be anyone's.
    pub fn is_ours(&self, resource: &Node) -> bool {
        self.0.is_opted_in || resource.at(&["Properties", "ServiceToken"]).is_none()
    }

    /// The evaluator for the values that the template is expanded with.
    pub fn evaluator(&self) -> &Evaluator<'a> {
        &self.0.evaluator
    }

    /// The count that a rewrite adds its copies to.
    pub fn growth(&mut self) -> &mut Growth {
        &mut self.0.growth
    }

    /// The name of a condition that holds when any of `guards` do, or `None` if one always does.
    pub fn condition_for(&mut self, guards: &BTreeSet<Guards>, span: Span) -> Option<String> {
        self.0.condition_for(guards, span)
    }
}

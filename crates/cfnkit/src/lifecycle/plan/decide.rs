//! The one match that decides each request.

use serde_json::Value;

use super::{Operation, Planner};
use crate::digest::fingerprint;
use crate::handler::Desired;
use crate::lifecycle::id::Id;
use crate::lifecycle::instance::{Instance, Status};
use crate::lifecycle::record::Subject;
use crate::request::{Owner, Request, Success, Verb};
use crate::{Error, Replace};

/// A rollback may wait for `ServiceTimeout`, and then for other resources' rollbacks. An instance that is still
/// there after this long was retained on purpose.
const ROLLBACK_WINDOW_MS: u64 = 90 * 60_000;

pub(super) enum Decision<'a> {
    /// Make the instance `token`, or finish making it. For an Update, this is a replacement.
    Create {
        token: String,
        desired: &'a Desired,
    },
    /// Update a recorded instance in place.
    Update {
        token: String,
    },
    /// Record the instance that the physical id describes, and update it in place.
    Recover {
        token: String,
        desired: &'a Desired,
    },
    /// The instance already is as asked, so repeat its answer.
    Keep {
        token: String,
        answer: Success,
    },
    /// Delete these instances. Even with none, this differs from `Ignore`: the Delete is recorded, so that a late
    /// Create is refused, and it sweeps.
    Delete(Vec<Instance>),
    /// Drop the instance from the record without calling `delete`.
    Forget {
        token: String,
    },
    /// Succeed, and change nothing.
    Ignore,
    Refuse(Error),
}

impl Planner<'_> {
    /// An Update is compared with the record, never with `OldResourceProperties`, which may not have been applied.
    pub(super) fn decide<'o>(&self, operation: &'o Operation) -> Decision<'o> {
        use Operation::{Create, Delete, DirectApply, DirectDelete, InvalidUpdate, Update};
        use Subject::{Issued, Recorded, Removed, Unknown};

        let create = |desired| Decision::Create { token: self.request.token.clone(), desired };
        match (operation, self.record.subject(self.request.action.id().unwrap_or_default())) {
            (Create(desired), _) => create(desired),

            (Update { id, desired }, Recorded(current)) if current.id() == Some(id) => {
                self.update_or_replace(current, desired)
            }
            // The instance is not recorded, but the id still says whether the target is the same.
            (Update { desired, .. }, Issued(Id::Made { token, target_digest }))
                if target_digest == fingerprint(token, &desired.identity) =>
            {
                Decision::Recover { token: token.to_owned(), desired }
            }
            // The id is a failed Create's, or stands for nothing. Its Delete follows, and must not find the new instance.
            (Update { desired, .. }, Recorded(_) | Issued(_) | Removed | Unknown) => create(desired),

            (InvalidUpdate { id, error, parsed }, Recorded(current)) if current.id() == Some(id) => self
                .return_to_applied(current, parsed.as_ref())
                .unwrap_or_else(|| Decision::Refuse(error.clone())),
            (InvalidUpdate { error, .. }, Recorded(_) | Issued(_) | Removed | Unknown) => {
                Decision::Refuse(error.clone())
            }

            // CloudFormation retried the Create after it sent this Delete, so the instance is wanted again.
            (Delete { .. }, Recorded(instance)) if instance.requested > self.time => Decision::Ignore,
            (Delete { id, .. }, Recorded(instance)) => match (Id::parse(id), &instance.status) {
                // The handler refused and the Create was not retried, so whatever is at the target is somebody else's.
                (Some(id @ Id::UnsavedRefusal { .. }), Status::Creating)
                    if !instance.was_retried_after(id) =>
                {
                    Decision::Forget { token: instance.token.clone() }
                }
                // Any part of the thing may exist.
                (_, Status::Creating) => Decision::Delete(vec![instance.clone()]),
                // This cleans up a failed Create, and a later try of the same request has succeeded.
                (Some(id), _) if instance.was_retried_after(id) => Decision::Ignore,
                _ => Decision::Delete(vec![instance.clone()]),
            },
            // This repeats a Delete that removed its own instance and then failed on the abandoned ones.
            (Delete { .. }, Removed) if self.has_only_abandoned_instances() => {
                Decision::Delete(self.record.instances.clone())
            }
            (Delete { .. }, Removed) => Decision::Ignore,
            // The intent is recorded before `create` runs. No intent was recorded, so the Create made nothing.
            (Delete { .. }, Issued(Id::Failed { .. })) if self.has_state_bucket => {
                Decision::Delete(Vec::new())
            }
            // The id itself says that the Create made nothing.
            (Delete { .. }, Issued(Id::Refused { .. } | Id::UnsavedRefusal { .. } | Id::Query { .. })) => {
                Decision::Delete(Vec::new())
            }
            // The instance is not recorded, so the id gives the token and the Delete's properties give the target.
            // If the properties are too broken to give one, the Delete succeeds and removes nothing.
            (Delete { target, .. }, Issued(Id::Made { token, .. } | Id::Failed { token, .. })) => {
                Decision::Delete(
                    target.iter().map(|target| self.unrecorded_instance(token, target)).collect(),
                )
            }
            (Delete { .. }, Unknown) => {
                Decision::Delete(self.cancelled_create().into_iter().cloned().collect())
            }

            (DirectApply { verb, desired }, _) => {
                self.refuse_other_type().unwrap_or_else(|| self.direct_apply(*verb, desired))
            }
            (DirectDelete, _) => {
                self.refuse_other_type().unwrap_or_else(|| Decision::Delete(self.record.instances.clone()))
            }
        }
    }

    fn update_or_replace<'o>(&self, current: &Instance, desired: &'o Desired) -> Decision<'o> {
        if current.has_identity(&desired.identity) {
            return self.keep_or_update(current, desired.replace == Replace::OnAnyChange);
        }
        // The rollback of a replacement may ask for the old properties by way of the new id.
        match self.recent_parent(current).filter(|parent| parent.has_identity(&desired.identity)) {
            Some(parent) => Decision::Update { token: parent.token.clone() },
            None => Decision::Create { token: self.request.token.clone(), desired },
        }
    }

    /// Secret attributes are not stored, so an instance that has them is updated even if it `is_unchanged`. So is one
    /// that gets another role, which has to be tried and stored.
    fn keep_or_update<'o>(&self, instance: &Instance, is_unchanged: bool) -> Decision<'o> {
        let token = instance.token.clone();
        match instance.answer().filter(|_| is_unchanged && instance.role == self.role) {
            Some(answer) => Decision::Keep { token, answer },
            None => Decision::Update { token },
        }
    }

    /// Properties that were once applied may have become invalid, if the provider or its settings changed. A
    /// rollback to them has to succeed all the same, or the stack is stuck.
    fn return_to_applied<'o>(&self, current: &Instance, parsed: Option<&'o Desired>) -> Option<Decision<'o>> {
        // The digests leave out `RoleArn`, and a missing or malformed one can never have been applied.
        if current.role.is_some() && self.role.is_none() {
            return None;
        }
        let forms = self.request.property_forms(parsed);
        let keep = |answer| Decision::Keep { token: current.token.clone(), answer };
        match (current.last_applied(&forms), current.answer(), parsed) {
            (true, Some(answer), _) if !current.is_updating() => Some(keep(answer)),
            (true, answer, None) => Some(keep(answer.or(current.id().map(Success::empty))?)),
            (true, _, Some(desired)) => Some(self.update_or_replace(current, desired)),
            (false, _, Some(desired)) if self.is_rollback => Some(self.update_or_replace(current, desired)),
            (false, ..) => None,
        }
    }

    fn has_only_abandoned_instances(&self) -> bool {
        !self.record.instances.is_empty() && self.abandoned().count() == self.record.instances.len()
    }

    fn recent_parent(&self, instance: &Instance) -> Option<&Instance> {
        let parent = self.record.named(instance.parent.as_ref()?).filter(|parent| parent.id().is_some());
        parent.filter(|_| self.is_recent(instance))
    }

    /// What a cancelled Create made. Its Delete has the same properties, and an id that CloudFormation made up.
    fn cancelled_create(&self) -> Option<&Instance> {
        let Request { resource_type, properties, .. } = self.request;
        let mut candidates = self.record.instances.iter().rev().filter(|it| {
            (it.parent.is_none() && it.is_unconfirmed() && it.requested <= self.time)
                && (&it.resource_type, &it.request_digest)
                    == (resource_type, &fingerprint(&it.token, properties))
        });
        let latest = candidates.next()?;
        // An instance that is older than any rollback was presumably kept by a Retain policy. Of two finished
        // instances that are alike, either may be the one that the stack uses.
        if latest.id().is_some() && (!self.is_recent(latest) || candidates.any(|other| other.id().is_some()))
        {
            tracing::warn!(token = latest.token, "this instance may be in use or retained, so it is kept");
            return None;
        }
        Some(latest)
    }

    /// A direct caller sends no physical id, so its owner's record says which instance it has.
    fn direct_apply<'o>(&self, verb: Verb, desired: &'o Desired) -> Decision<'o> {
        let current = self.record.current();
        let is_repeat =
            verb == Verb::Create && current.is_some_and(|it| it.last_applied(&[&desired.properties]));
        let is_in_use = current.is_some_and(|current| current.token != self.request.token);
        if is_in_use && verb != Verb::Update && !is_repeat {
            return Decision::Refuse(owner_in_use(&self.request.owner));
        }
        if let Some(kept) = current.filter(|current| current.has_identity(&desired.identity)) {
            return self.keep_or_update(
                kept,
                desired.replace == Replace::OnAnyChange || (is_repeat && !kept.is_updating()),
            );
        }
        // Each direct call has a new token, so an interrupted call's instance is found by its identity.
        let begun =
            self.record.instances.iter().find(|it| it.id().is_none() && it.has_identity(&desired.identity));
        Decision::Create { token: begun.map_or(&self.request.token, |begun| &begun.token).clone(), desired }
    }

    fn refuse_other_type<'o>(&self) -> Option<Decision<'o>> {
        let other = self.record.instances.iter().find(|it| it.resource_type != self.request.resource_type)?;
        Some(Decision::Refuse(type_changed(&other.resource_type)))
    }

    fn unrecorded_instance(&self, token: &str, target: &Value) -> Instance {
        let status = match self.request.action.id() {
            Some(id) if matches!(Id::parse(id), Some(Id::Made { .. })) => {
                Status::Created { id: id.to_owned() }
            }
            _ => Status::Creating,
        };
        Instance {
            token: token.to_owned(),
            status,
            target: target.clone(),
            claims: self.claims,
            role: self.role.clone(),
            ..Instance::default()
        }
    }

    fn is_recent(&self, instance: &Instance) -> bool {
        self.time.saturating_sub(instance.requested) < ROLLBACK_WINDOW_MS
    }
}

pub(in crate::lifecycle) fn owner_in_use(owner: &Owner) -> Error {
    Error::refusal(format!(
        "The Owner \"{}\" is in use. Give each resource its own; to change or remove this one, send Update or Delete.",
        owner.name
    ))
}

pub(crate) fn type_changed(former: &str) -> Error {
    Error::refusal(format!(
        "This Owner's resource is a {former}, and a type cannot change. Set ResourceType back, and make the new \
         resource under another Owner."
    ))
}

//! Planning for a caller that knows no physical id and does no rollback or cleanup of its own.

use super::history::{History, Instance};
use super::plan::{Planner, Task, Work, fingerprint};
use super::{Lifecycle, guarded};
use crate::handler::Desired;
use crate::request::{Owner, Verb};
use crate::{Error, Replace, Result};

impl Planner<'_> {
    /// Converges on `desired` from the record, as what the caller thinks came before may never have been applied.
    pub(super) fn put(&mut self, verb: Verb, desired: &Desired) -> Result<Work> {
        self.refuse_other_type()?;
        let request = self.request;
        let is =
            |wanted, instance: &Instance, recorded: &str| recorded == fingerprint(&instance.token, wanted);
        let current = self.history.current().cloned();
        let is_repeat = current.as_ref().is_some_and(|it| is(&desired.properties, it, &it.applied));
        let is_in_use = current.as_ref().is_some_and(|current| current.token != request.token);
        if is_in_use && (verb == Verb::CreateFirst || (verb == Verb::Create && !is_repeat)) {
            return Err(in_use(&request.owner));
        }

        let kept = current.filter(|current| is(&desired.identity, current, &current.fingerprint));
        let (token, task) = match kept {
            Some(instance) => {
                let is_settled = desired.replace == Replace::OnAnyChange
                    || (verb == Verb::Create && is_repeat && !instance.disturbed);
                let settled = instance.answer().filter(|_| is_settled);
                (instance.token.clone(), Task::keep(instance, settled))
            }
            None => {
                let mut begun = self.history.instances.iter().filter(|it| it.id.is_none());
                let begun = begun.find(|it| is(&desired.identity, it, &it.fingerprint));
                let token = begun.map_or(&request.token, |begun| &begun.token).clone();
                (token.clone(), self.make(&token, desired, None))
            }
        };
        Ok(Work { abandoned: self.abandoned(&token, None), task })
    }

    pub(super) fn clear(&mut self) -> Result<Work> {
        self.refuse_other_type()?;
        Ok(Work { abandoned: Vec::new(), task: Task::Remove(self.history.instances.clone()) })
    }

    fn refuse_other_type(&self) -> Result<()> {
        match self.history.instances.iter().find(|it| it.resource_type != self.request.resource_type) {
            Some(other) => Err(type_changed(&other.resource_type)),
            None => Ok(()),
        }
    }
}

impl Lifecycle<'_> {
    /// Gives `former`'s instances to the request's owner. It is safe to repeat after a crash half way.
    pub(crate) async fn move_from(&self, former: &Owner) -> Result<()> {
        let (cx, owner) = (self.context("", None, None), &self.request.owner);
        guarded(self.deadline.handler, async {
            let (old_lease, mut old) = cx.lock::<History>(&former.key()).await?;
            let (new_lease, mut new) = old_lease.hold(cx.lock::<History>(&owner.key())).await?;
            let is_taken =
                !old.instances.is_empty() && !new.instances.is_empty() && new.instances != old.instances;
            if !is_taken && !old.instances.is_empty() {
                new.instances = std::mem::take(&mut old.instances);
            }
            new_lease.release(&new).await?;
            old_lease.release(&old).await?;
            match is_taken {
                // Terraform stores the input even so.
                true => Err(in_use(owner).advise("Set Owner back before any other apply or destroy.")),
                false => Ok(()),
            }
        })
        .await
    }
}

fn in_use(owner: &Owner) -> Error {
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

//! Calls the handlers that a plan asks for, and notes in the history what came of it.

use std::rc::Rc;

use serde_json::Value;

use super::history::{Answered, History, Instance, Progress};
use super::plan::{Task, Work, fingerprint};
use super::{Id, Lifecycle, Turn, data, guarded};
use crate::error::Cause;
use crate::handler::{Change, Handler};
use crate::request::{Failure, Success};
use crate::state::Lease;
use crate::{Done, Error, Later, Outcome, Result, Step};

/// The handlers of one type, and what they share while the owner is locked.
struct Worker<'a> {
    lifecycle: &'a Lifecycle<'a>,
    handler: &'a dyn Handler,
    history: &'a mut History,
    lease: Option<&'a Rc<Lease>>,
    resumed: Option<Progress>,
}

impl Lifecycle<'_> {
    pub(super) async fn work(
        &self,
        handler: &dyn Handler,
        history: &mut History,
        lease: Option<&Rc<Lease>>,
        work: Work,
    ) -> Turn {
        // A late Delete of an old instance must not make the request in progress start again.
        let resumed = history.progress.take_if(|progress| progress.request == self.request.key);
        Worker { lifecycle: self, handler, history, lease, resumed }.run(work).await
    }
}

impl Worker<'_> {
    async fn run(&mut self, Work { abandoned, task }: Work) -> Turn {
        let request = self.lifecycle.request;
        // Once the task has begun, whatever is still abandoned has had its try.
        let has_begun = self
            .resumed
            .as_ref()
            .is_some_and(|progress| abandoned.iter().all(|instance| instance.token != progress.token));
        for instance in abandoned.iter().filter(|_| !has_begun) {
            match self.remove(instance).await {
                Ok(Done(())) => {}
                Ok(Step::Later(later)) => return self.pause(instance, later),
                Err(error) => tracing::warn!(
                    token = instance.token,
                    cause = ?error.cause(),
                    "an abandoned instance could not be removed; the next request will try again"
                ),
            }
        }
        let answer = match task {
            Task::Answer(answer) => return Turn::Finished(answer),
            Task::Remove(instance) => match self.remove(&instance).await {
                Ok(Done(())) => Ok(Success::empty(request.action.id().unwrap_or_default())),
                Ok(Step::Later(later)) => return self.pause(&instance, later),
                Err(error) => Err(error.into()),
            },
            Task::Apply { instance, change, first } => match self.apply(&instance, change).await {
                Ok(Done(success)) => Ok(success),
                Ok(Step::Later(later)) => return self.pause(&instance, later),
                Err(error) => Err(self.failed(&instance, first, error).await),
            },
        };
        if let Ok(success) = &answer {
            let answer = (!success.secret).then(|| success.clone());
            self.history.remember(Answered { request: request.key.clone(), signed: request.signed, answer });
        }
        Turn::Finished(answer)
    }

    async fn apply(&mut self, instance: &Instance, change: Change) -> Outcome<Success> {
        let Lifecycle { request, deadline, .. } = self.lifecycle;
        let cx = self.lifecycle.context(&instance.token, self.lease, self.resumed.as_ref());
        let data =
            match guarded(deadline.handler, self.handler.apply(&cx, change, &request.properties)).await? {
                Done(attributes) => data::flatten(attributes),
                Step::Later(later) => return Ok(Step::Later(later)),
            };
        let id = match self.handler.reference() {
            Some(name) => reference(name, data.get(name))?,
            None => {
                Id::Made { token: &instance.token, target: &fingerprint(&instance.token, &instance.target) }
                    .to_string()
            }
        };
        // The service has given this id out again, so whatever had it before is gone.
        self.history
            .instances
            .retain(|other| other.token == instance.token || other.id.as_ref() != Some(&id));
        if let Some(recorded) = self.history.instance(&instance.token) {
            recorded.id = Some(id.clone());
            recorded.data = (!cx.secret.get()).then(|| data.clone());
        }
        Ok(Done(Success { id, data, secret: cx.secret.get() }))
    }

    async fn remove(&mut self, instance: &Instance) -> Outcome<()> {
        let cx = self.lifecycle.context(&instance.token, self.lease, self.resumed.as_ref());
        let step =
            guarded(self.lifecycle.deadline.handler, self.handler.delete(&cx, &instance.target)).await?;
        if let Done(()) = step {
            self.history.remove(instance);
        }
        Ok(step)
    }

    async fn failed(&mut self, instance: &Instance, first: bool, error: Error) -> Failure {
        let untouched = first && self.resumed.is_none() && error.cause() == Cause::Refusal;
        if untouched {
            self.history.instances.retain(|other| other.token != instance.token);
        } else if self.lease.is_none() && instance.parent.is_some() {
            // Without state, no later request could find a replacement that failed half way.
            self.resumed = None;
            if !matches!(self.remove(instance).await, Ok(Done(()))) {
                tracing::warn!(token = instance.token, "a failed replacement may have left something behind");
            }
        }
        Failure { error, untouched }
    }

    fn pause(&mut self, instance: &Instance, Later { after, state }: Later) -> Turn {
        let request = self.lifecycle.request.key.clone();
        let progress = Progress { request, token: instance.token.clone(), state };
        self.history.progress = Some(progress.clone());
        Turn::Unfinished { after, progress }
    }
}

fn reference(name: &str, attribute: Option<&Value>) -> Result<String> {
    let id = attribute.and_then(Value::as_str).filter(|id| (1..=1024).contains(&id.len()));
    id.map(str::to_owned).ok_or_else(|| {
        Error::new(format!(
            "The attribute {name} is the physical id, so it must be text of 1 to 1,024 bytes. \
             This is a bug in the provider."
        ))
    })
}

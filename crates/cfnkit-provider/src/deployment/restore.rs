//! Ends a run, our own or one that crashed: `$LATEST` goes back, and what the run left is retired.

use cfnkit::{Error, Result};

use super::baseline::Baseline;
use super::journal::{Journal, Run};
use super::lambda::Update;
use super::session::{Session, TRIES_TO_RESTORE};
use super::settings::Fields;
use super::snapshot::{CODE, KMS_KEY, Snapshot, Status};
use crate::mark::mark;

impl Session<'_> {
    /// Ends a run that an earlier request left. If that fails, only what depends on it does.
    pub(super) async fn recover(&mut self) -> Result<()> {
        if self.journal.run.is_some() {
            match self.restore(None).await {
                Err(error) if error.is_lost_lease() => return Err(error),
                restored => self.stuck = restored.err(),
            }
        }
        Ok(())
    }

    /// Without `baseline`, the run is another request's, and nothing is known but what it recorded.
    pub(super) async fn restore(&mut self, baseline: Option<Baseline>) -> Result<()> {
        let usual_tries = std::mem::replace(&mut self.most_tries, TRIES_TO_RESTORE);
        // Stopping short of the deadline leaves time to say what is wrong.
        let ended = tokio::time::timeout(self.cx.time_left().mul_f64(0.9), self.end_run(baseline)).await;
        self.most_tries = usual_tries;
        let function = self.lambda.function;
        match ended.unwrap_or_else(|_| Err(Error::new("Time ran out."))) {
            Err(error) if !error.is_lost_lease() => Err(Error::new(format!(
                "$LATEST of function {function} could not be restored. {error} {} The next request for the function \
                 tries again.",
                self.run().what_is_left()
            ))),
            ended => ended,
        }
    }

    async fn end_run(&mut self, baseline: Option<Baseline>) -> Result<()> {
        let run = self.run().clone();
        let is_in_doubt = baseline.is_none() || self.in_flight;
        let may_have_leaked = is_in_doubt || self.missed_an_answer;
        if is_in_doubt || self.is_outdated {
            self.settle().await?;
        }
        if is_in_doubt {
            // A new revision, so that no write that is still on its way can land after the restore.
            self.touch_despite_failure().await?;
        }
        // Nothing is applied until the baseline is on record.
        if let Some(version) = &run.baseline {
            let baseline = match baseline {
                Some(baseline) => Some(baseline),
                None => self.load_baseline(version, &run).await?,
            };
            match baseline {
                Some(baseline) => self.put_back(baseline, &run).await?,
                None if holds_any_of(&self.latest, &run) => {
                    return Err(Error::new(format!(
                        "Version {version} is gone, so update each of these yourself."
                    )));
                }
                None => {}
            }
        }

        if may_have_leaked {
            let marked = self.lambda.versions_marked(&mark(&run.token)).await?;
            self.journal.retired.extend(marked.into_iter().map(|version| (version, run.token.clone())));
        }
        if run.token != self.cx.token() {
            let Journal { retired, unconfirmed, .. } = self.journal;
            let may_be_live = |(version, token): &(String, String)| {
                *token == run.token && Some(version) != run.baseline.as_ref()
            };
            unconfirmed.extend(retired.extract_if(.., may_be_live));
        }
        if run.staged {
            self.lease.confirm().await?;
            if self.stash(&run.token).discard().await.is_err() {
                tracing::warn!(
                    "the staged copy of the function's code is left for the state bucket to expire"
                );
            }
        }
        (self.journal.run, self.missed_an_answer) = (None, false);
        Ok(())
    }

    /// Only what still holds the run's value goes back: anything else is somebody's later update.
    async fn put_back(&mut self, Baseline { snapshot: own, code }: Baseline, run: &Run) -> Result<()> {
        let mut code_restored = Ok(());
        if has_code_to_restore(&self.latest, &own, run) {
            let code = match code {
                Some(code) => code,
                None => self.stash(&run.token).fetch(&own).await?,
            };
            let next = |session: &Self| {
                Ok(has_code_to_restore(&session.latest, &own, run).then(|| Update::Code(code.clone())))
            };
            code_restored = self.update(next, |_, _| {}).await;
        }
        // Even if the code is stuck: the settings may be why.
        let next = |session: &Self| {
            let settings = settings_to_restore(&session.latest, &own, run);
            Ok((!settings.is_empty()).then_some(Update::Settings(settings)))
        };
        code_restored.and(self.update(next, |_, _| {}).await)?;

        if let Some(name) = settings_to_restore(&self.latest, &own, run).keys().next() {
            return Err(Error::new(format!("Lambda kept the deployment's {name}.")));
        }
        if matches!(self.latest.status, Status::Failed(_)) && own.status == Status::Ready {
            self.touch_despite_failure().await?;
        }
        Ok(())
    }

    /// An update of a function that holds a bad setting fails again, but its revision has moved on.
    async fn touch_despite_failure(&mut self) -> Result<()> {
        let revision = self.latest.revision.clone();
        match self.touch().await {
            Err(_) if self.latest.revision != revision && matches!(self.latest.status, Status::Failed(_)) => {
                Ok(())
            }
            touched => touched,
        }
    }
}

fn has_code_to_restore(latest: &Snapshot, own: &Snapshot, run: &Run) -> bool {
    let package = &latest.package;
    // The same image from another repository would break when that one expires it.
    let is_borrowed = package.image.is_some() && latest.location != own.location;
    run.wrote(CODE, &package.identity()) && (is_borrowed || !package.is_same_as(&own.package))
}

/// The function's own values for the settings in which `latest` holds the run's.
fn settings_to_restore(latest: &Snapshot, own: &Snapshot, run: &Run) -> Fields {
    let mut fields = own.fields.clone();
    fields.retain(|name, value| run.wrote(name, latest.field(name)) && latest.field(name) != value);
    // Lambda is said to forget the key while there are no variables.
    if fields.contains_key("Environment") && latest.text(KMS_KEY).is_empty() && !own.text(KMS_KEY).is_empty()
    {
        fields.insert(KMS_KEY.into(), own.field(KMS_KEY).clone());
    }
    fields
}

fn holds_any_of(latest: &Snapshot, run: &Run) -> bool {
    run.wrote(CODE, &latest.package.identity())
        || latest.fields.iter().any(|(name, value)| run.wrote(name, value))
}

//! The second half of a run, ours or one that crashed: restores `$LATEST`, and retires the versions left over.

use cfnkit::{Error, Result};

use super::baseline::Baseline;
use super::lambda::Update;
use super::record::{FunctionRecord, Run};
use super::session::{MAX_RESTORE_ATTEMPTS, Session};
use super::settings::Fields;
use super::snapshot::{CODE, KMS_KEY, Snapshot, Status};
use crate::mark::mark;

impl Session<'_> {
    /// Ends a run that an earlier request left unfinished. A failure is kept in `recovery_error`, and fails only
    /// the work that needs `$LATEST` restored.
    pub(super) async fn recover(&mut self) -> Result<()> {
        if self.record.run.is_some() {
            match self.restore(None).await {
                Err(error) if error.is_lost_lease() => return Err(error),
                restored => self.recovery_error = restored.err(),
            }
        }
        Ok(())
    }

    /// Ends the current run. `baseline` is `None` for another request's run, which is known only from the record.
    pub(super) async fn restore(&mut self, baseline: Option<Baseline>) -> Result<()> {
        let usual_attempts = std::mem::replace(&mut self.max_attempts, MAX_RESTORE_ATTEMPTS);
        // Stop before the deadline, so that there is time to report what is left to repair.
        let ended = tokio::time::timeout(self.cx.time_left().mul_f64(0.9), self.end_run(baseline)).await;
        self.max_attempts = usual_attempts;
        let function = self.lambda.function;
        match ended.unwrap_or_else(|_| Err(Error::new("The request ran out of time."))) {
            Err(error) if !error.is_lost_lease() => Err(Error::new(format!(
                "$LATEST of function {function} could not be restored. {error} {} The next request for the function \
                 tries again.",
                self.run().repair_advice()
            ))),
            ended => ended,
        }
    }

    async fn end_run(&mut self, baseline: Option<Baseline>) -> Result<()> {
        let run = self.run().clone();
        let is_in_doubt = baseline.is_none() || self.in_flight;
        let may_have_leaked = is_in_doubt || self.was_retried;
        if is_in_doubt || self.is_outdated {
            self.settle().await?;
        }
        if is_in_doubt {
            // Change the revision, so that Lambda rejects any of the run's writes that is still in flight.
            self.touch_despite_failure().await?;
        }
        // A run changes nothing before it records its baseline, so without a baseline there is nothing to restore.
        if let Some(version) = &run.baseline {
            let baseline = match baseline {
                Some(baseline) => Some(baseline),
                None => self.load_baseline(version, &run).await?,
            };
            match baseline {
                Some(baseline) => self.restore_baseline(baseline, &run).await?,
                None if holds_any_of(&self.latest, &run) => {
                    return Err(Error::new(format!(
                        "Version {version} is gone, so you must set the original values yourself."
                    )));
                }
                None => {}
            }
        }

        if may_have_leaked {
            let marked = self.lambda.versions_marked(&mark(&run.token)).await?;
            self.record.retired.extend(marked.into_iter().map(|version| (version, run.token.clone())));
        }
        if run.token != self.cx.token() {
            let FunctionRecord { retired, unconfirmed, .. } = self.record;
            let may_be_live = |(version, token): &(String, String)| {
                *token == run.token && Some(version) != run.baseline.as_ref()
            };
            unconfirmed.extend(retired.extract_if(.., may_be_live));
        }
        if run.staged {
            self.lease.confirm().await?;
            if self.backup(&run.token).discard().await.is_err() {
                tracing::warn!(
                    "the staged copy of the function's code is left for the state bucket to expire"
                );
            }
        }
        (self.record.run, self.was_retried) = (None, false);
        Ok(())
    }

    /// Restores only the fields that still have the run's values. Any other value is somebody else's later update.
    async fn restore_baseline(
        &mut self,
        Baseline { snapshot: original, code }: Baseline,
        run: &Run,
    ) -> Result<()> {
        let mut code_restored = Ok(());
        if has_code_to_restore(&self.latest, &original, run) {
            let code = match code {
                Some(code) => code,
                None => self.backup(&run.token).fetch(&original).await?,
            };
            let next = |session: &Self| {
                Ok(has_code_to_restore(&session.latest, &original, run).then(|| Update::Code(code.clone())))
            };
            code_restored = self.update(next, |_, _| {}).await;
        }
        // Restore the settings even if the code could not be restored, because the settings may be the cause.
        let next = |session: &Self| {
            let settings = settings_to_restore(&session.latest, &original, run);
            Ok((!settings.is_empty()).then_some(Update::Settings(settings)))
        };
        code_restored.and(self.update(next, |_, _| {}).await)?;

        if let Some(name) = settings_to_restore(&self.latest, &original, run).keys().next() {
            return Err(Error::new(format!("Lambda kept the deployment's {name}.")));
        }
        if matches!(self.latest.status, Status::Failed(_)) && original.status == Status::Ready {
            self.touch_despite_failure().await?;
        }
        Ok(())
    }

    /// Any update of a function with a bad setting fails, but still changes the revision, which is all that we
    /// need.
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

fn has_code_to_restore(latest: &Snapshot, original: &Snapshot, run: &Run) -> bool {
    let package = &latest.package;
    // Restore even an identical image if it comes from the deployment's repository, which may expire it.
    let is_borrowed = package.image.is_some() && latest.location != original.location;
    run.wrote(CODE, &package.identity()) && (is_borrowed || !package.is_same_as(&original.package))
}

/// The original values of the settings in which `latest` still has the run's values.
fn settings_to_restore(latest: &Snapshot, original: &Snapshot, run: &Run) -> Fields {
    let mut fields = original.fields.clone();
    fields.retain(|name, value| run.wrote(name, latest.field(name)) && latest.field(name) != value);
    // Lambda is said to forget the key while there are no variables.
    if fields.contains_key("Environment")
        && latest.text(KMS_KEY).is_empty()
        && !original.text(KMS_KEY).is_empty()
    {
        fields.insert(KMS_KEY.into(), original.field(KMS_KEY).clone());
    }
    fields
}

fn holds_any_of(latest: &Snapshot, run: &Run) -> bool {
    run.wrote(CODE, &latest.package.identity())
        || latest.fields.iter().any(|(name, value)| run.wrote(name, value))
}

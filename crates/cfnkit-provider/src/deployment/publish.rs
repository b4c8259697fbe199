//! From the function's own `$LATEST` to the deployment's version.

use std::time::Duration;

use cfnkit::{Error, Result};
use cfnkit_types::deployment::Properties;
use tokio::time::{Instant, sleep};

use super::baseline::Baseline;
use super::candidate::Candidate;
use super::code::{self, Upload};
use super::journal::Run;
use super::lambda::{Accepted, Rejected, Update, advice_to_opt_in};
use super::session::{Session, interference};
use super::settings::Fields;
use super::snapshot::{CODE, DESCRIPTION, Package, Snapshot, Status};
use super::stash::needs_staging;
use super::triggers;

/// Code does not go in with less time than this left to take it out again.
const LEAST_FOR_CODE: Duration = Duration::from_secs(8);
/// The pauses between reads of a function whose tags Lambda could not read, in seconds.
const TAG_RETRY_PAUSES: [u64; 5] = [1, 2, 4, 8, 15];

impl Session<'_> {
    /// Publishes this instance's version and restores `$LATEST`, which it also does after a failure.
    pub(super) async fn deploy(&mut self, properties: &Properties) -> Result<(String, Snapshot)> {
        if let Some(error) = self.stuck.take() {
            return Err(error);
        }
        if self.latest.status == Status::Busy {
            let budget = self.cx.time_left() / 2;
            tokio::time::timeout(budget, self.settle())
                .await
                .map_err(|_| too_slow(self.lambda.function))??;
        }
        self.require_opt_in().await?;
        let mut candidate = self.prepare(properties).await?;
        let mut baseline = Baseline { snapshot: self.latest.clone(), code: None };
        // The other half of the time is for the restore.
        let budget = self.cx.time_left() / 2;
        let published = tokio::time::timeout(budget, self.publish(&mut candidate, &mut baseline)).await;
        let published = published.unwrap_or_else(|_| Err(too_slow(self.lambda.function)));
        if let Err(error) = &published
            && error.is_lost_lease()
        {
            return Err(error.clone());
        }

        let run = self.run().clone();
        let version = match (published, self.restore(Some(baseline)).await) {
            (Err(error), Err(unrestored)) if !unrestored.is_lost_lease() => {
                return Err(error.advise(unrestored));
            }
            (published, restored) => restored.and(published)?,
        };
        let found = self.marked(&version, &run.token).await?;
        let found = found.filter(|found| mismatch(found, &candidate, &run).is_none());
        let found = found.ok_or_else(|| interference(self.lambda.function))?;
        self.journal.retired.remove(&(version.clone(), run.token.clone()));
        self.journal.versions.insert(run.token, version.clone());
        Ok((version, found))
    }

    /// Only a new deployment needs the tag, so tags that cannot be read never hold up a restore or a Delete.
    async fn require_opt_in(&mut self) -> Result<()> {
        for pause in TAG_RETRY_PAUSES.map(Duration::from_secs) {
            if self.latest.is_opted_in.is_ok() || pause > self.cx.time_left() / 4 {
                break;
            }
            sleep(pause).await;
            self.settle().await?;
        }
        match &self.latest.is_opted_in {
            Ok(true) => Ok(()),
            Ok(false) => {
                Err(Error::new(format!("Function {} is closed to deployments.", self.lambda.function))
                    .advise(advice_to_opt_in()))
            }
            Err(error) => Err(error
                .clone()
                .advise("Check that the provider's role is allowed lambda:ListTags, and deploy again.")),
        }
    }

    /// Every check that needs no write, and then the record that writes are about to begin.
    async fn prepare(&mut self, properties: &Properties) -> Result<Candidate> {
        let given = &properties.function.function_name;
        if !self.latest.arn.trim_end_matches(":$LATEST").ends_with(given) {
            return Err(Error::new(format!(
                "{given} is in another account. Use a provider in that account."
            )));
        }
        // On Managed Instances, the unqualified ARN stands for `$LATEST.PUBLISHED`, and `$LATEST` never runs.
        let is_safe =
            properties.allow_latest_traffic || !self.latest.field("CapacityProviderConfig").is_null();
        let find_triggers = async { if is_safe { Ok(()) } else { triggers::refuse_any(self.lambda).await } };
        let (code, no_triggers) =
            tokio::join!(code::wanted(self.cx, self.s3, properties, &self.latest), find_triggers);
        let candidate = Candidate::new(properties, code?, &self.latest, self.cx.token())?;
        let changes_code = candidate.changes_code_of(&self.latest);
        // A trigger can do no harm while `$LATEST` runs what it did.
        if changes_code || !candidate.changes.is_empty() {
            no_triggers?;
        }

        let mut run = Run {
            token: self.cx.token().to_owned(),
            description: self.latest.text(DESCRIPTION).to_owned(),
            staged: changes_code && needs_staging(&self.latest),
            ..Run::default()
        };
        candidate.changes.iter().for_each(|(name, value)| run.note(name, value));
        run.note(DESCRIPTION, &candidate.description.as_str().into());
        if changes_code {
            run.note(CODE, &candidate.package.identity());
        }
        self.journal.run = Some(run);
        self.lease.save(self.journal).await?;
        Ok(candidate)
    }

    async fn publish(&mut self, candidate: &mut Candidate, baseline: &mut Baseline) -> Result<String> {
        let own = &baseline.snapshot;
        if candidate.changes_code_of(own) {
            baseline.code = Some(self.stash(self.cx.token()).fetch(own).await?);
        }
        self.rehearse_restore(candidate, baseline).await?;
        let baseline_version = self.keep_baseline(&baseline.snapshot).await?;

        // Code last in and first out, so that `$LATEST` runs it for as short a time as can be.
        let own = &baseline.snapshot;
        let started = Instant::now();
        self.apply_settings(&candidate.changes, own).await?;
        if let Some(own_code) = &baseline.code {
            // Three more updates follow. If there is no time for them all, stop while there is for the last.
            if self.cx.time_left() < (started.elapsed() * 4).max(LEAST_FOR_CODE) {
                return Err(too_slow(self.lambda.function));
            }
            let source = candidate.source.clone().unwrap_or_else(|| own_code.source.clone());
            self.apply_code(Upload { source, package: candidate.package.clone() }, &own.package).await?;
            if candidate.package.image.is_some() {
                candidate.package.sha256 = self.applied_digest()?;
            }
        }

        if baseline.code.is_some() || !candidate.changes.is_empty() {
            let version = self.publish_candidate(candidate).await?;
            if version != baseline_version {
                return Ok(version);
            }
        }
        // Lambda sees nothing new to publish, and a deployment never shares a version.
        let description = Fields::from([(DESCRIPTION.into(), candidate.description.as_str().into())]);
        self.apply_settings(&description, own).await?;
        self.publish_candidate(candidate).await
    }

    /// Writes `changes` over the values that `own` has, and over nothing else.
    pub(super) async fn apply_settings(&mut self, changes: &Fields, own: &Snapshot) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let next = |session: &Self| {
            let all = |holds: &dyn Fn(&str) -> bool| changes.keys().all(|name| holds(name));
            if all(&|name| session.latest.field(name) == own.field(name)) {
                Ok(Some(Update::Settings(changes.clone())))
            } else if all(&|name| session.wrote(name, session.latest.field(name))) {
                Ok(None)
            } else {
                Err(interference(session.lambda.function))
            }
        };
        let note_stored_form = |session: &mut Self, accepted| {
            let Accepted::Settings(stored) = accepted else { return };
            for (name, value) in &stored {
                if changes.contains_key(name) && own.field(name) != value {
                    session.run().note(name, value);
                }
            }
        };
        self.update(next, note_stored_form).await
    }

    async fn apply_code(&mut self, upload: Upload, own: &Package) -> Result<()> {
        let next = |session: &Self| match &session.latest.package {
            package if package.is_same_as(own) => Ok(Some(Update::Code(upload.clone()))),
            package if session.wrote(CODE, &package.identity()) => Ok(None),
            _ => Err(interference(session.lambda.function)),
        };
        // The object may have been overwritten since it was hashed. That code too has to be taken out again.
        let note_stored_form = |session: &mut Self, accepted| {
            let Accepted::Code { sha256 } = accepted else { return };
            session.run().note(CODE, &Package { sha256, ..upload.package.clone() }.identity());
        };
        self.update(next, note_stored_form).await
    }

    /// What Lambda found under the image's name. The read that says so may already show somebody's later image.
    fn applied_digest(&self) -> Result<String> {
        let package = &self.latest.package;
        if !self.wrote(CODE, &package.identity()) {
            return Err(interference(self.lambda.function));
        }
        Ok(package.sha256.clone())
    }

    /// Publishes from a read that shows the candidate, and with that read's revision.
    async fn publish_candidate(&mut self, candidate: &Candidate) -> Result<String> {
        let run = self.run().clone();
        let publish = async |session: &Self| match mismatch(&session.latest, candidate, &run) {
            None => session.lambda.publish(&session.latest, &candidate.description).await,
            Some(name) => Err(Rejected::ForGood(
                interference(session.lambda.function)
                    .advise(format_args!("{name} does not read back as written.")),
            )),
        };
        let version = self.write(publish).await?.version;
        // Until it is verified, and `$LATEST` restored.
        self.journal.retire(&version, &run.token);
        self.settle().await?;
        Ok(version)
    }
}

/// The first field in which `found` is not the candidate.
fn mismatch<'a>(found: &Snapshot, candidate: &'a Candidate, run: &Run) -> Option<&'a str> {
    let holds = |name: &str, value| found.field(name) == value || run.wrote(name, found.field(name));
    let setting =
        candidate.settings.iter().find(|(name, value)| !holds(name, *value)).map(|(name, _)| name.as_str());
    (!found.package.is_same_as(&candidate.package)).then_some(CODE).or(setting)
}

fn too_slow(function: &str) -> Error {
    Error::new(format!(
        "Function {function} could not be updated and restored in the time left. Raise ServiceTimeout, if it is under \
         900 seconds for each deployment of the function."
    ))
}

//! The baseline: the code and settings that `$LATEST` had before a run, and must have again afterwards.

use cfnkit::{Error, Result};

use super::candidate::Candidate;
use super::code::Upload;
use super::lambda::{Rejected, Update};
use super::record::Run;
use super::session::{Session, interference};
use super::snapshot::{DESCRIPTION, Snapshot};
use crate::mark::mark;

pub(super) struct Baseline {
    pub(super) snapshot: Snapshot,
    /// The original code. Only a run that changes the code fetches it.
    pub(super) code: Option<Upload>,
}

impl Session<'_> {
    /// Writes the function's original values over themselves. If Lambda rejects that write, it would also reject
    /// the restore, so the deployment stops before it changes anything.
    pub(super) async fn test_restore(&mut self, candidate: &Candidate, baseline: &Baseline) -> Result<()> {
        let original = &baseline.snapshot;
        let test = async {
            match &baseline.code {
                // The function may accept only signed code, and Lambda is not known to check signatures in a dry
                // run.
                Some(code) if candidate.is_signed => self.rewrite_code(code).await?,
                Some(code) if code.is_fragile() => self.lambda.dry_run(code).await?,
                _ => {}
            }
            self.apply_settings(&candidate.fragile(original), original).await
        };
        match test.await {
            Err(error) if !error.is_lost_lease() => Err(Error::new(format!(
                "Nothing was changed, as the function's own code or settings could not be put back: {error}"
            ))),
            tested => tested,
        }
    }

    async fn rewrite_code(&mut self, original: &Upload) -> Result<()> {
        let next = |session: &Self| {
            if !session.latest.package.is_same_as(&original.package) {
                return Err(interference(session.lambda.function));
            }
            Ok(Some(Update::Code(original.clone())))
        };
        self.update(next, |_, _| {}).await
    }

    /// Saves `$LATEST` as a version, from which another request can restore it after a crash.
    pub(super) async fn save_baseline(&mut self, original: &Snapshot) -> Result<String> {
        let version = match self.publish_baseline(original).await? {
            Some(version) => version,
            None => {
                self.touch().await?;
                self.publish_baseline(original).await?.ok_or_else(|| interference(self.lambda.function))?
            }
        };
        self.run().baseline = Some(version.clone());
        let (lease, record) = (self.lease, self.record.clone());
        let (saved, settled) = tokio::join!(lease.save(&record), self.settle());
        saved.and(settled)?;
        Ok(version)
    }

    /// Returns a new version, or the existing version that equals `original`. Returns `None` if Lambda answers with
    /// a version that has been deleted.
    async fn publish_baseline(&mut self, original: &Snapshot) -> Result<Option<String>> {
        let mark = mark(self.cx.token());
        let description = format!("$LATEST, kept while a deployment runs {mark}");
        let publish = async |session: &Self| {
            if !is_same(&session.latest, original) {
                return Err(Rejected::Permanent(interference(session.lambda.function)));
            }
            session.lambda.publish(&session.latest, &description).await
        };
        let published = self.write(publish).await?;
        if published.description.ends_with(&mark) {
            self.record.retire(&published.version, self.cx.token());
            return Ok(Some(published.version));
        }
        let found = self.lambda.get(Some(&published.version)).await?;
        Ok(found.is_some_and(|found| is_same(&found, original)).then_some(published.version))
    }

    /// Reads the baseline of another request's run. Returns `None` if that version has been deleted.
    pub(super) async fn load_baseline(&self, version: &str, run: &Run) -> Result<Option<Baseline>> {
        Ok(self.lambda.get(Some(version)).await?.map(|mut snapshot| {
            snapshot.fields.insert(DESCRIPTION.into(), run.description.as_str().into());
            Baseline { snapshot, code: None }
        }))
    }
}

/// Compares everything but the description, because a version has a description of its own.
fn is_same(found: &Snapshot, original: &Snapshot) -> bool {
    let holds = |(name, value): (&String, _)| name == DESCRIPTION || found.field(name) == value;
    found.package.is_same_as(&original.package) && original.fields.iter().all(holds)
}

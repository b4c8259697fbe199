//! Which instance owns which version, and the removal of those that nobody does.

use cfnkit::{Error, Result};
use cfnkit_types::deployment::Properties;

use super::session::Session;
use super::snapshot::{DESCRIPTION, Snapshot, Status};
use crate::mark::mark;

impl Session<'_> {
    /// This instance's version, which is published now unless an earlier request did.
    pub(super) async fn own_version(&mut self, properties: &Properties) -> Result<(String, Snapshot)> {
        let token = self.cx.token();
        self.journal.retire_unconfirmed(token);
        let mut existing = None;
        if let Some(version) = self.journal.versions.get(token).cloned() {
            existing = self.marked(&version, token).await?.map(|found| (version, found));
        }
        let mut owned = match existing {
            Some(existing) => Ok(existing),
            None => self.deploy(properties).await,
        };
        if let Ok((version, Snapshot { status: Status::Failed(reason), .. })) = &owned {
            let function = self.lambda.function;
            let error =
                Error::new(format!("Version {version} of function {function} failed to start: {reason}"));
            self.retire_own();
            owned = Err(error);
        }
        self.sweep(None).await?;
        owned
    }

    /// Deletes this instance's version, or retires it. `Busy` if it is only its snapshot that keeps it.
    pub(super) async fn give_up_version(&mut self) -> Result<Status> {
        let token = self.cx.token();
        self.retire_own();
        self.journal.retire_unconfirmed(token);
        if let (Some(error), Some(run)) = (&self.stuck, &self.journal.run)
            && run.token == token
        {
            return Err(error.clone());
        }
        self.sweep(Some(token)).await?;
        for (version, _) in self.journal.retired.iter().filter(|(_, owner)| *owner == token) {
            let is_busy = |found: &Snapshot| found.status == Status::Busy;
            if self.marked(version, token).await?.as_ref().is_some_and(is_busy) || is_busy(&self.latest) {
                return Ok(Status::Busy);
            }
        }
        Ok(Status::Ready)
    }

    /// The version, if it bears `token`'s mark. A number proves nothing: a function made anew starts from 1 again.
    pub(super) async fn marked(&self, version: &str, token: &str) -> Result<Option<Snapshot>> {
        let found = self.lambda.get(Some(version)).await?;
        Ok(found.filter(|found| found.text(DESCRIPTION).ends_with(&mark(token))))
    }

    fn retire_own(&mut self) {
        let token = self.cx.token();
        if let Some(version) = self.journal.versions.remove(token) {
            self.journal.retire(&version, token);
        }
    }

    /// Deletes the retired versions that are free. Only a failure on one of `required`'s is an error.
    async fn sweep(&mut self, required: Option<&str>) -> Result<()> {
        // An unfinished run still needs its baseline, and another instance's may have published a live version.
        let mut retired = self.journal.retired.clone();
        if let Some(run) = &self.journal.run {
            let is_anothers = run.token != self.cx.token();
            retired.retain(|(version, token)| {
                Some(version) != run.baseline.as_ref() && !(is_anothers && *token == run.token)
            });
        }
        for (version, token) in retired {
            let delete = async {
                if self.marked(&version, &token).await?.is_none() {
                    return Ok::<_, Error>(true);
                }
                self.lease.confirm().await?;
                self.lambda.delete_version(&version).await
            };
            match delete.await {
                Ok(true) => _ = self.journal.retired.remove(&(version, token)),
                Ok(false) => {}
                Err(error) if required == Some(&token) || error.is_lost_lease() => return Err(error),
                Err(_) => tracing::warn!(
                    version,
                    "a retired version could not be deleted; a later request will try"
                ),
            }
        }
        Ok(())
    }
}

//! Read, merge and write, under the bucket's lock, until S3 takes it.

use std::time::Duration;

use backon::{BackoffBuilder as _, ExponentialBuilder};
use cfnkit::aws::millis;
use cfnkit::state::{Lease, Locking};
use cfnkit::{Context, Error, Result};
use tokio::time::Instant;

use super::entry::{Destination, Entry, Rule};
use super::explain;
use super::ledger::Ledger;
use super::merge::{Plan, Wish, carry, first_id, merge, postpone};
use super::s3::{Failed, Settings, Why};

pub(super) struct Writer<'a> {
    pub(super) cx: &'a Context,
    pub(super) settings: Settings<'a>,
    pub(super) wish: Wish,
    pub(super) validate: bool,
    /// When this request read a document that it then wrote after losing the lock. That write has to be repaired.
    pub(super) stalled_since: Option<u64>,
    /// When the pass that holds the lock read the document.
    pub(super) locked_after_read: Option<u64>,
}

/// Why one pass did not finish the job.
enum Setback {
    S3(Failed),
    Fatal(Error),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl Writer<'_> {
    /// Returns the entry's id.
    pub(super) async fn run(mut self) -> Result<String> {
        let mut pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(200))
            .with_max_delay(Duration::from_secs(3))
            .with_jitter()
            .without_max_times()
            .build();
        let (mut failures, mut first_failure) = (0, None);
        loop {
            match self.pass_in_transaction().await? {
                // This pass only repaired our stale write. Run again to apply the requested change.
                Ok(_) if self.stalled_since.take().is_some() => {}
                Ok(id) => return Ok(id),
                Err(Failed { why, error }) => {
                    failures += u32::from(why != Why::Busy);
                    let waited = first_failure.get_or_insert_with(Instant::now).elapsed();
                    let pause = pauses.next().unwrap_or_default();
                    if !self.may_pass_later(&why, failures, waited) || self.cx.time_left() < pause * 2 {
                        return Err(error);
                    }
                    tokio::time::sleep(pause).await;
                }
            }
        }
    }

    /// A new bucket or permission takes a while to be seen, but a mistake should still fail promptly.
    fn may_pass_later(&self, why: &Why, failures: u32, waited: Duration) -> bool {
        let is_queue = matches!(&self.wish.rule, Some(Rule { destination: Destination::Queue(_), .. }));
        match why {
            Why::Refused => false,
            Why::NoBucket => failures <= 3,
            Why::Denied => failures <= 4,
            // SQS says that a change to a queue's policy can take a minute to spread.
            Why::Destinations(_) => waited < Duration::from_secs(if is_queue { 60 } else { 12 }),
            Why::Unknown => failures <= 12,
            Why::Busy => true,
        }
    }

    /// The bucket is read before the lock is taken, which succeeds only if the ledger is still as it was.
    /// So the intent goes in with the lock, and the lock is held for a single call.
    async fn pass_in_transaction(&mut self) -> Result<Result<String, Failed>> {
        let (cx, bucket) = (self.cx, self.settings.bucket);
        self.locked_after_read = None;
        cx.transaction_with(bucket, Locking::OnFirstSave, async |lease, ledger| {
            // A transaction runs again after it has held the lock only if it has lost the lock.
            self.stalled_since = self.stalled_since.or(self.locked_after_read.take());
            match self.pass(lease, ledger).await {
                Ok(id) => Ok(Ok(id)),
                Err(Setback::S3(failed)) => Ok(Err(failed)),
                Err(Setback::Fatal(error)) => Err(error),
            }
        })
        .await
    }

    async fn pass(&mut self, lease: &Lease, ledger: &mut Ledger) -> Result<String, Setback> {
        let claim = ledger.claims.get(&self.wish.token);
        let is_delete = self.wish.rule.is_none();
        if is_delete && let Some(claim) = claim {
            self.settings.expected_owner.clone_from(&claim.expected_bucket_owner);
        }
        let is_recorded =
            claim.is_some() || self.stalled_since.is_some() || ledger.is_pending_for(&self.wish.token);

        let read_at = millis(self.cx.now());
        let live = self.settings.get().await;
        if is_delete && !is_recorded && !live.as_ref().is_ok_and(|live| self.has_own_entry(live)) {
            tracing::info!("no entry is known to be this resource's own, so the bucket is left as it is");
            return Ok(String::new());
        }
        let live = match (live, claim) {
            (Ok(live), _) => live,
            (Err(Failed { why: Why::NoBucket, .. }), _) if is_delete => {
                return self.forget(lease, ledger).await;
            }
            (Err(Failed { why: Why::NoBucket, .. }), Some(claim)) if self.cx.is_rollback().await? => {
                return Ok(claim.entry.id.clone());
            }
            (Err(failed), _) => return Err(Setback::S3(failed)),
        };
        let plan = self.plan(&live, ledger, read_at).await?;
        self.carry_out(plan, lease, ledger, read_at).await
    }

    /// With nothing on record, an entry's id is all that shows whose it is.
    fn has_own_entry(&self, live: &[Entry]) -> bool {
        let own_id = first_id(&self.wish);
        live.iter().any(|entry| entry.id == own_id)
    }

    async fn plan(&self, live: &[Entry], ledger: &Ledger, now: u64) -> Result<Plan> {
        if self.stalled_since.is_some() {
            let document = Some(carry(live, ledger, now, self.stalled_since));
            return Ok(Plan {
                ledger: ledger.clone(),
                document,
                id: String::new(),
                has_new_destination: false,
            });
        }
        self.cx.confirm().await?;
        let obstacle = match merge(live, ledger, &self.wish, now) {
            Ok(plan) => return Ok(plan),
            Err(obstacle) => obstacle,
        };
        let error = explain::obstacle(self.settings.bucket, &obstacle, ledger, &self.wish);
        // A rollback restores changed resources before it deletes the new ones that are in their way.
        if let Some(plan) = postpone(ledger, &self.wish)
            && self.cx.is_rollback().await.map_err(|unknown| error.clone().advise(unknown))?
        {
            tracing::warn!(
                "another entry is in the way of this rollback, which takes effect once that has gone"
            );
            return Ok(plan);
        }
        Err(error)
    }

    /// Even a plan that changes nothing takes the lock, so that a stalled earlier request no longer can.
    async fn carry_out(
        &mut self,
        plan: Plan,
        lease: &Lease,
        ledger: &mut Ledger,
        read_at: u64,
    ) -> Result<String, Setback> {
        let before = std::mem::replace(ledger, plan.ledger);
        lease.save(ledger).await?;
        self.locked_after_read = Some(read_at);
        let Some(document) = &plan.document else { return Ok(plan.id) };
        let written = self.write(lease, document, self.validate && plan.has_new_destination).await;
        match &written {
            Ok(()) => ledger.written(millis(self.cx.now())),
            // The document may have been written, so the intent stands, for a retry or the rollback to settle.
            Err(Setback::S3(Failed { why: Why::Unknown, .. })) => {}
            Err(_) => *ledger = before,
        }
        written.map(|()| plan.id)
    }

    /// S3 validates every entry or none, and another owner's dead destination is not our concern.
    async fn write(&self, lease: &Lease, document: &[Entry], validate: bool) -> Result<(), Setback> {
        let put = async |validate| {
            lease.confirm().await?;
            self.settings.put(document, validate).await.map_err(Setback::S3)
        };
        let refused = match put(validate).await {
            Err(Setback::S3(Failed { why: Why::Destinations(refused), .. })) => refused,
            other => return other,
        };
        let own = self.wish.rule.as_ref().map_or(&Destination::EventBridge, |rule| &rule.destination);
        let reason = own.arn().and_then(|arn| refused.get(arn));
        if reason.is_none() && !refused.is_empty() {
            tracing::warn!(count = refused.len(), "other entries on the bucket have dead destinations");
            return put(false).await;
        }
        let error = explain::closed_destination(self.settings.bucket, own, reason);
        Err(Setback::S3(Failed { why: Why::Destinations(refused), error }))
    }

    /// The bucket is gone, and the entry with it.
    async fn forget(&self, lease: &Lease, ledger: &mut Ledger) -> Result<String, Setback> {
        let token = &self.wish.token;
        ledger.claims.remove(token);
        ledger.changes.retain(|_, change| change.pending.as_ref() != Some(token));
        lease.save(ledger).await?;
        Ok(String::new())
    }
}

//! `Custom::LambdaDeployment`: a published version with its own code and settings.
//!
//! Lambda can publish only the contents of `$LATEST`. So a deployment locks the function and makes a *run*: it
//! saves `$LATEST` as a [baseline] version, applies its own code and settings, [publishes](publish) them, and
//! [restores](restore) the baseline. If the provider crashes during a run, the next request for the function
//! finishes the restore from the function's [record].

mod backup;
mod baseline;
mod candidate;
mod code;
mod image;
mod lambda;
mod publish;
mod record;
mod restore;
mod session;
mod settings;
mod snapshot;
mod triggers;
mod versions;

use std::time::Duration;

use cfnkit::state::Locking;
use cfnkit::{Context, Done, Outcome, Resource, Result, SdkConfig};
use cfnkit_types::Facts;
use cfnkit_types::deployment::{Attributes, Function, Properties};
use serde::{Deserialize, Serialize};

use self::lambda::Lambda;
pub(crate) use self::record::FunctionRecord;
use self::session::{Session, missing};
use self::snapshot::Status;

const SNAPSHOT_CHECK: Duration = Duration::from_secs(5);
/// After this many checks, a Delete stops waiting for a busy version, and leaves it for a later request to delete.
const MAX_DELETE_CHECKS: u32 = 24;

pub(crate) struct Deployments {
    lambda: aws_sdk_lambda::Client,
    s3: aws_sdk_s3::Client,
    facts: Facts,
}

/// The state that a handler passes to its next invocation.
#[derive(Default, Serialize, Deserialize)]
struct Waiting {
    /// A version whose SnapStart snapshot is being made.
    version: Option<String>,
    checks: u32,
}

/// The result of trying to work under the function's lock.
enum LockOutcome<T> {
    Acquired(T),
    TimedOut,
    FunctionGone,
}

impl Deployments {
    pub(crate) fn new(aws: &SdkConfig) -> Result<Self> {
        Ok(Self {
            lambda: lambda::client(aws),
            s3: cfnkit::aws::client!(aws_sdk_s3, aws),
            facts: crate::facts(aws)?,
        })
    }

    /// Runs `work` under the function's lock, after trying to undo any run that crashed.
    async fn locked<T>(
        &self,
        cx: &Context,
        lambda: &Lambda<'_>,
        work: impl AsyncFn(&mut Session) -> Result<T>,
    ) -> Result<LockOutcome<T>> {
        let locking = Locking::Within(max_wait_for_lock(cx));
        let outcome =
            cx.transaction_with(lambda.function, locking, async |lease, record: &mut FunctionRecord| {
                let found = lambda.get(None).await.map_err(|error| match &record.run {
                    Some(run) => error.advise(run.repair_advice()),
                    None => error,
                });
                let Some(latest) = found? else {
                    *record = FunctionRecord::default();
                    return Ok(LockOutcome::FunctionGone);
                };
                let mut session = Session::new(cx, lambda, &self.s3, lease, record, latest);
                session.recover().await?;
                work(&mut session).await.map(LockOutcome::Acquired)
            });
        outcome
            .await
            .or_else(|error| if error.is_lock_timeout() { Ok(LockOutcome::TimedOut) } else { Err(error) })
    }
}

/// Waiting for another deployment of the function must not use up the time that this one needs.
fn max_wait_for_lock(cx: &Context) -> Duration {
    cx.time_left() / 8
}

impl Resource for Deployments {
    defined_by!(Properties);

    async fn create(&self, cx: &Context, properties: Properties) -> Outcome<Attributes> {
        let function = properties.function.name();
        let lambda = Lambda { client: &self.lambda, function };
        // A SnapStart snapshot can take many minutes, so wait for it without the lock.
        let waiting = cx.resumed::<Waiting>()?.unwrap_or_default();
        if let Some(version) = &waiting.version
            && lambda.get(Some(version)).await?.is_some_and(|found| found.status == Status::Busy)
        {
            return cx.later(SNAPSHOT_CHECK, waiting);
        }
        match self.locked(cx, &lambda, async |session| session.find_or_publish(&properties).await).await? {
            LockOutcome::TimedOut => cx.later(Duration::ZERO, Waiting::default()),
            LockOutcome::FunctionGone => Err(missing(function)),
            LockOutcome::Acquired((version, found)) if found.status == Status::Busy => {
                cx.later(SNAPSHOT_CHECK, Waiting { version: Some(version), checks: 0 })
            }
            LockOutcome::Acquired((version, found)) => {
                Ok(Done(Attributes { version, version_arn: found.arn, code_sha256: found.package.sha256 }))
            }
        }
    }

    async fn delete(&self, cx: &Context, function: Function) -> Outcome<()> {
        let lambda = Lambda { client: &self.lambda, function: function.name() };
        let mut waiting = cx.resumed::<Waiting>()?.unwrap_or_default();
        let read = tokio::time::timeout(max_wait_for_lock(cx), cx.read::<FunctionRecord>(lambda.function));
        let Ok(draft) = read.await else { return cx.later(Duration::ZERO, waiting) };
        let record = draft?.record;
        let is_ours = record.involves(cx.token());
        // If a Create failed because it could not reach the function, its rollback must still succeed.
        if !is_ours && !record.has_leftovers() {
            return Ok(Done(()));
        }
        match self.locked(cx, &lambda, async |session| session.delete_own_version().await).await {
            Ok(LockOutcome::TimedOut) if is_ours => cx.later(Duration::ZERO, waiting),
            Ok(LockOutcome::Acquired(Status::Busy)) if waiting.checks < MAX_DELETE_CHECKS => {
                waiting.checks += 1;
                cx.later(SNAPSHOT_CHECK, waiting)
            }
            Err(error) if is_ours => Err(error),
            _ => Ok(Done(())),
        }
    }
}

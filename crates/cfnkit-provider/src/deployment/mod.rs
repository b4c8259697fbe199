//! `Custom::LambdaDeployment`: a version with its own code and settings.
//!
//! Lambda can publish only what `$LATEST` holds. So under the function's lock, a deployment keeps `$LATEST` as
//! a baseline version, applies its own code and settings, [publishes](publish) them, and [restores](restore)
//! the baseline. The [journal](journal) lets the next request finish the job after a crash.

mod baseline;
mod candidate;
mod code;
mod image;
mod journal;
mod lambda;
mod publish;
mod restore;
mod session;
mod settings;
mod snapshot;
mod stash;
mod triggers;
mod versions;

use std::time::Duration;

use cfnkit::state::Locking;
use cfnkit::{Context, Done, Outcome, Resource, Result, SdkConfig};
use cfnkit_types::Facts;
use cfnkit_types::deployment::{Attributes, Function, Properties};
use serde::{Deserialize, Serialize};

pub(crate) use self::journal::Journal;
use self::lambda::Lambda;
use self::session::{Session, missing};
use self::snapshot::Status;

const SNAPSHOT_CHECK: Duration = Duration::from_secs(5);
/// After this many, a Delete leaves a version that is still being prepared to a later request.
const MOST_DELETE_CHECKS: u32 = 24;

pub(crate) struct Deployments {
    lambda: aws_sdk_lambda::Client,
    s3: aws_sdk_s3::Client,
    facts: Facts,
}

/// What a handler that asked for more time is waiting for.
#[derive(Default, Serialize, Deserialize)]
struct Waiting {
    /// A version whose SnapStart snapshot is being made.
    version: Option<String>,
    checks: u32,
}

/// What came of asking for the function's lock.
enum Turn<T> {
    Taken(T),
    NotYet,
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

    /// Runs `work` under the function's lock, once any crashed run has been undone.
    async fn locked<T>(
        &self,
        cx: &Context,
        lambda: &Lambda<'_>,
        work: impl AsyncFn(&mut Session) -> Result<T>,
    ) -> Result<Turn<T>> {
        let locking = Locking::Within(max_wait_for_lock(cx));
        let turn = cx.transaction_with(lambda.function, locking, async |lease, journal: &mut Journal| {
            let found = lambda.get(None).await.map_err(|error| match &journal.run {
                Some(run) => error.advise(run.what_is_left()),
                None => error,
            });
            let Some(latest) = found? else {
                *journal = Journal::default();
                return Ok(Turn::FunctionGone);
            };
            let mut session = Session::new(cx, lambda, &self.s3, lease, journal, latest);
            session.recover().await?;
            work(&mut session).await.map(Turn::Taken)
        });
        turn.await.or_else(|error| if error.is_lock_timeout() { Ok(Turn::NotYet) } else { Err(error) })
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
        // The lock is not held while a snapshot is made, which can take many minutes.
        let waiting = cx.resumed::<Waiting>()?.unwrap_or_default();
        if let Some(version) = &waiting.version
            && lambda.get(Some(version)).await?.is_some_and(|found| found.status == Status::Busy)
        {
            return cx.later(SNAPSHOT_CHECK, waiting);
        }
        match self.locked(cx, &lambda, async |session| session.own_version(&properties).await).await? {
            Turn::NotYet => cx.later(Duration::ZERO, Waiting::default()),
            Turn::FunctionGone => Err(missing(function)),
            Turn::Taken((version, found)) if found.status == Status::Busy => {
                cx.later(SNAPSHOT_CHECK, Waiting { version: Some(version), checks: 0 })
            }
            Turn::Taken((version, found)) => {
                Ok(Done(Attributes { version, version_arn: found.arn, code_sha256: found.package.sha256 }))
            }
        }
    }

    async fn delete(&self, cx: &Context, function: Function) -> Outcome<()> {
        let lambda = Lambda { client: &self.lambda, function: function.name() };
        let mut waiting = cx.resumed::<Waiting>()?.unwrap_or_default();
        let read = tokio::time::timeout(max_wait_for_lock(cx), cx.read::<Journal>(lambda.function));
        let Ok(draft) = read.await else { return cx.later(Duration::ZERO, waiting) };
        let journal = draft?.record;
        let is_ours = journal.involves(cx.token());
        // The rollback of a Create that could not reach the function must not depend on reaching it.
        if !is_ours && !journal.has_leftovers() {
            return Ok(Done(()));
        }
        match self.locked(cx, &lambda, async |session| session.give_up_version().await).await {
            Ok(Turn::NotYet) if is_ours => cx.later(Duration::ZERO, waiting),
            Ok(Turn::Taken(Status::Busy)) if waiting.checks < MOST_DELETE_CHECKS => {
                waiting.checks += 1;
                cx.later(SNAPSHOT_CHECK, waiting)
            }
            Err(error) if is_ours => Err(error),
            _ => Ok(Done(())),
        }
    }
}

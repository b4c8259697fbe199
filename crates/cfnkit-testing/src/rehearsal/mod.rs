//! Plays CloudFormation's hard sequences against a provider.
//!
//! A [`scenario`] has a [`play`] for each of its variations. In a play, one of the [`sequences`] drives a
//! [`stack`], which reacts to replies as CloudFormation does. Its requests go through the [`invoker`], the
//! provider's AWS calls go through the [`gateway`], and the [`world`] shows what is left.

mod exemption;
mod gateway;
mod invoker;
mod neighbours;
mod play;
mod report;
mod scenario;
mod script;
mod sequences;
mod stack;
mod table;
mod world;
mod yaml;

use std::ffi::OsString;
use std::io;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, try_join_all};

use self::report::escape_controls;
pub use self::report::{Finding, Harm, Report, Row, Verdict};
pub use self::scenario::Scenario;
use self::script::Script;
pub use self::script::ScriptSource;
use self::world::World;
use crate::{Environment, Moto, STATE_BUCKET, Sandbox};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

/// Plays every [`Scenario`] against a command that speaks the Lambda Runtime API.
///
/// ```no_run
/// # use cfnkit_testing::Rehearsal;
/// # async fn test() -> Result<(), cfnkit_testing::RehearsalError> {
/// let report = Rehearsal::new("target/debug/provider").script("rehearsal.yaml").run().await?;
/// report.assert_passed();
/// # Ok(())
/// # }
/// ```
///
/// The script names the type and gives whole sets of properties. Only `Type` and `Valid` are required.
/// `${Unique}` becomes eight letters and digits that differ for each play. `Invalid` may be a list of sets.
/// `Exemptions` lists the findings that are intended, each as its [`Harm`] and a reason in `Because`.
///
/// ```yaml
/// Type: Custom::Note
/// Valid: { Bucket: notes, Key: a.txt, Text: first }
/// Changed: { Bucket: notes, Key: a.txt, Text: second }
/// Replacing: { Bucket: notes, Key: b.txt, Text: first }
/// Invalid: { Bucket: no-such-bucket, Key: a.txt, Text: first }
/// ```
///
/// A scenario is played once for each of its variations, such as each AWS call that it interrupts.
/// Each play has a new stack and a new [`Sandbox`], [furnished](Sandbox::furnished_for) for all the
/// properties but the invalid ones. Each of those buckets has an object and a notification entry named
/// `somebody-elses`, which must survive. Tokio's clock must not be paused.
#[must_use = "a rehearsal does nothing until it is run"]
pub struct Rehearsal<'a> {
    program: OsString,
    args: Vec<OsString>,
    environment: Environment,
    script: Option<ScriptSource>,
    scenarios: Vec<Scenario>,
    timeout: Duration,
    endpoint: Option<String>,
    moto: Option<&'a Moto>,
    state_bucket: String,
    furnish: Option<Box<dyn Hook<()> + 'a>>,
    observe: Option<Box<dyn Hook<World> + 'a>>,
}

/// Why a rehearsal could not be held. What a provider does wrong is in the [`Report`] instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RehearsalError {
    /// The script is missing, unreadable or wrong.
    #[error("cannot use {}: {}", escape_controls(name), escape_controls(problem))]
    Script {
        /// Its path, or "the script".
        name: String,
        /// What is wrong.
        problem: String,
    },
    /// The provider cannot be started, or the endpoint cannot be reached.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl<'a> Rehearsal<'a> {
    /// A rehearsal of the provider that `program` starts.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            environment: Environment::default(),
            script: None,
            scenarios: Scenario::all().into(),
            timeout: DEFAULT_TIMEOUT,
            endpoint: None,
            moto: None,
            state_bucket: STATE_BUCKET.into(),
            furnish: None,
            observe: None,
        }
    }

    /// Sets the program's arguments.
    pub fn args(self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { args: args.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets a variable for the provider, which inherits only `PATH`.
    pub fn env(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { environment: self.environment.set(name, value), ..self }
    }

    /// Sets the script: the path of a YAML or JSON file, or a JSON value.
    pub fn script(self, script: impl Into<ScriptSource>) -> Self {
        Self { script: Some(script.into()), ..self }
    }

    /// Plays only these scenarios.
    pub fn only(self, scenarios: impl IntoIterator<Item = Scenario>) -> Self {
        let mut scenarios = Vec::from_iter(scenarios);
        scenarios.sort();
        scenarios.dedup();
        Self { scenarios, ..self }
    }

    /// Sets the Lambda timeout, in place of 15 seconds. A request that is handed on gets three times as long.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sends the provider's AWS calls to another local AWS, at an `http://` URL.
    ///
    /// The plays then share one world, so they take turns. Keep them apart with `${Unique}` in the script
    /// or by resetting it in [`furnish`](Self::furnish). The state bucket must exist there, and the world is
    /// unobserved without [`observe`](Self::observe).
    pub fn endpoint(self, url: impl Into<String>) -> Self {
        Self { endpoint: Some(url.into()), ..self }
    }

    /// Sends the provider's AWS calls to `moto`. Before each play, moto is **emptied** and gets the state bucket and
    /// the buckets that the script names.
    ///
    /// To rehearse a setting, give it an earlier value in [`furnish`](Self::furnish), and list its current value
    /// in [`observe`](Self::observe).
    ///
    /// ```no_run
    /// use cfnkit_testing::{Moto, Rehearsal};
    /// use serde_json::json;
    ///
    /// # async fn test() -> Result<(), cfnkit_testing::RehearsalError> {
    /// let moto = Moto::start()?;
    /// let logs = async |action: &str, input| moto.call("logs", &format!("Logs_20140328.{action}"), input).await;
    /// let rehearsal = Rehearsal::new("target/debug/provider")
    ///     .script("retention.yaml")
    ///     .moto(&moto)
    ///     .furnish(async |_| {
    ///         logs("CreateLogGroup", json!({"logGroupName": "app"})).await;
    ///         logs("PutRetentionPolicy", json!({"logGroupName": "app", "retentionInDays": 30})).await;
    ///     })
    ///     .observe(async |_| {
    ///         let found = logs("DescribeLogGroups", json!({})).await;
    ///         [("the retention of app", found["logGroups"][0]["retentionInDays"].clone())]
    ///     });
    /// rehearsal.run().await?.assert_passed();
    /// # Ok(())
    /// # }
    /// ```
    pub fn moto(self, moto: &'a Moto) -> Self {
        Self { moto: Some(moto), ..self.endpoint(moto.endpoint()) }
    }

    /// Names the bucket that the provider may keep its own records in, in place of [`STATE_BUCKET`].
    pub fn state_bucket(self, bucket: impl Into<String>) -> Self {
        Self { state_bucket: bucket.into(), ..self }
    }

    /// Runs before each play, to create what the resource needs and neighbours that it must not harm.
    ///
    /// ```
    /// # let rehearsal = cfnkit_testing::Rehearsal::new("provider");
    /// let rehearsal = rehearsal.furnish(async |sandbox| sandbox.create_bucket("notes"));
    /// ```
    pub fn furnish(self, furnish: impl AsyncFn(&Sandbox) + 'a) -> Self {
        Self { furnish: Some(Box::new(furnish)), ..self }
    }

    /// Lists the world's things between requests, each as a name and its content.
    ///
    /// The default is all that the sandbox holds outside the state bucket.
    ///
    /// ```
    /// # let rehearsal = cfnkit_testing::Rehearsal::new("provider");
    /// let rehearsal = rehearsal.observe(async |sandbox| {
    ///     sandbox.objects("notes").into_iter().map(|(key, object)| (key, object.etag)).collect::<Vec<_>>()
    /// });
    /// ```
    pub fn observe<I, N, C>(self, observe: impl AsyncFn(&Sandbox) -> I + 'a) -> Self
    where
        I: IntoIterator<Item = (N, C)>,
        N: ToString,
        C: ToString,
    {
        let observe = Box::new(async move |sandbox: &Sandbox| World::new(observe(sandbox).await));
        Self { observe: Some(observe), ..self }
    }

    /// Plays the scenarios.
    pub async fn run(self) -> Result<Report, RehearsalError> {
        let script = Script::load(self.script.as_ref())?;
        let mut rows: Vec<Row> = Vec::new();
        for group in self.scenarios.chunk_by(|a, b| self.endpoint.is_none() && !a.is_solo() && !b.is_solo()) {
            rows.extend(try_join_all(group.iter().map(|&scenario| self.row(scenario, &script))).await?);
        }
        Ok(Report::new(script.resource_type, rows))
    }
}

/// An async closure that can be boxed.
trait Hook<T> {
    fn call<'a>(&'a self, sandbox: &'a Sandbox) -> LocalBoxFuture<'a, T>;
}

impl<T, F: AsyncFn(&Sandbox) -> T> Hook<T> for F {
    fn call<'a>(&'a self, sandbox: &'a Sandbox) -> LocalBoxFuture<'a, T> {
        Box::pin(async move { self(sandbox).await })
    }
}

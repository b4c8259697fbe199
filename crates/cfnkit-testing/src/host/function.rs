//! The life of a function's process.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use serde_json::Value;
use tempfile::NamedTempFile;
use tokio::process::Command;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use super::Environment;
use super::runtime_api::{self, Message};
use crate::Server;

/// As on Lambda, starting up has its own allowance.
pub(crate) const INIT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

type Inbox = mpsc::UnboundedReceiver<Message>;

/// A command that speaks the Lambda Runtime API, run as one execution environment.
///
/// The process starts on the first invocation, is kept for the next, and is started again once it has gone.
/// Invocations take turns: for several at once, make several functions. Dropping it kills the process,
/// though not the process's children: a script that starts the runtime should `exec` it.
#[derive(Debug)]
pub struct Function {
    program: OsString,
    args: Vec<OsString>,
    environment: Environment,
    timeout: Duration,
    // A file, unlike a pipe, already holds all that the process wrote by the time it responds.
    log: NamedTempFile,
    process: Mutex<Option<Process>>,
    inbox: tokio::sync::Mutex<Option<Inbox>>,
}

#[derive(Debug)]
struct Process {
    pid: Option<u32>,
    /// Dropping this kills the process.
    lifeline: oneshot::Sender<()>,
    supervisor: JoinHandle<()>,
}

/// What one invocation came to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Invocation {
    /// How it ended.
    pub outcome: Outcome,
    /// What the process wrote to stdout and stderr meanwhile.
    pub logs: String,
    /// How long it took, a cold start included.
    pub elapsed: Duration,
    /// Whether the process got as far as asking for the event.
    pub(crate) event_taken: bool,
}

/// How an invocation ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The function returned this.
    Response(Bytes),
    /// The function reported this error, from its handler or while starting.
    Error(Bytes),
    /// The process ended first.
    Exited(ExitStatus),
    /// Time ran out, and the process was killed.
    TimedOut,
}

impl Function {
    /// A function that runs `program` with only the variables of `environment`.
    pub fn new(program: impl Into<OsString>, environment: Environment) -> io::Result<Self> {
        Ok(Self {
            program: program.into(),
            args: Vec::new(),
            environment,
            timeout: DEFAULT_TIMEOUT,
            log: tempfile::Builder::new().prefix("cfnkit-log-").append(true).tempfile()?,
            process: Mutex::default(),
            inbox: tokio::sync::Mutex::default(),
        })
    }

    /// Sets the program's arguments.
    pub fn args(self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { args: args.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the time allowed for each invocation, in place of a minute.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Invokes the function and waits for the end. It is an error only if the program cannot be run.
    pub async fn invoke(&self, payload: &Value) -> io::Result<Invocation> {
        self.invoke_within(payload, self.timeout).await
    }

    /// Like [`invoke`](Self::invoke), with a timeout for this invocation alone.
    pub async fn invoke_within(&self, payload: &Value, timeout: Duration) -> io::Result<Invocation> {
        let mut inbox = self.inbox.lock().await;
        let (started, logged) = (Instant::now(), self.log.as_file().metadata()?.len());
        let payload = Bytes::from(payload.to_string());

        let warm = match inbox.as_mut().filter(|_| self.pid().is_some()) {
            Some(inbox) => Some(self.run(inbox, &payload, timeout).await?),
            None => None,
        };
        let (outcome, event_taken) = match warm {
            // A warm process may leave after its last response, without seeing this event.
            None | Some((Outcome::Exited(_), false)) => {
                self.run(inbox.insert(self.start().await?), &payload, timeout).await?
            }
            Some(ending) => ending,
        };
        Ok(Invocation { outcome, event_taken, elapsed: started.elapsed(), logs: self.logs_from(logged)? })
    }

    /// All that its processes have written to stdout and stderr.
    pub fn logs(&self) -> String {
        self.logs_from(0).expect("the log file is readable")
    }

    /// The id of the process, if one is running.
    pub fn pid(&self) -> Option<u32> {
        self.process().as_ref().filter(|process| !process.supervisor.is_finished())?.pid
    }

    /// Kills the process, if any, and waits until it has gone. An invocation under way ends as `Exited`.
    pub async fn kill(&self) {
        let process = self.process().take();
        if let Some(Process { lifeline, supervisor, .. }) = process {
            drop(lifeline);
            supervisor.await.expect("the supervisor does not panic");
        }
    }

    async fn start(&self) -> io::Result<Inbox> {
        // Each process has a port of its own, so a dead one's last request cannot take an event.
        let (messages, inbox) = mpsc::unbounded_channel();
        let api = Server::start(0, None, messages.clone()).await?;
        let mut child = Command::new(&self.program)
            .args(&self.args)
            .env_clear()
            .envs(self.environment.clone())
            .env("AWS_LAMBDA_RUNTIME_API", api.url().trim_start_matches("http://"))
            .stdin(Stdio::null())
            .stdout(self.log.as_file().try_clone()?)
            .stderr(self.log.as_file().try_clone()?)
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| {
                io::Error::new(error.kind(), format!("cannot run {}: {error}", self.program.display()))
            })?;

        let pid = child.id();
        let (lifeline, cut) = oneshot::channel();
        let supervisor = tokio::spawn(async move {
            let status = tokio::select! {
                status = child.wait() => status,
                _ = cut => child.kill().await.and(child.wait().await),
            };
            drop(api);
            // Nobody listens once the function is dropped.
            messages.send(Message::Exited(status)).ok();
        });
        *self.process() = Some(Process { pid, lifeline, supervisor });
        Ok(inbox)
    }

    /// Gives the outcome, and whether the process took the event. Only a process that answers is kept.
    async fn run(
        &self,
        inbox: &mut Inbox,
        payload: &Bytes,
        timeout: Duration,
    ) -> io::Result<(Outcome, bool)> {
        let id = uuid::Uuid::new_v4().to_string();
        let mut deadline = Instant::now() + INIT_TIMEOUT;
        let mut event_taken = false;
        let outcome = loop {
            match timeout_at(deadline, inbox.recv()).await {
                Ok(Some(Message::Ready(process))) => {
                    let event = runtime_api::event(&id, SystemTime::now() + timeout, payload.clone());
                    // A runtime that asks again without answering gets the same event, and no more time.
                    if process.send(event).is_ok() && !event_taken {
                        event_taken = true;
                        deadline = Instant::now() + timeout;
                    }
                }
                Ok(Some(Message::Finished(it, outcome))) if it == id => return Ok((outcome, event_taken)),
                Ok(Some(Message::Finished(..))) => {}
                Ok(Some(Message::Exited(status))) => break status.map(Outcome::Exited),
                Ok(Some(Message::InitFailed(error))) => break Ok(Outcome::Error(error)),
                Ok(None) | Err(_) => break Ok(Outcome::TimedOut),
            }
        };
        self.kill().await;
        Ok((outcome?, event_taken))
    }

    fn logs_from(&self, offset: u64) -> io::Result<String> {
        let mut log = File::open(self.log.path())?;
        let mut bytes = Vec::new();
        log.seek(SeekFrom::Start(offset))?;
        log.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn process(&self) -> MutexGuard<'_, Option<Process>> {
        self.process.lock().expect("nothing panics under this lock")
    }
}

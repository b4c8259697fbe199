use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aws_smithy_types::body::SdkBody;
use aws_smithy_types::byte_stream::ByteStream;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;

use crate::aws::Aws;
use crate::request::Owner;
use crate::state::{Draft, Lease, Record};
use crate::{Error, Later, Outcome, Result, SdkConfig, Step};

/// What a handler knows about its request, and its way to state and to more time.
pub struct Context {
    pub(crate) aws: Arc<Aws>,
    pub(crate) owner: Owner,
    pub(crate) token: String,
    pub(crate) deadline: Instant,
    pub(crate) resumed: Option<Value>,
    pub(crate) owner_lease: Option<Rc<Lease>>,
    pub(crate) secret: Cell<bool>,
}

impl Context {
    /// Names this instance, in 24 hex digits: equal on redelivery, update and delete, and new on
    /// replacement. Mark what you make with it, and delete only what bears the mark.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// Names the resource in its stack, in 24 hex digits, through every replacement.
    pub fn owner(&self) -> String {
        self.owner.key()
    }

    /// The owner as a person would look for it: `stack/LogicalId`, or a direct caller's `Owner`.
    pub fn label(&self) -> String {
        self.owner.label()
    }

    /// The stack's ARN, if the request is a stack's.
    pub fn stack_id(&self) -> Option<&str> {
        Some(self.owner.stack.as_str()).filter(|id| !id.is_empty())
    }

    /// The configuration for AWS clients. They share the provider's connections.
    pub async fn aws(&self) -> &SdkConfig {
        self.aws.config().await
    }

    /// Fetches a URL, such as a presigned one, on the provider's connections. No error quotes the URL.
    pub async fn download(&self, url: &str) -> Result<ByteStream> {
        let response = self.aws.send(http::Request::get(url).body(SdkBody::empty())?).await?;
        if !response.status().is_success() {
            return Err(Error::new(format!("The download was answered with status {}.", response.status())));
        }
        Ok(ByteStream::new(response.into_body()))
    }

    /// Sends a request on the provider's connections, once, and reads the whole response. It is for a
    /// service whose SDK you do without, so signing and retries are yours.
    pub async fn send(&self, request: http::Request<String>) -> Result<http::Response<Vec<u8>>> {
        let response = self.aws.send(request.map(SdkBody::from)).await?;
        let (head, body) = response.try_into_http1x()?.into_parts();
        Ok(http::Response::from_parts(head, ByteStream::new(body).collect().await?.to_vec()))
    }

    /// The bucket that holds the provider's state, which no resource should touch.
    pub fn state_bucket(&self) -> Option<&str> {
        self.aws.state_bucket()
    }

    /// The time of day, from the clock that leases go by.
    pub fn now(&self) -> SystemTime {
        self.aws.now()
    }

    /// How long until the handler is stopped and the request fails.
    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Asks for the handler to be run again `after` a while, when [`resumed`](Self::resumed) will return
    /// `state`. The state is stored, so it must be small and hold no secret.
    pub fn later<T>(&self, after: Duration, state: impl Serialize) -> Outcome<T> {
        Ok(Step::Later(Later { after, state: serde_json::to_value(state)? }))
    }

    /// The state given to [`later`](Self::later), or `None` on the first run.
    pub fn resumed<S: DeserializeOwned>(&self) -> Result<Option<S>> {
        Ok(self.resumed.clone().map(serde_json::from_value).transpose()?)
    }

    /// Marks the attributes as secret: the reply has `NoEcho`, and is not kept in state.
    pub fn no_echo(&self) {
        self.secret.set(true);
    }

    /// Fails if this process has stalled for so long that a later request for the resource took over.
    /// It costs nothing otherwise. Call it before a write that the later request must not lose.
    pub async fn confirm(&self) -> Result<()> {
        match &self.owner_lease {
            Some(lease) => lease.confirm().await,
            None => Ok(()),
        }
    }

    /// Reads the record called `key` once nobody holds it. [`Draft::lock`] then takes it, unless it has
    /// changed meanwhile.
    pub async fn read<R: Record>(&self, key: &str) -> Result<Draft<R>> {
        self.aws.required_store().await?.read(key).await
    }

    /// Waits for the record called `key`, and takes its lease.
    pub async fn lock<R: Record>(&self, key: &str) -> Result<(Lease, R)> {
        loop {
            let draft = self.read::<R>(key).await?;
            self.confirm().await?;
            if let Some(lease) = draft.lock().await? {
                return Ok((lease, draft.record));
            }
        }
    }
}

//! A stack that a test deploys, as CloudFormation would.
//!
//! A [`change`] edits the stack's template, an [`operation`] sends the requests that follow from it, and the
//! [`history`] lists them with their replies.

mod bucket;
mod change;
mod history;
mod operation;

use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use serde_json::{Map, Value};

pub use self::change::Change;
pub use self::history::{History, StackEvent};
use self::operation::Operation;
use crate::{Sandbox, StackStatus};

/// A stack's resources, by logical id.
type Resources = BTreeMap<String, StackResource>;

/// A stack of custom resources, which sends a provider what CloudFormation would.
///
/// It sends the requests of one deployment in parallel, deletes what was replaced or removed afterwards, rolls
/// back after a failure, and keeps its status, events, resources and template in the sandbox for CloudFormation's API.
/// It can have [buckets](Change::add_bucket) too.
///
/// ```
/// # use cfnkit::{Context, Done, Outcome, Provider, Resource};
/// use cfnkit_testing::TestStack;
/// use serde_json::json;
/// # #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
/// # #[serde(rename_all = "PascalCase")]
/// # struct Name { name: String }
/// # struct Greetings;
/// # impl Resource for Greetings {
/// #     const TYPE: &str = "Custom::Greeting";
/// #     type Target = Name;
/// #     type Properties = Name;
/// #     type Attributes = Name;
/// #     async fn create(&self, _: &Context, name: Name) -> Outcome<Name> { Ok(Done(name)) }
/// #     async fn delete(&self, _: &Context, _: Name) -> Outcome<()> { Ok(Done(())) }
/// # }
/// # fn provider() -> Provider { Provider::new().resource(|_| Ok(Greetings)) }
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let mut stack = TestStack::in_memory(provider());
/// stack.add("Old", "Custom::Greeting", json!({"Name": "Ada"})).deployed().await;
///
/// stack.rename("Old", "New").rolled_back().await;
/// let reason = stack.update("Old", json!({"Nmae": "Grace"})).failed().await;
/// assert!(reason.contains("Nmae"));
///
/// assert_eq!(stack["Old"].attributes["Name"], "Ada");
/// stack.delete().await;
/// # }
/// ```
pub struct TestStack {
    sandbox: Sandbox,
    name: String,
    deliver: Rc<dyn Fn(Value) -> LocalBoxFuture<'static, ()>>,
    resources: Resources,
    /// Whether a creation has completed, so that the next deployment is an update.
    exists: bool,
    /// A failure whose reason has this text is sent again, as an operator would retry the operation.
    retried_reason: Option<&'static str>,
}

/// What a stack knows of one of its resources.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StackResource {
    /// Its type, such as `Custom::Note`.
    pub resource_type: String,
    /// Its properties, as the test gave them.
    pub properties: Value,
    /// What `Ref` returns.
    pub physical_id: String,
    /// What `Fn::GetAtt` reads.
    pub attributes: Map<String, Value>,
    /// Its `DeletionPolicy`.
    pub deletion_policy: Option<String>,
}

impl TestStack {
    /// An empty stack that gives each request to `deliver`, which may pass it to a [`Function`](crate::Function).
    pub fn new(sandbox: &Sandbox, name: &str, deliver: impl AsyncFn(Value) + 'static) -> Self {
        let deliver = Rc::new(deliver);
        Self {
            sandbox: sandbox.clone(),
            name: name.into(),
            deliver: Rc::new(move |payload| {
                let deliver = Rc::clone(&deliver);
                Box::pin(async move { deliver(payload).await })
            }),
            resources: Resources::new(),
            exists: false,
            retried_reason: None,
        }
    }

    /// Another empty stack, with the same provider and sandbox.
    pub fn another(&self, name: &str) -> Self {
        let deliver = Rc::clone(&self.deliver);
        Self::new(&self.sandbox, name, async move |payload| deliver(payload).await)
    }

    /// Repeats a request of a rollback, cleanup or deletion for as long as it fails with this text.
    #[doc(hidden)]
    pub fn retrying(self, reason: &'static str) -> Self {
        Self { retried_reason: Some(reason), ..self }
    }

    /// The AWS that the stack is in.
    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// The stack's resources, by logical id. `stack["Name"]` gives one.
    pub fn resources(&self) -> &BTreeMap<String, StackResource> {
        &self.resources
    }

    /// Begins a change that is empty so far.
    pub fn change(&mut self) -> Change<'_> {
        Change::new(self)
    }

    /// Begins a change with [`Change::add`].
    #[track_caller]
    pub fn add(&mut self, logical_id: &str, resource_type: &str, properties: Value) -> Change<'_> {
        self.change().add(logical_id, resource_type, properties)
    }

    /// Begins a change with [`Change::add_bucket`].
    #[track_caller]
    pub fn add_bucket(&mut self, logical_id: &str, name: &str) -> Change<'_> {
        self.change().add_bucket(logical_id, name)
    }

    /// Begins a change with [`Change::update`].
    #[track_caller]
    pub fn update(&mut self, logical_id: &str, properties: Value) -> Change<'_> {
        self.change().update(logical_id, properties)
    }

    /// Begins a change with [`Change::rename`].
    #[track_caller]
    pub fn rename(&mut self, old: &str, new: &str) -> Change<'_> {
        self.change().rename(old, new)
    }

    /// Begins a change with [`Change::remove`].
    #[track_caller]
    pub fn remove(&mut self, logical_id: &str) -> Change<'_> {
        self.change().remove(logical_id)
    }

    /// Deletes the stack.
    ///
    /// # Panics
    /// If a Delete fails.
    pub async fn delete(&mut self) -> History {
        let history = self.try_delete().await;
        assert!(history.status == StackStatus::DeleteComplete, "the stack was not deleted\n{history}");
        history
    }

    /// Deletes the stack. A resource whose Delete fails stays in it.
    pub async fn try_delete(&mut self) -> History {
        self.try_delete_retaining(&[]).await
    }

    /// Like [`try_delete`](Self::try_delete), and leaves these resources behind, as `--retain-resources` does.
    /// CloudFormation offers that only after a deletion has failed.
    pub async fn try_delete_retaining(&mut self, logical_ids: &[&str]) -> History {
        let (remaining, history) = Operation::run(self, async |it| it.delete_stack(logical_ids).await).await;
        self.exists = !remaining.is_empty();
        self.resources = remaining;
        history
    }
}

impl std::ops::Index<&str> for TestStack {
    type Output = StackResource;

    #[track_caller]
    fn index(&self, logical_id: &str) -> &StackResource {
        self.resources.get(logical_id).unwrap_or_else(|| panic!("the stack has no resource {logical_id}"))
    }
}

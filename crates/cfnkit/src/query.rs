use std::sync::Arc;

use cfnkit_schema::{Kind, ResourceType};
use futures_util::FutureExt as _;
use futures_util::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Context, Error, Result, Shape};

type Answer = dyn for<'a> Fn(&'a Context, &'a Value) -> LocalBoxFuture<'a, Result<Value>> + Send + Sync;

/// A type that computes or reads, and changes nothing: a function or a lookup.
///
/// It runs on every Create and Update, never touches state, and is not called on Delete.
pub struct Query {
    pub(crate) name: String,
    actions: &'static [&'static str],
    shapes: Box<dyn Fn() -> (Shape, Shape) + Send + Sync>,
    answer: Box<Answer>,
}

impl Query {
    /// The type `name`, answered by an async function from its properties to its attributes.
    pub fn new<P, A>(
        name: impl Into<String>,
        answer: impl AsyncFn(&Context, P) -> Result<A> + Send + Sync + 'static,
    ) -> Self
    where
        P: DeserializeOwned + JsonSchema,
        A: Serialize + JsonSchema,
    {
        Self::untyped(
            name,
            || (Shape::of::<P>(), Shape::of::<A>()),
            async move |cx, properties| {
                let properties = Shape::of::<P>().parse(properties).map_err(Error::refusal)?;
                Ok(serde_json::to_value(answer(cx, properties).await?)?)
            },
        )
    }

    /// A type from a table: `shapes` gives its properties and attributes for the catalog, and `answer`
    /// gets the properties unchecked.
    pub fn untyped(
        name: impl Into<String>,
        shapes: impl Fn() -> (Shape, Shape) + Send + Sync + 'static,
        answer: impl AsyncFn(&Context, &Value) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        let answer = Arc::new(answer);
        Self {
            name: name.into(),
            actions: &[],
            shapes: Box::new(shapes),
            answer: Box::new(move |cx, properties| {
                let answer = Arc::clone(&answer);
                async move { answer(cx, properties).await }.boxed_local()
            }),
        }
    }

    /// Declares the IAM actions that it calls, for the catalog.
    #[must_use]
    pub fn actions(self, actions: &'static [&'static str]) -> Self {
        Self { actions, ..self }
    }

    pub(crate) async fn answer(&self, cx: &Context, properties: &Value) -> Result<Value> {
        (self.answer)(cx, properties).await
    }

    pub(crate) fn describe(&self) -> ResourceType {
        let (properties, attributes) = (self.shapes)();
        ResourceType {
            name: self.name.clone(),
            kind: Kind::Query,
            properties,
            attributes,
            reference: None,
            replace_on: Vec::new(),
            actions: self.actions.iter().map(ToString::to_string).collect(),
        }
    }
}

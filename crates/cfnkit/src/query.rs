use std::sync::Arc;

use cfnkit_schema::{Kind, ResourceType};
use futures_util::FutureExt as _;
use futures_util::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Context, Error, Result, Shape, definition};

type Answer = dyn for<'a> Fn(&'a Context, &'a Value) -> LocalBoxFuture<'a, Result<Value>> + Send + Sync;

/// A type that computes or reads, and changes nothing: a function or a lookup.
///
/// It runs on every Create and Update, and is not called on Delete. It touches no state unless it
/// [keeps its answers](Self::keep_answers).
///
/// ```
/// use cfnkit::{Provider, Query};
/// use schemars::JsonSchema;
/// use serde::{Deserialize, Serialize};
///
/// /// The host in a URL.
/// #[derive(Deserialize, JsonSchema)]
/// #[serde(rename_all = "PascalCase")]
/// struct Link { url: String }
///
/// #[derive(Serialize, JsonSchema)]
/// #[serde(rename_all = "PascalCase")]
/// struct Parts { host: Option<String> }
///
/// let provider = Provider::new().query(Query::new("Custom::Host", async |_cx, Link { url }| {
///     Ok(Parts { host: url.parse::<http::Uri>()?.host().map(str::to_owned) })
/// }));
/// assert_eq!(provider.catalog().types[0].attributes.names().collect::<Vec<_>>(), ["Host"]);
/// ```
pub struct Query {
    pub(crate) name: String,
    pub(crate) keeps_answers: bool,
    pub(crate) assumes_role: bool,
    actions: &'static [&'static str],
    /// The author's mistakes in the properties' type.
    mistakes: fn(&Shape) -> Vec<String>,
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
        let query = Self::untyped(
            name,
            || (Shape::of::<P>(), Shape::of::<A>()),
            async move |cx, properties| {
                let shape = Shape::of::<P>();
                definition::report("This type", &shape.mistakes::<P>())?;
                let properties = shape.parse(properties).map_err(Error::refusal)?;
                Ok(serde_json::to_value(answer(cx, properties).await?)?)
            },
        );
        Self { mistakes: Shape::mistakes::<P>, ..query }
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
            keeps_answers: false,
            assumes_role: false,
            actions: &[],
            mistakes: |_| Vec::new(),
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

    /// Keeps the last few answers in the state bucket, for a lookup whose answer can change.
    ///
    /// A rollback then gets the answer that the stack had before, even if the thing has changed or gone, and
    /// [`previous_answer`](Context::previous_answer) lets a new answer follow from the last. A secret answer is
    /// not kept, so its rollback reads again. The provider's role needs [`Context::ROLLBACK_ACTION`].
    #[must_use]
    pub fn keep_answers(self) -> Self {
        Self { keeps_answers: true, ..self }
    }

    /// Reads under the [role](Context::role) in the property `RoleArn`, and in the region in `Region`. Another role in
    /// the same account keeps a [kept answer](Self::keep_answers).
    #[must_use]
    pub fn assume_role(self) -> Self {
        Self { assumes_role: true, ..self }
    }

    pub(crate) fn check_definition(&self) -> Result<()> {
        definition::report(&self.name, &(self.mistakes)(&(self.shapes)().0))
    }

    pub(crate) async fn answer(&self, cx: &Context, properties: &Value) -> Result<Value> {
        (self.answer)(cx, properties).await
    }

    pub(crate) fn describe(&self) -> ResourceType {
        let (properties, attributes) = (self.shapes)();
        let implied: &[&str] = match (self.assumes_role, self.keeps_answers) {
            (true, _) => &Context::ROLE_ACTIONS,
            (false, true) => &[Context::ROLLBACK_ACTION],
            (false, false) => &[],
        };
        let actions = self.actions.iter().chain(implied).copied();
        ResourceType {
            name: self.name.clone(),
            kind: Kind::Query,
            properties,
            attributes,
            reference: None,
            replace_on: Vec::new(),
            actions: actions.map(str::to_owned).collect(),
        }
    }
}

//! Turns a typed `fn` into a row of the table.

use cfnkit_schema::{Problems, Shape};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::random::Seed;

/// A function: properties in, text or a list of text out, and no side effect.
pub struct Function {
    /// The name, without `Custom::` or `Kit::`.
    pub name: &'static str,
    pub(crate) positional: Positional,
    body: &'static dyn Body,
}

/// How a `Kit::` call may give its arguments without naming them. Every function also takes a map of its properties.
#[derive(Clone, Copy)]
pub(crate) enum Positional {
    /// Every argument must be named.
    Never,
    /// The call may have no arguments at all.
    Nothing,
    /// The whole argument is this property.
    One(&'static str),
    /// A list of two gives these properties. The text shows that list in a message.
    Two([&'static str; 2], &'static str),
}

impl Function {
    pub(super) const fn new(name: &'static str, positional: Positional, body: &'static dyn Body) -> Self {
        Self { name, positional, body }
    }

    /// The properties that it takes. The shape's description is the function's summary.
    pub fn properties(&self) -> Shape {
        self.body.properties()
    }

    /// An object with the one attribute `Value`, which is what [`call`](Self::call) returns.
    pub fn attributes(&self) -> Shape {
        self.body.attributes()
    }

    /// Computes the result: a string or a list of strings.
    ///
    /// `owner` seeds `RandomStr` and `Uuid`; the other functions ignore it.
    pub fn call(&self, properties: &Value, owner: &str) -> Result<Value, Problems> {
        self.call_with(&self.properties(), properties, owner)
    }

    /// As [`call`](Self::call), for a caller that keeps the [shape](Self::properties), which is slow to make.
    pub(crate) fn call_with(
        &self,
        shape: &Shape,
        properties: &Value,
        owner: &str,
    ) -> Result<Value, Problems> {
        self.body.call(shape, properties, owner)
    }

    /// Whether the result depends on the owner, so that only a resource can compute it.
    pub fn is_seeded(&self) -> bool {
        self.body.is_seeded()
    }
}

/// A function whose result depends on its own properties alone.
pub(super) struct Pure<P, R>(pub fn(P) -> Result<R, Problems>);

/// A function whose result also depends on the owner and on `Refresh`.
pub(super) struct Seeded<P, R>(pub fn(P, Seed) -> Result<R, Problems>);

pub(super) trait Typed: Sync {
    type Properties: DeserializeOwned + JsonSchema;
    type Output: Serialize + JsonSchema;
    const IS_SEEDED: bool;

    fn run(&self, properties: Self::Properties, seed: Seed) -> Result<Self::Output, Problems>;
}

impl<P: DeserializeOwned + JsonSchema, R: Serialize + JsonSchema> Typed for Pure<P, R> {
    type Properties = P;
    type Output = R;
    const IS_SEEDED: bool = false;

    fn run(&self, properties: P, _: Seed) -> Result<R, Problems> {
        self.0(properties)
    }
}

impl<P: DeserializeOwned + JsonSchema, R: Serialize + JsonSchema> Typed for Seeded<P, R> {
    type Properties = P;
    type Output = R;
    const IS_SEEDED: bool = true;

    fn run(&self, properties: P, seed: Seed) -> Result<R, Problems> {
        self.0(properties, seed)
    }
}

/// [`Typed`] with its types erased, so that all functions fit one table.
pub(super) trait Body: Sync {
    fn properties(&self) -> Shape;
    fn attributes(&self) -> Shape;
    fn is_seeded(&self) -> bool;
    fn call(&self, shape: &Shape, properties: &Value, owner: &str) -> Result<Value, Problems>;
}

impl<F: Typed> Body for F {
    fn properties(&self) -> Shape {
        Shape::of::<Properties<F::Properties>>()
    }

    fn attributes(&self) -> Shape {
        Shape::of::<Attributes<F::Output>>()
    }

    fn is_seeded(&self) -> bool {
        F::IS_SEEDED
    }

    fn call(&self, shape: &Shape, properties: &Value, owner: &str) -> Result<Value, Problems> {
        let Properties { own, refresh } = shape.parse(properties)?;
        let seed = Seed { owner, refresh: &refresh.unwrap_or_default() };
        Ok(json!(self.run(own, seed)?))
    }
}

// No doc comment: it would replace the description of `P`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Properties<P> {
    #[serde(flatten)]
    own: P,
    /// Any text. Changing it makes the resource compute its value again.
    refresh: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "PascalCase")]
#[expect(dead_code, reason = "only its schema is used")]
struct Attributes<R> {
    /// The result.
    value: R,
}

//! Steps: lists of AWS calls, which `Custom::ApiLookup`, `Custom::ApiResource` and `Custom::Task` run.
//!
//! A list of [`Step`]s is compiled into a [`Program`] before any call is made. Compiling checks each call against its
//! model, and traces each expression to the [`Part`]s of replies that it reads. Only those parts are [`Kept`] in state,
//! and a program that would need a secret kept is refused.

mod call;
mod compile;
mod kept;
mod program;
mod secrets;
mod trace;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) use self::call::INVOKE;
pub use self::call::{Arguments, Call};
pub(crate) use self::compile::Compiler;
pub use self::kept::{Kept, Part};
pub use self::program::{Instruction, Items, Program};

/// The most steps in one list.
pub const MAX_STEPS: usize = 50;
/// The most items of one `ForEach`.
pub const MAX_ITEMS: usize = 1000;
/// The name by which expressions read the current item of a `ForEach`.
pub const ITEM: &str = "item";

/// One call, one wait or one assertion. Its expressions are JMESPath, and read earlier steps' replies by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Step {
    /// The name by which expressions read this step's reply.
    #[schemars(regex(pattern = "^[A-Za-z_][A-Za-z0-9_]*$"), length(max = 64))]
    pub name: Option<String>,
    /// The service and the operation, as botocore names them, such as `ec2:DescribeVpcs`. A read gives all its pages.
    pub call: Option<String>,
    /// In place of `Call`: one of the service's waiters, such as `acm:CertificateValidated`.
    pub waiter: Option<String>,
    /// The call's parameters. A key that ends in `.$` takes an expression.
    pub parameters: Option<Map<String, Value>>,
    /// Where to make this call. The default is the resource's `Region`.
    pub region: Option<String>,
    /// An expression. The step is skipped unless it is true.
    #[serde(rename = "If")]
    pub condition: Option<String>,
    /// A list, or an expression that gives one. The call is made for each `item`, and the reply is a list.
    pub for_each: Option<Value>,
    /// An expression. The call, which must be a read, is repeated until it is true.
    pub until: Option<String>,
    /// An expression. The request fails unless it is true.
    pub assert: Option<String>,
    /// The reason that the stack's events give when `Assert` is not true.
    #[schemars(length(max = 1024))]
    pub message: Option<String>,
    /// Error codes that count as an empty reply.
    pub ignore_errors: Option<Vec<String>>,
    /// In place of `Call`: how many seconds to wait.
    #[schemars(range(min = 1, max = 3600))]
    pub sleep: Option<u16>,
}

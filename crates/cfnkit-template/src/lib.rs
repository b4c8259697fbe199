//! The cfnkit template language: reading, expanding and checking CloudFormation templates.

mod diagnostic;
pub mod functions;
pub mod limits;
mod read;
mod tree;

pub use diagnostic::{Diagnostic, Span};
pub use read::read;
pub use tree::{Entry, Kind, Node, Scalar, Value};

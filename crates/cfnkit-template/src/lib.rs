//! The cfnkit template language: reading, expanding and checking CloudFormation templates.

pub mod check;
mod diagnostic;
pub mod evaluate;
mod expand;
pub mod functions;
mod intrinsic;
pub mod lambda;
pub mod limits;
pub mod needs;
pub mod parameters;
mod read;
mod references;
pub mod s3;
mod transform;
mod tree;
mod write;

pub use diagnostic::{Diagnostic, Span};
pub use expand::{Expansion, expand, expand_without_values, is_cfnkit_type};
pub use read::{Document, read, read_any, read_document, read_json};
pub use transform::transform;
pub use tree::{Entry, Kind, Node, Scalar, Value};
pub use write::{to_json, to_yaml};

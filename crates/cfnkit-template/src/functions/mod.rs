//! The function table: every function that cfnkit offers, written once.
//!
//! A function is a properties struct, whose doc comments are its reference text, a plain `fn`, and one
//! line of [`FUNCTIONS`].
//!
//! ```
//! use cfnkit_template::functions::FUNCTIONS;
//! use serde_json::json;
//!
//! let upper = FUNCTIONS.iter().find(|function| function.name == "Upper").unwrap();
//! assert_eq!(upper.call(&json!({"Value": "straße"}), "owner").unwrap(), "STRASSE");
//! ```

mod decimal;
mod function;
mod lists;
mod order;
mod random;
mod sanitize;
mod text;

pub use function::Function;
pub(crate) use function::Positional;
use function::Positional::{Never, Nothing, One, Two};
use function::Typed::{Pure, Seeded};

/// Every function, in the order of the reference.
pub static FUNCTIONS: &[Function] = &[
    Function::new("Lower", One("Value"), &Pure(text::lower)),
    Function::new("Upper", One("Value"), &Pure(text::upper)),
    Function::new("Trim", One("Value"), &Pure(text::trim)),
    Function::new("Size", One("Value"), &Pure(lists::size)),
    Function::new("Sort", Two(["Order", "Values"], "[order, list]"), &Pure(order::sort)),
    Function::new("In", Two(["Value", "Values"], "[value, list]"), &Pure(lists::is_in)),
    Function::new("Empty", One("Value"), &Pure(lists::is_empty)),
    Function::new("Compare", Never, &Pure(order::compare)),
    Function::new("Replace", Never, &Pure(text::replace)),
    Function::new("Sanitize", Never, &Pure(sanitize::sanitize)),
    Function::new("RandomStr", Nothing, &Seeded(random::random_str)),
    Function::new("Uuid", Nothing, &Seeded(random::uuid)),
];

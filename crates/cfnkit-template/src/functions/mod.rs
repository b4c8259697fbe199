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
use function::{Pure, Seeded};

/// Every function, in the order of the reference.
pub static FUNCTIONS: &[Function] = &[
    Function::new("Lower", &Pure(text::lower)),
    Function::new("Upper", &Pure(text::upper)),
    Function::new("Trim", &Pure(text::trim)),
    Function::new("Size", &Pure(lists::size)),
    Function::new("Sort", &Pure(order::sort)),
    Function::new("In", &Pure(lists::is_in)),
    Function::new("Empty", &Pure(lists::is_empty)),
    Function::new("Compare", &Pure(order::compare)),
    Function::new("Replace", &Pure(text::replace)),
    Function::new("Sanitize", &Pure(sanitize::sanitize)),
    Function::new("RandomStr", &Seeded(random::random_str)),
    Function::new("Uuid", &Seeded(random::uuid)),
];

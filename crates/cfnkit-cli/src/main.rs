//! The `cfnkit` command.
fn main() {}

//! The functions of cfnkit's template language.

pub mod functions;

//! The functions of cfnkit's template language.

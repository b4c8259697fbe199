//! What compiling steps refuses, and what it keeps of replies.

mod kept;
mod refused;

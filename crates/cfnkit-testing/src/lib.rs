//! A local Lambda host and a strict AWS sandbox for testing custom resource providers.

//! End-to-end tests against an independent CloudFormation engine.

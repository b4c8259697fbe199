//! Coercion, validation and the catalog of CloudFormation custom resource types.

//! A framework for CloudFormation custom resources on AWS Lambda that always answers and rolls back cleanly.

//! The ready cfnkit resources, and the Lambda function that serves them.

//! The Lambda function that serves the ready resources.

fn main() {
    cfnkit_provider::provider().run()
}

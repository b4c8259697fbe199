//! The test resource as a Lambda function.

fn main() {
    cfnkit_lifecycle_tests::Shelf::default().provider().run()
}

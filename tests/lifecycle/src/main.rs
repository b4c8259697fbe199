//! The test resource as a Lambda function.

fn main() {
    if std::env::var_os("OWN_SUBSCRIBER").is_some() {
        tracing_subscriber::fmt().json().flatten_event(true).with_max_level(tracing::Level::TRACE).init();
    }
    cfnkit_lifecycle_tests::Shelf::default().provider().run()
}

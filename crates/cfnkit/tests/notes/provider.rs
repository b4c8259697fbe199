//! The test resource as a Lambda function.

#[expect(dead_code, reason = "only the tests in memory look at the shelf")]
mod shelf;

fn main() {
    if std::env::var_os("OWN_SUBSCRIBER").is_some() {
        tracing_subscriber::fmt().json().flatten_event(true).with_max_level(tracing::Level::TRACE).init();
    }
    shelf::Shelf::default().provider().run()
}

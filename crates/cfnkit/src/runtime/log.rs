use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;

/// These print payloads, signed URLs or credentials, so no log level lets them through.
const SILENCED: [&str; 5] = ["aws_", "hyper", "lambda_runtime", "reqwest", "rustls"];

/// JSON lines on standard output, at Lambda's application log level.
pub(super) fn start() {
    let level = std::env::var("AWS_LAMBDA_LOG_LEVEL").ok().and_then(|level| level.parse().ok());
    let filter = Targets::new()
        .with_default(level.unwrap_or(LevelFilter::INFO))
        .with_targets(SILENCED.map(|target| (target, LevelFilter::OFF)));
    let lines =
        tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false).with_span_list(false);
    // An author who has installed a subscriber already keeps it.
    _ = tracing_subscriber::registry().with(filter).with(lines).try_init();
}

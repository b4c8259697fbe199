//! The provider's log, from which the libraries that print secrets are kept out.

use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Metadata, Subscriber};
use tracing_core::span::Current;
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;

/// These print payloads, signed URLs or credentials, so no log level lets them through.
const SILENCED: [&str; 5] = ["aws_", "hyper", "lambda_runtime", "reqwest", "rustls"];

/// Returns the subscriber for every thread that the provider runs: the author's if one is installed, and otherwise
/// JSON lines on standard output, at Lambda's application log level.
pub(super) fn start() -> Dispatch {
    let level = std::env::var("AWS_LAMBDA_LOG_LEVEL").ok().and_then(|level| level.parse().ok());
    let lines =
        tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false).with_span_list(false);
    let filter = tracing_subscriber::filter::Targets::new()
        .with_default(level.unwrap_or(LevelFilter::INFO))
        .with_targets(SILENCED.map(|target| (target, LevelFilter::OFF)));
    let is_ours = tracing_subscriber::registry().with(filter).with(lines).try_init().is_ok();
    let installed = tracing::dispatcher::get_default(Dispatch::clone);
    if is_ours { installed } else { Dispatch::new(Silencing(installed)) }
}

/// The author's subscriber, without the silenced libraries.
struct Silencing(Dispatch);

impl Subscriber for Silencing {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        !SILENCED.iter().any(|library| metadata.target().starts_with(library)) && self.0.enabled(metadata)
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.0.new_span(span)
    }

    fn record(&self, span: &Id, values: &Record<'_>) {
        self.0.record(span, values);
    }

    fn record_follows_from(&self, span: &Id, follows: &Id) {
        self.0.record_follows_from(span, follows);
    }

    fn event(&self, event: &Event<'_>) {
        self.0.event(event);
    }

    fn enter(&self, span: &Id) {
        self.0.enter(span);
    }

    fn exit(&self, span: &Id) {
        self.0.exit(span);
    }

    fn clone_span(&self, span: &Id) -> Id {
        self.0.clone_span(span)
    }

    fn try_close(&self, span: Id) -> bool {
        self.0.try_close(span)
    }

    fn current_span(&self) -> Current {
        self.0.current_span()
    }
}

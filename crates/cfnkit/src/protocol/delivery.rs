//! Gets the reply to its presigned URL.

use std::time::Duration;

use aws_smithy_types::body::SdkBody;
use backon::{BackoffBuilder as _, ExponentialBuilder};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::StackEvent;
use super::reply::Reply;
use crate::aws::Aws;
use crate::{Error, Result};

const MAX_ATTEMPT: Duration = Duration::from_secs(5);
/// A URL that S3 keeps rejecting has expired or was altered, and waiting will not fix it.
const MAX_REJECTIONS: u32 = 5;

impl StackEvent {
    /// Sends the same bytes until S3 takes them or time is up.
    pub(crate) async fn deliver(&self, aws: &Aws, reply: &Reply, until: Instant) -> Result<()> {
        let body = reply.body.to_string();
        let mut pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(50))
            .with_max_delay(Duration::from_secs(2))
            .with_jitter()
            .without_max_times()
            .build();
        let mut rejections = 0;
        let mut trouble = "no answer".to_owned();
        let tries = async {
            while rejections < MAX_REJECTIONS {
                // No Content-Type: a SigV2 URL is signed for an empty one.
                let request = (http::Request::put(self.text("ResponseURL")))
                    .header(http::header::CONTENT_LENGTH, body.len())
                    .body(SdkBody::from(body.as_str()));
                let Ok(request) = request else {
                    trouble = "the URL is malformed".to_owned();
                    break;
                };
                let attempt = MAX_ATTEMPT.min(until.saturating_duration_since(Instant::now()) / 2);
                match timeout(attempt.max(Duration::from_millis(250)), aws.send_once(request)).await {
                    Ok(Ok(response)) if response.status().is_success() => return true,
                    Ok(Ok(response)) => {
                        rejections += u32::from(matches!(response.status().as_u16(), 403 | 404));
                        trouble = format!("status {}", response.status());
                    }
                    Ok(Err(error)) => trouble = error.to_string(),
                    Err(_elapsed) => {}
                }
                sleep(pauses.next().unwrap_or_default()).await;
            }
            false
        };
        if timeout_at(until, tries).await == Ok(true) {
            return Ok(());
        }
        tracing::error!(trouble, "the reply could not be delivered");
        Err(Error::new(format!(
            "The reply could not be delivered to the ResponseURL ({trouble}). The function needs a route to S3."
        )))
    }
}

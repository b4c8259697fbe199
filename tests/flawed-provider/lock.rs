//! A lock in the state bucket, which stays taken until it expires if its holder is interrupted.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lambda_runtime::Error;
use serde_json::{Value, json};

use crate::{aws, quirk, state_path};

/// Runs `work`, under a lock if a quirk asks for one.
pub async fn around<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let (field, length) = if quirk("locks-for-six-seconds") {
        ("lock", Duration::from_secs(6))
    } else if quirk("leases-for-an-hour") {
        // A cfnkit record keeps its lease under this name.
        ("lease", Duration::from_secs(3600))
    } else {
        return work.await;
    };
    let path = state_path("lock");
    while let Some(record) = aws::get(&path).await?
        && serde_json::from_str::<Value>(&record)?[field]["expires"].as_u64()
            > Some(millis_in(Duration::ZERO)?)
    {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    aws::put(&path, &json!({field: {"expires": millis_in(length)?}}).to_string()).await?;
    let result = work.await;
    aws::delete(&path).await?;
    result
}

fn millis_in(time: Duration) -> Result<u64, Error> {
    Ok((SystemTime::now() + time).duration_since(UNIX_EPOCH)?.as_millis().try_into()?)
}

//! Gives up keys: deletes the objects that are still this resource's, and puts back those that it adopted.

use aws_sdk_s3::error::ProvideErrorMetadata as _;
use aws_sdk_s3::types::ObjectIdentifier;
use cfnkit::{Error, Result};
use cfnkit_api::s3::copy_source;
use futures_util::{StreamExt as _, TryStreamExt as _, stream};

use super::bucket::{Bucket, CALLS_AT_ONCE, Found, UNVERSIONED};
use super::record::ContentsRecord;
use crate::batch_delete;

/// S3's limit for one `DeleteObjects`.
const BATCH: usize = 1000;
/// The key has changed or gone since it was looked at, or the earlier version has expired.
const NOTHING_TO_DO: [&str; 3] = ["PreconditionFailed", "NoSuchKey", "NoSuchVersion"];

/// Takes each of `keys`, which are in order, out of `record`. It returns `false` if the invocation is spent before the
/// last. On a versioned bucket an object becomes an older version, unless it is to leave `no_version`.
pub(super) async fn remove(
    bucket: &Bucket<'_>,
    record: &mut ContentsRecord,
    keys: Vec<String>,
    no_version: bool,
) -> Result<bool> {
    for keys in keys.chunks(BATCH) {
        if bucket.cx.is_nearly_spent() {
            return Ok(false);
        }
        let found = bucket.find(&Vec::from_iter(keys.iter().map(String::as_str))).await?;
        let own = keys
            .iter()
            .zip(found)
            .filter_map(|(key, found)| Some((key, found.filter(|it| it.own_digest.is_some())?)));
        let (mut to_delete, mut to_restore) = (Vec::new(), Vec::new());
        for (key, found) in own {
            let object = ObjectIdentifier::builder().key(bucket.full_key(key));
            match &record.objects[key].adopted_version {
                Some(earlier) if *earlier != found.version => to_restore.push((key, earlier, found)),
                // Without versions the adopted bytes are gone, and the key keeps this resource's.
                Some(_) => {}
                None if no_version && found.version != UNVERSIONED => {
                    to_delete.push(object.version_id(found.version).build()?)
                }
                None => to_delete.push(object.e_tag(found.etag).build()?),
            }
        }
        bucket.cx.confirm().await?;
        let restores =
            stream::iter(to_restore).map(|(key, earlier, found)| restore(bucket, key, earlier, found));
        restores.buffer_unordered(CALLS_AT_ONCE).try_collect::<()>().await?;
        delete(bucket, to_delete).await?;
        keys.iter().for_each(|key| _ = record.objects.remove(key));
        tracing::info!(keys = keys.len(), "gave up keys");
    }
    Ok(true)
}

async fn delete(bucket: &Bucket<'_>, objects: Vec<ObjectIdentifier>) -> Result<()> {
    let action = if objects.iter().any(|it| it.version_id.is_some()) {
        "s3:DeleteObjectVersion"
    } else {
        "s3:DeleteObject"
    };
    let failures = batch_delete::delete(&bucket.s3, bucket.name, objects).await;
    let failures = failures.map_err(|error| bucket.role.explain(action, bucket.name, &error))?;
    let Some(failure) = failures.iter().find(|it| !NOTHING_TO_DO.contains(&it.code().unwrap_or_default()))
    else {
        return Ok(());
    };
    let [key, code, message] =
        [failure.key(), failure.code(), failure.message()].map(Option::unwrap_or_default);
    Err(Error::new(format!(
        "{action} on s3://{}/{key} failed with {code}: {}.",
        bucket.name,
        message.trim_end_matches('.')
    )))
}

/// A copy of the earlier version becomes the current one, with its headers.
async fn restore(bucket: &Bucket<'_>, key: &str, earlier: &str, found: Found) -> Result<()> {
    let key = bucket.full_key(key);
    let request = bucket.s3.copy_object().bucket(bucket.name).key(&key).if_match(found.etag);
    match Box::pin(request.copy_source(copy_source(bucket.name, &key, earlier)).send()).await {
        Err(error) if !NOTHING_TO_DO.contains(&error.code().unwrap_or_default()) => Err(bucket.role.explain(
            "s3:GetObjectVersion or s3:PutObject",
            format_args!("s3://{}/{key}", bucket.name),
            &error,
        )),
        _ => Ok(()),
    }
}

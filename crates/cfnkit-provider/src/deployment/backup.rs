//! Keeps the function's original code for the restore, because no Lambda call copies a version back to `$LATEST`.

use std::io::{Read as _, Seek as _};

use aws_sdk_s3::primitives::ByteStream;
use backon::{ExponentialBuilder, Retryable as _};
use cfnkit::{AwsResult as _, Context, Error, Result};
use tempfile::NamedTempFile;

use super::code::{Source, Upload, hash};
use super::snapshot::Snapshot;

/// A larger zip is staged in S3, although Lambda accepts 50 MB directly. Staging needs no memory, and the upload
/// ends before `$LATEST` is changed.
const MAX_DIRECT_BYTES: u64 = 8 << 20;

pub(super) struct CodeBackup<'a> {
    pub(super) cx: &'a Context,
    pub(super) s3: &'a aws_sdk_s3::Client,
    /// The token of the instance whose run this is.
    pub(super) token: &'a str,
}

pub(super) fn needs_staging(baseline: &Snapshot) -> bool {
    baseline.package.image.is_none() && baseline.reference.is_none() && baseline.size > MAX_DIRECT_BYTES
}

impl CodeBackup<'_> {
    /// Returns the baseline's code in a form that Lambda accepts, and stages a large zip in the state bucket.
    pub(super) async fn fetch(&self, baseline: &Snapshot) -> Result<Upload> {
        let package = baseline.package.clone();
        if package.image.is_some() {
            // The location names the image by digest, because the tag may have moved.
            return Ok(Upload { source: Source::Image(baseline.location.clone()), package });
        }
        if let Some(object) = &baseline.reference {
            return Ok(Upload { source: Source::Referenced(object.clone()), package });
        }
        let backoff = ExponentialBuilder::new().with_max_times(3);
        let mut file = (|| self.download(baseline)).retry(backoff).await.map_err(|error| {
            Error::new(format!("The function's own code could not be fetched, to be put back later: {error}"))
        })?;
        if !needs_staging(baseline) {
            let mut zip = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut zip)?;
            return Ok(Upload { source: Source::Zip(zip), package });
        }
        let (bucket, key) = self.location();
        let request = (self.s3.put_object().bucket(bucket).key(&key))
            .checksum_sha256(&package.sha256)
            .body(ByteStream::from_path(file.path()).await?);
        let stored = Box::pin(request.send()).await.during("s3:PutObject", self)?;
        Ok(Upload {
            source: Source::Object { bucket: bucket.to_owned(), key, version: stored.version_id },
            package,
        })
    }

    /// Deletes every version of the staged copy, as a crashed run may have left one too.
    pub(super) async fn discard(&self) -> Result<()> {
        let (bucket, key) = self.location();
        loop {
            let found = Box::pin(self.s3.get_object().bucket(bucket).key(&key).send()).await;
            let Some(found) = found.unless("NoSuchKey").during("s3:GetObject", self)? else { return Ok(()) };
            let request = self.s3.delete_object().bucket(bucket).key(&key).set_version_id(found.version_id);
            Box::pin(request.send()).await.during("s3:DeleteObjectVersion", self)?;
        }
    }

    async fn download(&self, baseline: &Snapshot) -> Result<NamedTempFile> {
        let mut file = NamedTempFile::new()?;
        let fetch = async { hash(self.cx.download(&baseline.location).await?, &mut file).await };
        if tokio::time::timeout(self.cx.time_left() / 4, fetch).await?? != baseline.package.sha256 {
            return Err(Error::new("the download does not have the function's CodeSha256."));
        }
        Ok(file)
    }

    fn location(&self) -> (&str, String) {
        (self.cx.state_bucket().unwrap_or_default(), format!("staging/{}.zip", self.token))
    }
}

impl std::fmt::Display for CodeBackup<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (bucket, key) = self.location();
        write!(f, "s3://{bucket}/{key}")
    }
}

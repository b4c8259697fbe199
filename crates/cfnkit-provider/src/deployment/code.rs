//! A deployment's code. Its hash is checked before it reaches `$LATEST`.

use std::io::{BufReader, Cursor, Write};

use aws_sdk_lambda::types::ResolvedS3Object;
use aws_sdk_s3::error::ProvideErrorMetadata as _;
use aws_sdk_s3::primitives::ByteStream;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use cfnkit::aws::is_denial;
use cfnkit::{Context, Error, Result};
use cfnkit_types::deployment::Properties;
use sha2::{Digest as _, Sha256};
use zip::write::SimpleFileOptions;
use zip::{DateTime, ZipArchive, ZipWriter};

use super::image;
use super::snapshot::{Package, Snapshot};

/// Lambda's limit on unzipped code. No zip that Lambda accepts can be larger.
const MAX_ZIP_BYTES: i64 = 262_144_000;
/// What AWS Signer adds to a zip.
const SIGNATURE_FILE: &str = "META_INF/aws_signer_signature_v1.0.SF";

#[derive(Clone)]
pub(super) enum Source {
    Zip(Vec<u8>),
    Object {
        bucket: String,
        key: String,
        version: Option<String>,
    },
    /// An object that Lambda reads in place, without keeping a copy.
    Referenced(ResolvedS3Object),
    Image(String),
}

/// Code to write, and the package that it will make.
#[derive(Clone)]
pub(super) struct Upload {
    pub(super) source: Source,
    pub(super) package: Package,
}

impl Upload {
    /// Whether Lambda needs access to the user's registry, bucket or key to accept this code.
    pub(super) fn is_fragile(&self) -> bool {
        matches!(self.source, Source::Image(_) | Source::Referenced(_)) || self.package.kms_key.is_some()
    }
}

/// The code that a template asks for.
pub(super) struct DesiredCode {
    pub(super) package: Package,
    /// This is `None` if the deployment keeps the function's code.
    pub(super) source: Option<Source>,
    pub(super) is_signed: bool,
}

/// The facts learned by reading a zip in S3.
struct Inspected {
    sha256: String,
    /// The version that was read, if the bucket keeps versions.
    version: Option<String>,
    is_signed: bool,
}

pub(super) async fn desired(
    cx: &Context,
    s3: &aws_sdk_s3::Client,
    properties: &Properties,
    latest: &Snapshot,
) -> Result<DesiredCode> {
    let (code, original) = (&properties.code, &latest.package);
    if !code.from_latest && code.image_uri.is_some() != original.image.is_some() {
        let (kind, fix) =
            if original.image.is_some() { ("an image", "ImageUri") } else { ("a zip", "a zip") };
        return Err(Error::new(format!(
            "The function's package is {kind}, which cannot change. Give {fix} as Code."
        )));
    }
    let mut is_signed = false;
    let mut image = original.image.as_ref().map(|_| latest.location.clone());
    let (sha256, source) = match (&code.s3_bucket, &code.s3_key, &code.zip_file, &code.image_uri) {
        (Some(bucket), Some(key), ..) => {
            if cx.state_bucket() == Some(bucket) {
                return Err(Error::new(
                    "Code.S3Bucket is the provider's own state bucket. Name another bucket.",
                ));
            }
            let version = code.s3_object_version.clone().filter(|version| !version.is_empty());
            let found = inspect(s3, bucket, key, version).await?;
            is_signed = found.is_signed;
            (
                found.sha256,
                Some(Source::Object { bucket: bucket.clone(), key: key.clone(), version: found.version }),
            )
        }
        (.., Some(text), _) => {
            let name = properties.inline_file_name(latest.text("Handler"), latest.text("Runtime"))?;
            let zip = zip(name, text)?;
            (BASE64_STANDARD.encode(Sha256::digest(&zip)), Some(Source::Zip(zip)))
        }
        (.., Some(uri)) => {
            let uri = checked_image(cx, properties, uri).await?;
            image = Some(uri.clone());
            (String::new(), Some(Source::Image(uri)))
        }
        _ => (original.sha256.clone(), None),
    };
    if code.image_uri.is_none() {
        expect_hash(properties, &sha256)?;
    }
    let architecture =
        properties.architectures.iter().flatten().next().unwrap_or(&original.architecture).clone();
    let kms_key = code.source_kms_key_arn.clone().or(original.kms_key.clone()).filter(|key| !key.is_empty());
    Ok(DesiredCode { package: Package { sha256, image, architecture, kms_key }, source, is_signed })
}

/// The URI to give Lambda. With a `CodeSha256`, the URI names the digest, because a tag could move after the check.
async fn checked_image(cx: &Context, properties: &Properties, uri: &str) -> Result<String> {
    if properties.expected_hash().is_none() {
        return Ok(uri.to_owned());
    }
    let pinned = image::pin(cx, uri).await?;
    expect_hash(properties, &pinned.sha256)?;
    Ok(pinned.uri)
}

fn expect_hash(properties: &Properties, actual: &str) -> Result<()> {
    match properties.expected_hash() {
        Some(expected) if expected != actual => Err(Error::new(format!(
            "The code's hash is {actual}, but CodeSha256 expects {expected}. Point Code at the build that you \
             meant, or correct CodeSha256."
        ))),
        _ => Ok(()),
    }
}

/// Copies `body` to `sink` a piece at a time, and returns its `CodeSha256`.
pub(super) async fn hash(mut body: ByteStream, sink: &mut impl Write) -> Result<String> {
    let mut hasher = Sha256::new();
    while let Some(piece) = body.try_next().await? {
        hasher.update(&piece);
        sink.write_all(&piece)?;
    }
    Ok(BASE64_STANDARD.encode(hasher.finalize()))
}

async fn inspect(
    s3: &aws_sdk_s3::Client,
    bucket: &str,
    key: &str,
    version: Option<String>,
) -> Result<Inspected> {
    let url = format!("s3://{bucket}/{key}");
    let request = s3.get_object().bucket(bucket).key(key).set_version_id(version);
    let object = Box::pin(request.send()).await.map_err(|error| match error.code() {
        Some("NoSuchKey" | "NoSuchBucket" | "NoSuchVersion") => {
            Error::new(format!("There is no object {url}. Upload the zip first, or correct Code."))
        }
        _ if is_denial(&error) => Error::aws("s3:GetObject", &url, &error).advise(
            "Check that the object exists, and that its bucket is in the provider stack's parameter CodeBuckets.",
        ),
        _ => Error::aws("s3:GetObject", &url, &error),
    })?;
    if object.content_length.is_some_and(|size| size > MAX_ZIP_BYTES) {
        return Err(Error::new(format!(
            "{url} is over Lambda's limit of 250 MB. Use an image for code this large."
        )));
    }
    let mut file = tempfile::tempfile()?;
    let sha256 = hash(object.body, &mut file).await?;
    let is_signed =
        ZipArchive::new(BufReader::new(file)).is_ok_and(|zip| zip.index_for_name(SIGNATURE_FILE).is_some());
    Ok(Inspected { sha256, version: object.version_id.filter(|id| id != "null"), is_signed })
}

/// Equal text gives equal bytes, and so an equal hash.
fn zip(name: &str, text: &str) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(
        name,
        SimpleFileOptions::default().last_modified_time(DateTime::DEFAULT).unix_permissions(0o644),
    )?;
    zip.write_all(text.as_bytes())?;
    Ok(zip.finish()?.into_inner())
}

//! Code: where it comes from, what Lambda accepts, and how it is downloaded again.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::Response;
use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{Lambda, Result, Snapshot, invalid};
use crate::sandbox::s3::S3;
use crate::wire::{HttpRequest, HttpResponse, query, signed_service};
use crate::{Answer, Call, CallContext, Operation, Service, ServiceError, ids};

/// No bucket's name can start like this.
const DOWNLOADS: &str = "/_code/";

const LOCATION_LIFETIME: Duration = Duration::from_secs(600);
const SIGNATURE_FILE: &str = "META_INF/aws_signer_signature_v1.0.SF";
const MAX_UPLOAD_BYTES: usize = 52_428_800;
const MAX_UNZIPPED_BYTES: u64 = 262_144_000;

/// A function's code.
#[derive(Clone, Debug)]
pub enum Code {
    /// The bytes of a zip archive, such as [`zip()`] makes.
    Zip(Bytes),
    /// The URI of an image that [`Sandbox::push_image`](crate::Sandbox::push_image) made, by tag or digest.
    Image(String),
}

/// An archive whose one file, `index.py`, holds `content` uncompressed. Equal content gives equal bytes.
pub fn zip(content: impl AsRef<[u8]>) -> Bytes {
    archive(&[("index.py", content.as_ref())])
}

/// Like [`zip()`], with the file that AWS Signer adds. The sandbox trusts any archive that has it.
pub fn signed_zip(content: impl AsRef<[u8]>) -> Bytes {
    archive(&[("index.py", content.as_ref()), (SIGNATURE_FILE, b"signed")])
}

fn archive(files: &[(&str, &[u8])]) -> Bytes {
    let write = || {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in files {
            archive.start_file(name, SimpleFileOptions::DEFAULT.unix_permissions(0o644))?;
            archive.write_all(content)?;
        }
        archive.finish()
    };
    write().expect("writing to memory succeeds").into_inner().into()
}

/// The `CodeSha256` of a zip archive.
pub fn code_sha256(zip: &[u8]) -> String {
    ids::base64_digest(zip)
}

impl Snapshot {
    pub(super) fn check_same_kind(&self, new: &Code) -> Result<()> {
        let (request, kind) = match (&self.zip, new) {
            (None, Code::Zip(_)) => ("provide", "Image"),
            (Some(_), Code::Image(_)) => ("don't provide", "Zip"),
            _ => return Ok(()),
        };
        Err(invalid(format!("Please {request} ImageUri when updating a function with packageType {kind}.")))
    }

    pub(super) fn check_signed(&self) -> Result<()> {
        let archive = self.zip.as_ref().and_then(|bytes| ZipArchive::new(Cursor::new(bytes)).ok());
        if archive.is_some_and(|it| it.index_for_name(SIGNATURE_FILE).is_some()) {
            return Ok(());
        }
        let message = "The code is not signed by a trusted publisher.";
        Err(ServiceError::new(400, "CodeVerificationFailedException", message))
    }

    pub(super) fn location(&self, function: &str, origin: &str, now: SystemTime) -> String {
        let path = format!("{DOWNLOADS}{function}/{}", hex::encode(&self.code_sha256));
        let expires = unix_millis(now + LOCATION_LIFETIME);
        format!("{origin}{path}?Expires={expires}&X-Amz-Signature={}", signature(&path, expires))
    }
}

/// Every archive that was accepted, and the image registry.
#[derive(Default)]
pub(crate) struct Store {
    archives: BTreeMap<String, Bytes>,
    /// The digest of each URI, by tag and by digest.
    pub(crate) images: BTreeMap<String, String>,
}

impl Store {
    pub(super) fn push_image(&mut self, uri: &str, content: &str) -> String {
        let digest = uri.split_once("@sha256:").map_or_else(|| ids::hex_digest(content), |(_, it)| it.into());
        let resolved = by_digest(uri, &digest);
        self.images.extend([(uri.into(), digest.clone()), (resolved.clone(), digest)]);
        resolved
    }

    /// Checks `code`, and joins it to `settings`.
    pub(super) fn accept(&mut self, code: Code, settings: Value) -> Result<Snapshot> {
        let (code_sha256, zip, image, image_uri) = match code {
            Code::Zip(bytes) => {
                check_archive(&bytes)?;
                let sha256 = code_sha256(&bytes);
                let zip = self.archives.entry(hex::encode(&sha256)).or_insert(bytes).clone();
                (sha256, Some(zip), None, None)
            }
            Code::Image(uri) => {
                let digest = self.images.get(&uri).ok_or_else(|| {
                    invalid(format!("Source image {uri} does not exist. Provide a valid source image."))
                })?;
                (digest.clone(), None, Some(by_digest(&uri, digest)), Some(uri))
            }
        };
        Ok(Snapshot { code_sha256, zip, image, image_uri, reference: None, settings })
    }
}

/// The bucket that a function's `Code.Location` leads to.
pub(crate) struct CodeDownloads;

impl Service for CodeDownloads {
    fn signing_name(&self) -> &'static str {
        "s3"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let (function, _) = request.uri().path().strip_prefix(DOWNLOADS)?.split_once('/')?;
        let is_download = request.method() == "GET" && signed_service(request).is_none();
        is_download.then(|| Call::new(Operation::DownloadCode, function))
    }

    fn format_error(&self, error: ServiceError, _: &Call, _: &HttpRequest) -> HttpResponse {
        error.into_s3()
    }

    fn answer(&mut self, _: &Call, request: &HttpRequest, cx: &CallContext) -> Answer {
        let path = request.uri().path();
        let expires = query(request, "Expires").and_then(|text| text.parse().ok()).unwrap_or_default();
        let archive =
            path.rsplit('/').next().and_then(|name| cx.service::<Lambda>().store.archives.get(name));
        match archive.filter(|_| query(request, "X-Amz-Signature") == Some(signature(path, expires))) {
            None => {
                Err(ServiceError::new(403, "SignatureDoesNotMatch", "The request signature does not match"))
            }
            Some(_) if unix_millis(cx.now) > expires => Err(ServiceError::expired()),
            Some(bytes) => Ok(Response::new(bytes.clone())),
        }
    }
}

/// The code that an `UpdateFunctionCode` names.
pub(super) fn requested(input: &Value, s3: &S3) -> Result<Code> {
    match ["ZipFile", "S3Bucket", "S3Key", "ImageUri"].map(|field| input[field].as_str()) {
        [Some(encoded), None, None, None] => {
            // Measured before decoding, so that an oversized archive fails quickly.
            if encoded.trim_end_matches('=').len() * 3 / 4 > MAX_UPLOAD_BYTES {
                let message = format!("Zipped size must be smaller than {MAX_UPLOAD_BYTES} bytes");
                return Err(ServiceError::new(413, "RequestEntityTooLargeException", message));
            }
            Ok(Code::Zip(BASE64_STANDARD.decode(encoded).map_err(|_| not_a_zip())?.into()))
        }
        [None, Some(bucket), Some(key), None] => {
            s3.read(bucket, key, input["S3ObjectVersion"].as_str()).map(Code::Zip).map_err(|error| {
                invalid(format!(
                    "Error occurred while GetObject. S3 Error Code: {}. S3 Error Message: {}",
                    error.code, error.message
                ))
            })
        }
        [None, None, None, Some(uri)] => Ok(Code::Image(uri.into())),
        _ => Err(invalid("Please provide exactly one source for function code.")),
    }
}

/// The object that an `UpdateFunctionCode` asks Lambda to go on reading. Without the mode, Lambda takes a copy.
pub(super) fn reference(input: &Value) -> Option<Value> {
    let object = ["S3Bucket", "S3Key", "S3ObjectVersion"].map(|field| (field, input[field].clone()));
    (input["S3ObjectStorageMode"] == "REFERENCE").then(|| Value::from_iter(object))
}

fn check_archive(bytes: &[u8]) -> Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| not_a_zip())?;
    let mut unzipped = 0;
    for index in 0..archive.len() {
        unzipped = archive.by_index_raw(index).map_err(|_| not_a_zip())?.size().saturating_add(unzipped);
    }
    if unzipped > MAX_UNZIPPED_BYTES {
        let message = format!("Unzipped size must be smaller than {MAX_UNZIPPED_BYTES} bytes");
        return Err(invalid(message));
    }
    Ok(())
}

fn not_a_zip() -> ServiceError {
    invalid("Could not unzip uploaded file. Please check your file, then try to upload again.")
}

fn by_digest(uri: &str, digest: &str) -> String {
    let repository = uri.split(['@', ':']).next().unwrap_or(uri);
    format!("{repository}@sha256:{digest}")
}

fn signature(path: &str, expires: u128) -> String {
    ids::hex_digest(format!("{path}{expires}"))
}

fn unix_millis(time: SystemTime) -> u128 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis()
}

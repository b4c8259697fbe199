//! S3: bucket notifications, objects with conditional writes and versions, listings and batch deletes.

mod contents;
mod delete;
mod history;
mod inspect;
mod list;
mod notification;
mod object;
mod route;
mod rules;
mod xml;

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::Response;

pub use history::ObjectVersion;
pub use notification::{Entry, Notification};
pub use object::Object;
pub use rules::overlap;

use super::rate::Limit;
use crate::wire::{HttpRequest, HttpResponse, header};
use crate::{ACCOUNT, Answer, Call, CallContext, Contents, Operation, Service, ServiceError, ids};
use rules::Access;

#[derive(Default)]
pub(crate) struct S3 {
    buckets: BTreeMap<String, Bucket>,
    destinations: BTreeMap<String, Access>,
    future_events: BTreeSet<String>,
    reorder_reads: bool,
    unlisted_bucket: Option<String>,
    entry_ids: ids::Sequence,
    upload_ids: ids::Sequence,
}

#[derive(Default)]
struct Bucket {
    notification: Notification,
    previous_notification: Notification,
    objects: history::Objects,
    /// When each unfinished upload began, by its key and id.
    uploads: BTreeMap<(String, String), SystemTime>,
    key_faults: Vec<delete::KeyFault>,
    delete_limit: Option<Limit>,
}

impl Service for S3 {
    fn signing_name(&self) -> &'static str {
        "s3"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        route::identify(request)
    }

    fn answer(&mut self, call: &Call, request: &HttpRequest, cx: &CallContext) -> Answer {
        let bucket = self.buckets.get_mut(&call.resource).ok_or_else(|| no_such_bucket(&call.resource))?;
        if header(request, "x-amz-expected-bucket-owner").is_some_and(|owner| owner != ACCOUNT) {
            return Err(ServiceError::access_denied());
        }
        match call.operation {
            Operation::GetNotification => {
                let notification =
                    if cx.stale { &bucket.previous_notification } else { &bucket.notification };
                Ok(xml::write(notification, self.reorder_reads))
            }
            Operation::PutNotification => {
                let notification = xml::read(request.body())?;
                rules::check(&notification, &self.future_events)?;
                let skip = header(request, "x-amz-skip-destination-validation");
                if !skip.is_some_and(|skip| skip.eq_ignore_ascii_case("true")) {
                    rules::validate_destinations(&notification, &self.destinations)?;
                }
                self.replace_notification(&call.resource, notification);
                Ok(Response::default())
            }
            Operation::GetObject => object::get(&bucket.objects, &call.key, request),
            Operation::HeadObject => object::get(&bucket.objects, &call.key, request).map(without_body),
            Operation::PutObject => object::put(&mut bucket.objects, &call.key, request, cx.now),
            Operation::CopyObject => object::copy(self, call, request, cx.now),
            Operation::DeleteObject => delete::one(bucket, &call.key, request, cx.now),
            Operation::DeleteObjects => delete::batch(bucket, request, cx.now),
            Operation::AbortMultipartUpload => delete::abort_upload(bucket, &call.key, request),
            Operation::ListObjects => list::objects(&call.resource, &bucket.objects, request),
            Operation::ListObjectVersions => list::versions(&call.resource, &bucket.objects, request),
            Operation::ListMultipartUploads => list::uploads(&call.resource, bucket, request),
            other => unreachable!("{other:?} is not an S3 call"),
        }
    }

    fn format_error(&self, error: ServiceError, _: &Call, request: &HttpRequest) -> HttpResponse {
        if request.method() == "HEAD" { without_body(error.into_s3()) } else { error.into_s3() }
    }

    fn contents(&mut self, _: SystemTime) -> Contents {
        contents::of(self)
    }
}

impl S3 {
    /// An object's content, as another service reads it.
    pub(crate) fn read(&self, bucket: &str, key: &str, version: Option<&str>) -> Result<Bytes, ServiceError> {
        Ok(self.bucket(bucket)?.objects.get(key, version)?.1.body.clone())
    }

    fn bucket(&self, name: &str) -> Result<&Bucket, ServiceError> {
        self.buckets.get(name).ok_or_else(|| no_such_bucket(name))
    }

    #[track_caller]
    fn existing(&mut self, name: &str) -> &mut Bucket {
        let Some(bucket) = self.buckets.get_mut(name) else {
            panic!("the sandbox has no bucket {name:?}: call `create_bucket` first");
        };
        bucket
    }

    #[track_caller]
    fn replace_notification(&mut self, bucket: &str, mut notification: Notification) {
        for entry in notification.entries.iter_mut().filter(|entry| entry.id.is_empty()) {
            entry.id = BASE64_STANDARD.encode(self.entry_ids.next());
        }
        notification.entries.sort();
        let bucket = self.existing(bucket);
        bucket.previous_notification = std::mem::replace(&mut bucket.notification, notification);
    }
}

fn without_body(response: HttpResponse) -> HttpResponse {
    response.map(|_| Bytes::new())
}

fn no_such_bucket(name: &str) -> ServiceError {
    ServiceError::new(404, "NoSuchBucket", "The specified bucket does not exist").with("BucketName", name)
}

//! S3: bucket notifications, and objects with conditional writes and versions.

mod contents;
mod history;
mod inspect;
mod notification;
mod object;
mod rules;
mod xml;

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{Method, Response};
use percent_encoding::percent_decode_str;

pub use history::ObjectVersion;
pub use notification::{Entry, Notification};
pub use object::Object;
pub use rules::overlap;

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
}

#[derive(Default)]
struct Bucket {
    notification: Notification,
    previous_notification: Notification,
    objects: history::Objects,
}

impl Service for S3 {
    fn signing_name(&self) -> &'static str {
        "s3"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let path = request.uri().path().trim_start_matches('/');
        let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
        // The SDKs add `x-id` to tell operations apart in their own logs.
        let query: Vec<_> = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes())
            .map(|(name, _)| name)
            .filter(|name| name != "x-id")
            .collect();
        let on_notification = key.is_empty() && query == ["notification"];
        let on_version = query == ["versionId"] && request.method() != Method::PUT;
        let on_object = !key.is_empty()
            && (query.is_empty() || on_version)
            && !object::needs_more_than_is_served(request);

        let operation = match *request.method() {
            Method::GET if on_notification => Operation::GetNotification,
            Method::PUT if on_notification => Operation::PutNotification,
            Method::GET if on_object => Operation::GetObject,
            Method::PUT if on_object => Operation::PutObject,
            Method::DELETE if on_object => Operation::DeleteObject,
            _ => return None,
        };
        Some(Call {
            key: percent_decode_str(key).decode_utf8_lossy().into_owned(),
            ..Call::new(operation, bucket)
        })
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
                Ok(Response::new(xml::write(notification, self.reorder_reads).into()))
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
            Operation::PutObject => object::put(&mut bucket.objects, &call.key, request),
            Operation::DeleteObject => object::delete(&mut bucket.objects, &call.key, request),
            other => unreachable!("{other:?} is not an S3 call"),
        }
    }

    fn format_error(&self, error: ServiceError, _: &Call, _: &HttpRequest) -> HttpResponse {
        error.into_s3()
    }

    fn contents(&mut self, _: SystemTime) -> Contents {
        contents::of(self)
    }
}

impl S3 {
    /// An object's content, as another service reads it.
    pub(crate) fn read(&self, bucket: &str, key: &str, version: Option<&str>) -> Result<Bytes, ServiceError> {
        let bucket = self.buckets.get(bucket).ok_or_else(|| no_such_bucket(bucket))?;
        Ok(bucket.objects.get(key, version)?.1.body.clone())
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

fn no_such_bucket(name: &str) -> ServiceError {
    ServiceError::new(404, "NoSuchBucket", "The specified bucket does not exist").with("BucketName", name)
}

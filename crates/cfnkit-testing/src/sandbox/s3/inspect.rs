//! What a test does to S3 from the outside. None of it is logged, delayed or struck by faults.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::delete::KeyFault;
use super::rules::Access;
use super::{Notification, Object, ObjectVersion, S3};
use crate::sandbox::rate::Limit;
use crate::{Sandbox, ServiceError};

/// Setting up and inspecting S3. A method that reads or writes in a bucket panics if there is no such bucket.
impl Sandbox {
    /// Creates an empty bucket, unless it exists.
    pub fn create_bucket(&self, bucket: &str) {
        self.service::<S3>().buckets.entry(bucket.into()).or_default();
    }

    /// Makes a bucket keep its objects' old versions from now on.
    #[track_caller]
    pub fn enable_versioning(&self, bucket: &str) {
        self.service::<S3>().existing(bucket).objects.versioned = true;
    }

    /// Deletes a bucket with all that it holds.
    pub fn delete_bucket(&self, bucket: &str) {
        self.service::<S3>().buckets.remove(bucket);
    }

    /// Leaves a bucket out of S3's contents, so that a rehearsal does not judge the provider's own records.
    pub(crate) fn unlist_bucket(&self, bucket: &str) {
        self.service::<S3>().unlisted_bucket = Some(bucket.into());
    }

    /// The names of all buckets, sorted.
    pub fn buckets(&self) -> Vec<String> {
        self.service::<S3>().buckets.keys().cloned().collect()
    }

    /// Creates a function, queue or topic that lets S3 send to it.
    pub fn allow_destination(&self, arn: &str) {
        self.service::<S3>().destinations.insert(arn.into(), Access::Allowed);
    }

    /// Creates a function, queue or topic whose policy does not let S3 send to it.
    pub fn deny_destination(&self, arn: &str) {
        self.service::<S3>().destinations.insert(arn.into(), Access::Denied);
    }

    /// Deletes a destination. Entries that point at it stay, and fail every later validation.
    pub fn remove_destination(&self, arn: &str) {
        self.service::<S3>().destinations.remove(arn);
    }

    /// The bucket's notification, with its entries sorted by id.
    #[track_caller]
    pub fn notification(&self, bucket: &str) -> Notification {
        self.service::<S3>().existing(bucket).notification.clone()
    }

    /// Overwrites the bucket's notification as an outside writer would, but unchecked.
    ///
    /// An empty id is replaced by a generated one. An unknown event name becomes one that S3 has newly
    /// introduced, and is accepted from then on. Destinations are not created.
    #[track_caller]
    pub fn set_notification(&self, bucket: &str, notification: impl Into<Notification>) {
        let notification = notification.into();
        let s3 = &mut *self.service::<S3>();
        s3.future_events.extend(notification.entries.iter().flat_map(|entry| entry.events.iter().cloned()));
        s3.replace_notification(bucket, notification);
    }

    /// Makes reads of a notification give its entries, events and filter rules in reverse order.
    pub fn reorder_reads(&self) {
        self.service::<S3>().reorder_reads = true;
    }

    /// The bucket's objects by key.
    #[track_caller]
    pub fn objects(&self, bucket: &str) -> BTreeMap<String, Object> {
        self.service::<S3>().existing(bucket).objects.current()
    }

    /// All that the bucket stores, overwritten and deleted versions included: by key, then oldest first.
    #[track_caller]
    pub fn object_versions(&self, bucket: &str) -> Vec<ObjectVersion> {
        self.service::<S3>().existing(bucket).objects.versions()
    }

    /// One object.
    #[track_caller]
    pub fn object(&self, bucket: &str, key: &str) -> Option<Object> {
        Some(self.service::<S3>().existing(bucket).objects.get(key, None).ok()?.1.clone())
    }

    /// Creates or overwrites an object. In a versioned bucket, gives the version's id.
    #[track_caller]
    pub fn put_object(&self, bucket: &str, key: &str, body: impl Into<Bytes>) -> Option<String> {
        self.service::<S3>().existing(bucket).objects.write(key, Some(Object::new(body.into())), self.now())
    }

    /// Like [`put_object`](Self::put_object), with a chosen version id. The bucket becomes versioned.
    pub(crate) fn put_object_version(&self, bucket: &str, key: &str, id: &str, body: Bytes) {
        self.service::<S3>().existing(bucket).objects.write_version(key, id, Object::new(body), self.now());
    }

    /// Deletes an object, as a lifecycle rule would.
    #[track_caller]
    pub fn delete_object(&self, bucket: &str, key: &str) {
        self.service::<S3>().existing(bucket).objects.write(key, None, self.now());
    }

    /// Begins a multipart upload that nobody finishes, and gives its id.
    #[track_caller]
    pub fn begin_upload(&self, bucket: &str, key: &str) -> String {
        let s3 = &mut *self.service::<S3>();
        let id = s3.upload_ids.next();
        s3.existing(bucket).uploads.insert((key.into(), id.clone()), self.now());
        id
    }

    /// Whether the bucket has no version, no delete marker and no unfinished upload.
    #[track_caller]
    pub fn is_empty(&self, bucket: &str) -> bool {
        let s3 = &mut *self.service::<S3>();
        let bucket = s3.existing(bucket);
        bucket.objects.is_empty() && bucket.uploads.is_empty()
    }

    /// Gives each later write to the bucket its own ETag, even for equal content, as SSE-KMS does.
    #[track_caller]
    pub fn encrypt_with_kms(&self, bucket: &str) {
        self.service::<S3>().existing(bucket).objects.unique_etags = true;
    }

    /// Fails the next `times` deletes of keys that start with `key_prefix`. A `DeleteObjects` still succeeds,
    /// and lists those keys with `code`: `InternalError`, `SlowDown`, or Object Lock's `AccessDenied`.
    ///
    /// # Panics
    /// If `code` is any other.
    #[track_caller]
    pub fn fail_deletes(&self, bucket: &str, code: &str, key_prefix: &str, times: usize) {
        let error = match code {
            "InternalError" => ServiceError::internal(),
            "SlowDown" => ServiceError::throttled(),
            "AccessDenied" => {
                ServiceError::new(403, code, "Access Denied because object protected by object lock.")
            }
            _ => panic!("a delete can fail with InternalError, SlowDown or AccessDenied, not {code}"),
        };
        let fault = KeyFault { error, prefix: key_prefix.into(), times };
        self.service::<S3>().existing(bucket).key_faults.push(fault);
    }

    /// Ends the failures that [`fail_deletes`](Self::fail_deletes) set up.
    #[track_caller]
    pub fn allow_deletes(&self, bucket: &str) {
        self.service::<S3>().existing(bucket).key_faults.clear();
    }

    /// Lets `per_second` keys be deleted from the bucket, with a burst of as many. S3's limit is 3,500. A batch's
    /// further keys are listed with `SlowDown`, and a call that can delete none gets 503 `SlowDown`.
    #[track_caller]
    pub fn limit_deletes(&self, bucket: &str, per_second: u32) {
        self.service::<S3>().existing(bucket).delete_limit = Some(Limit::new(per_second));
    }
}

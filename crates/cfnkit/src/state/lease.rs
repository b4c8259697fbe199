use std::cell::Cell;
use std::time::Duration;

use tokio::sync::Mutex;

use super::Record;
use super::store::{Envelope, Object, Tenure};
use crate::error::Cause;
use crate::{Error, Result};

const LEASE_MS: u64 = 20_000;
/// A lease with less than this left is renewed: the margin covers one slow call and some clock skew.
const MARGIN_MS: u64 = 12_000;
const CHECK_EVERY: Duration = Duration::from_secs(2);

/// A record as it stood at a moment when nobody held it.
pub struct Draft<R> {
    /// The record. Changes to it are stored by [`lock`](Self::lock).
    pub record: R,
    object: Object,
    etag: Option<String>,
}

impl<R: Record> Draft<R> {
    pub(super) fn new(object: Object, etag: Option<String>, record: R) -> Self {
        Self { record, object, etag }
    }

    /// Whether nobody has written the record since it was read. It stands in for [`lock`](Self::lock)
    /// when there turns out to be nothing to change.
    pub async fn is_current(&self) -> Result<bool> {
        Ok(self.object.get().await?.map(|(_, etag)| etag) == self.etag)
    }

    /// Stores the record and takes its lease, in one write. Returns `None` if somebody has written it
    /// since it was read: read it again.
    ///
    /// So whatever was learnt between the read and a successful lock is as good as learnt under the lock.
    pub async fn lock(&self) -> Result<Option<Lease>> {
        let lease = Lease {
            object: self.object.clone(),
            holder: uuid::Uuid::new_v4().simple().to_string(),
            expires: Cell::new(0),
            stored: Mutex::new((envelope(&self.record)?, self.etag.clone())),
        };
        match lease.write(None, Keep::Lease).await {
            Ok(()) => Ok(Some(lease)),
            Err(error) if error.is_lost_lease() => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// The right to change a record, and the thing that it describes.
///
/// One that is dropped without [`release`](Self::release) keeps others waiting until it expires.
pub struct Lease {
    object: Object,
    holder: String,
    expires: Cell<u64>,
    stored: Mutex<(Envelope, Option<String>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Keep {
    Lease,
    Nothing,
}

impl Lease {
    /// Runs `work`, renewing the lease meanwhile.
    pub async fn hold<T>(&self, work: impl Future<Output = T>) -> T {
        let renew = async {
            loop {
                tokio::time::sleep(CHECK_EVERY).await;
                // The work finds out when it next confirms, saves or releases.
                if self.confirm().await.is_err_and(|error| error.is_lost_lease()) {
                    return std::future::pending().await;
                }
            }
        };
        tokio::select! {
            biased;
            done = work => done,
            never = renew => never,
        }
    }

    /// Succeeds if the lease is good for some seconds more. It calls S3 only if that is in doubt.
    pub async fn confirm(&self) -> Result<()> {
        if self.object.now() + MARGIN_MS <= self.expires.get() {
            return Ok(());
        }
        self.write(None, Keep::Lease).await
    }

    /// Stores `record` and keeps the lease.
    pub async fn save<R: Record>(&self, record: &R) -> Result<()> {
        self.write(Some(envelope(record)?), Keep::Lease).await
    }

    /// Stores `record` and lets the next request in. If the lease [was lost](Error::is_lost_lease), a late
    /// write of yours may have undone the next holder's: lock again and put that right.
    pub async fn release<R: Record>(&self, record: &R) -> Result<()> {
        self.write(Some(envelope(record)?), Keep::Nothing).await
    }

    async fn write(&self, contents: Option<Envelope>, keep: Keep) -> Result<()> {
        let mut stored = self.stored.lock().await;
        let (last, etag) = &mut *stored;
        let mut next = contents.unwrap_or_else(|| last.clone());
        let expires = if keep == Keep::Lease { self.object.now() + LEASE_MS } else { 0 };
        next.nonce = uuid::Uuid::new_v4().simple().to_string();
        next.lease = (keep == Keep::Lease).then(|| Tenure { holder: self.holder.clone(), expires });
        next.finished &= keep == Keep::Nothing;

        let written = loop {
            if let Some(written) = self.object.put(&next, etag.as_deref()).await? {
                break written;
            }
            match self.object.get().await? {
                // The write went through, and it was the SDK's retry that S3 refused.
                Some((found, found_etag)) if found.nonce == next.nonce => break found_etag,
                // A renewal went through after we had stopped waiting for it.
                Some((found, found_etag))
                    if found.lease.as_ref().is_some_and(|it| it.holder == self.holder) =>
                {
                    *etag = Some(found_etag);
                }
                _ => {
                    let reason =
                        format!("The provider stalled, and another request took over {}.", self.object);
                    return Err(Error::of(Cause::LostLease, reason));
                }
            }
        };
        self.expires.set(expires);
        *stored = (next, Some(written));
        Ok(())
    }
}

fn envelope<R: Record>(record: &R) -> Result<Envelope> {
    Ok(Envelope {
        format: R::FORMAT,
        nonce: String::new(),
        lease: None,
        record: serde_json::to_value(record)?,
        finished: record.is_finished(),
    })
}

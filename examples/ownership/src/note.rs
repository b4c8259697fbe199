//! A thing with a name that its user chooses.

use cfnkit::{AwsResult, Context, Done, Outcome, Ownership, Resource, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Place {
    bucket: String,
    key: String,
}

/// Text, kept as an object in a bucket.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Note {
    #[serde(flatten)]
    place: Place,
    text: String,
}

pub struct Notes(pub aws_sdk_s3::Client);

impl Resource for Notes {
    const TYPE: &str = "Custom::Note";
    const OWNERSHIP: Ownership = Ownership::FixedName;
    type Target = Place;
    type Properties = Note;
    type Attributes = ();

    async fn exists(&self, _: &Context, Place { bucket, key }: Place) -> Result<bool> {
        let found = self.0.get_object().bucket(bucket).key(&key).send().await;
        Ok(found.unless("NoSuchKey").during("s3:GetObject", key)?.is_some())
    }

    async fn create(&self, _: &Context, Note { place, text }: Note) -> Outcome<()> {
        let put = self.0.put_object().bucket(place.bucket).key(&place.key).body(text.into_bytes().into());
        put.send().await.during_first("s3:PutObject", place.key)?;
        Ok(Done(()))
    }

    async fn delete(&self, _: &Context, Place { bucket, key }: Place) -> Outcome<()> {
        let delete = self.0.delete_object().bucket(bucket).key(&key);
        delete.send().await.unless("NoSuchBucket").during("s3:DeleteObject", key)?;
        Ok(Done(()))
    }
}

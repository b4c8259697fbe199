//! The `Custom::Note` of `examples/rehearsal/with_cfnresponse.py`, in a form that takes over that handler's resources.

use cfnkit::{AwsResult, Context, Done, Outcome, Ownership, Provider, Resource, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Place {
    bucket: String,
    key: String,
}

impl Place {
    fn uri(&self) -> String {
        format!("s3://{}/{}", self.bucket, self.key)
    }
}

/// Text, kept as an object in a bucket.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Note {
    #[serde(flatten)]
    place: Place,
    text: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Saved {
    uri: String,
}

struct Notes(aws_sdk_s3::Client);

impl Resource for Notes {
    const TYPE: &str = "Custom::Note";
    const OWNERSHIP: Ownership = Ownership::FixedName;
    type Target = Place;
    type Properties = Note;
    type Attributes = Saved;

    // The Python handler's physical id is the object's URI. Any other id is that of a Create that failed.
    async fn migrate(&self, _: &Context, id: &str, place: Place) -> Result<bool> {
        Ok(id == place.uri())
    }

    async fn exists(&self, _: &Context, place: Place) -> Result<bool> {
        let found = self.0.get_object().bucket(&place.bucket).key(&place.key).send().await;
        Ok(found.unless("NoSuchKey").during("s3:GetObject", place.uri())?.is_some())
    }

    async fn create(&self, _: &Context, Note { place, text }: Note) -> Outcome<Saved> {
        let put = self.0.put_object().bucket(&place.bucket).key(&place.key).body(text.into_bytes().into());
        put.send().await.during_first("s3:PutObject", place.uri())?;
        Ok(Done(Saved { uri: place.uri() }))
    }

    async fn delete(&self, _: &Context, place: Place) -> Outcome<()> {
        let delete = self.0.delete_object().bucket(&place.bucket).key(&place.key);
        delete.send().await.unless("NoSuchBucket").during("s3:DeleteObject", place.uri())?;
        Ok(Done(()))
    }
}

fn main() {
    Provider::new().resource(|aws| Ok(Notes(aws_sdk_s3::Client::new(aws)))).run()
}

use cfnkit::{AwsResult, Context, Done, Outcome, Provider, Resource};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where the note is. Changing this replaces it.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Place {
    bucket: String,
}

/// Text, kept as an object in a bucket.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Note {
    #[serde(flatten)]
    place: Place,
    text: String,
}

/// What `Fn::GetAtt` can read.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Saved {
    key: String,
}

struct Notes(aws_sdk_s3::Client);

impl Resource for Notes {
    const TYPE: &str = "Custom::Note";
    type Target = Place;
    type Properties = Note;
    type Attributes = Saved;

    // Also serves as `update`. No other note has this token, so the key is never somebody else's.
    async fn create(&self, cx: &Context, Note { place, text }: Note) -> Outcome<Saved> {
        let put = self.0.put_object().bucket(&place.bucket).key(cx.token()).body(text.into_bytes().into());
        put.send().await.during_first("s3:PutObject", place.bucket)?;
        Ok(Done(Saved { key: cx.token().into() }))
    }

    async fn delete(&self, cx: &Context, Place { bucket }: Place) -> Outcome<()> {
        let delete = self.0.delete_object().bucket(&bucket).key(cx.token());
        delete.send().await.unless("NoSuchBucket").during("s3:DeleteObject", bucket)?;
        Ok(Done(()))
    }
}

fn main() {
    Provider::new().resource(|aws| Ok(Notes(aws_sdk_s3::Client::new(aws)))).run()
}

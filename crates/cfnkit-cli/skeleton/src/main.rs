use aws_sdk_s3::error::ProvideErrorMetadata;
use cfnkit::{Context, Done, Error, Outcome, Provider, Resource};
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
        let Err(error) = put.send().await else { return Ok(Done(Saved { key: cx.token().into() })) };
        let failure = Error::aws("s3:PutObject", place.bucket, &error);
        // A refusal says that nothing was made, so the rollback skips a `delete` that would be denied too.
        Err(if cfnkit::aws::is_denial(&error) { failure.into_refusal() } else { failure })
    }

    async fn delete(&self, cx: &Context, Place { bucket }: Place) -> Outcome<()> {
        match self.0.delete_object().bucket(&bucket).key(cx.token()).send().await {
            Err(e) if e.code() != Some("NoSuchBucket") => Err(Error::aws("s3:DeleteObject", bucket, &e)),
            _ => Ok(Done(())),
        }
    }
}

fn main() {
    Provider::new().resource(|aws| Ok(Notes(aws_sdk_s3::Client::new(aws)))).run()
}

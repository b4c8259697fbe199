//! A thing with a name that its user chooses, and a mark that shows if somebody has replaced it by hand.

use aws_sdk_s3::Client;
use cfnkit::{AwsResult, Context, Done, Error, Outcome, Ownership, Resource, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The object metadata that says which instance wrote it.
const MARK: &str = "cfnkit-token";

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Place {
    /// The bucket's name.
    bucket: String,
    /// The file's key. No object may have it yet.
    #[schemars(length(min = 1))]
    key: String,
}

/// A JSON file in S3, written from a stack's values.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Manifest {
    #[serde(flatten)]
    place: Place,
    /// The file's content. CloudFormation turns numbers and booleans into text.
    values: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Written {
    /// The file, as `s3://bucket/key`.
    uri: String,
}

pub struct Manifests(pub Client);

impl Resource for Manifests {
    const TYPE: &str = "Custom::Manifest";
    const ACTIONS: &[&str] = &["s3:DeleteObject", "s3:GetObject", "s3:ListBucket", "s3:PutObject"];
    const OWNERSHIP: Ownership = Ownership::FixedName;
    type Target = Place;
    type Properties = Manifest;
    type Attributes = Written;

    async fn exists(&self, cx: &Context, place: Place) -> Result<bool> {
        Ok(!matches!(self.look(cx, &place).await?, Found::Nothing))
    }

    async fn create(&self, cx: &Context, Manifest { place, values }: Manifest) -> Outcome<Written> {
        let uri = place.uri();
        let put = (self.0.put_object().bucket(&place.bucket).key(&place.key))
            .metadata(MARK, cx.token())
            .content_type("application/json")
            .body(serde_json::to_vec_pretty(&values)?.into());
        // The conditions keep whatever is written between the look and the write.
        let put = match self.look(cx, &place).await.map_err(Error::into_refusal)? {
            Found::Nothing => put.if_none_match("*"),
            Found::Ours { etag } => put.set_if_match(etag),
            Found::Foreign => {
                return Err(Error::refusal(format!(
                    "{uri} exists, and this resource did not write it. Change Key, or remove the object."
                )));
            }
        };
        put.send().await.during("s3:PutObject", &uri)?;
        Ok(Done(Written { uri }))
    }

    async fn delete(&self, cx: &Context, place: Place) -> Outcome<()> {
        if let Found::Ours { etag } = self.look(cx, &place).await? {
            let delete = self.0.delete_object().bucket(&place.bucket).key(&place.key).set_if_match(etag);
            delete.send().await.during("s3:DeleteObject", place.uri())?;
        }
        Ok(Done(()))
    }
}

enum Found {
    Nothing,
    Ours { etag: Option<String> },
    Foreign,
}

impl Manifests {
    async fn look(&self, cx: &Context, place: &Place) -> Result<Found> {
        match self.0.head_object().bucket(&place.bucket).key(&place.key).send().await {
            Ok(object) => Ok(match object.metadata().and_then(|metadata| metadata.get(MARK)) {
                Some(token) if token == cx.token() => Found::Ours { etag: object.e_tag },
                _ => Found::Foreign,
            }),
            Err(error) if error.raw_response().is_some_and(|raw| raw.status().as_u16() == 404) => {
                Ok(Found::Nothing)
            }
            Err(error) => Err(Error::aws("s3:GetObject", place.uri(), &error)),
        }
    }
}

impl Place {
    fn uri(&self) -> String {
        format!("s3://{}/{}", self.bucket, self.key)
    }
}

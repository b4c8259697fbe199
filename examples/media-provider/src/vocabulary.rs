//! A thing that takes minutes to become ready.

use std::time::Duration;

use aws_sdk_transcribe::Client;
use aws_sdk_transcribe::error::ProvideErrorMetadata;
use aws_sdk_transcribe::operation::get_vocabulary::GetVocabularyOutput;
use aws_sdk_transcribe::types::VocabularyState::{Failed, Pending, Ready};
use cfnkit::{AwsResult, Context, Done, Error, Outcome, Replace, Resource, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::name::{Named, Prefix};

/// A custom vocabulary for Amazon Transcribe.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Vocabulary {
    #[serde(flatten)]
    prefix: Prefix,
    /// The language, such as `en-US`.
    language_code: String,
    /// The words to recognise.
    #[schemars(length(min = 1))]
    phrases: Vec<String>,
}

pub struct Vocabularies(pub Client);

impl Resource for Vocabularies {
    const TYPE: &str = "Custom::Vocabulary";
    const ACTIONS: &[&str] =
        &["transcribe:CreateVocabulary", "transcribe:DeleteVocabulary", "transcribe:GetVocabulary"];
    // Jobs keep the old vocabulary until the new one is ready, and for good if it fails.
    const REPLACE: Replace = Replace::OnAnyChange;
    const REF: Option<&str> = Some("Name");
    type Target = Prefix;
    type Properties = Vocabulary;
    type Attributes = Named;

    async fn create(&self, cx: &Context, vocabulary: Vocabulary) -> Outcome<Named> {
        let name = vocabulary.prefix.name(cx);
        let Some(found) = self.find(&name).await.map_err(Error::into_refusal)? else {
            let create = (self.0.create_vocabulary().vocabulary_name(&name))
                .language_code(vocabulary.language_code.as_str().into())
                .set_phrases(Some(vocabulary.phrases));
            create.send().await.during("transcribe:CreateVocabulary", &name)?;
            return check_again(cx);
        };
        match found.vocabulary_state {
            Some(Ready) => Ok(Done(Named { name })),
            Some(Failed) => {
                let why = found.failure_reason.unwrap_or_default();
                Err(Error::new(format!("Transcribe could not build the vocabulary {name}. {why}")))
            }
            _ => check_again(cx),
        }
    }

    async fn delete(&self, cx: &Context, prefix: Prefix) -> Outcome<()> {
        let name = prefix.name(cx);
        let Some(found) = self.find(&name).await? else { return Ok(Done(())) };
        // A cancelled Create leaves one that is still being built, which cannot be deleted yet.
        if found.vocabulary_state == Some(Pending) {
            return check_again(cx);
        }
        let delete = self.0.delete_vocabulary().vocabulary_name(&name);
        delete.send().await.during("transcribe:DeleteVocabulary", &name)?;
        Ok(Done(()))
    }
}

impl Vocabularies {
    async fn find(&self, name: &str) -> Result<Option<GetVocabularyOutput>> {
        match self.0.get_vocabulary().vocabulary_name(name).send().await {
            Ok(found) => Ok(Some(found)),
            // The name is well formed, so a bad request can only mean that nothing has it.
            Err(error) if matches!(error.code(), Some("NotFoundException" | "BadRequestException")) => {
                Ok(None)
            }
            Err(error) => Err(Error::aws("transcribe:GetVocabulary", name, &error)),
        }
    }
}

/// Runs the handler again, after twice as long each time, up to 16 seconds.
fn check_again<T>(cx: &Context) -> Outcome<T> {
    let checks: u32 = cx.resumed()?.unwrap_or(0);
    cx.later(Duration::from_millis(250 << checks.min(6)), checks + 1)
}

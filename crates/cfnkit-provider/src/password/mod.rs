//! `Custom::GenPasswd`: a password that is rotated in place, so that its history can undo a rotation.

mod properties;
mod recipe;
mod record;
mod versions;

use cfnkit::{ClaimKey, Context, Done, Outcome, Ownership, Problems, Resource, Result, SdkConfig};

use self::properties::{Attributes, Place, Properties};
use self::recipe::Recipe;
pub(crate) use self::record::PasswordRecord;
use self::versions::{Desired, Password, reveal};
use crate::parameter;

const DEFAULT_KEY: &str = "alias/aws/ssm";
const ALLOW_RETURN_VALUE: &str = "CFNKIT_ALLOW_RETURN_VALUE";

pub(crate) struct Passwords {
    may_return_value: bool,
}

impl Passwords {
    pub(crate) fn new(_: &SdkConfig) -> Result<Self> {
        Ok(Self { may_return_value: std::env::var(ALLOW_RETURN_VALUE).is_ok_and(|value| value == "true") })
    }
}

impl Resource for Passwords {
    const TYPE: &str = "Custom::GenPasswd";
    const ACTIONS: &[&str] = &[parameter::GET, parameter::HISTORY, parameter::PUT, parameter::DELETE];
    const OWNERSHIP: Ownership = Ownership::FixedName;
    type Target = Place;
    type Properties = Properties;
    type Attributes = Attributes;

    fn validate(&self, properties: &Properties, problems: &mut Problems) {
        Recipe::of(properties).check(problems);
        if properties.return_value && !self.may_return_value {
            problems.add(
                "ReturnValue",
                "is not allowed by this provider. Use an ssm-secure reference to Name and Version, or deploy the \
                 provider stack with AllowReturnValue=true",
            );
        }
        if properties.adopt && properties.place.name.is_none() {
            problems.add("Adopt", "needs the Name of the parameter to take up");
        }
    }

    fn claim_key(&self, cx: &Context, place: &Place) -> Option<ClaimKey> {
        let thing = format!("The parameter {}", place.path(cx.token()));
        Some(ClaimKey::new(thing).in_record::<PasswordRecord>(place.name(cx.token())))
    }

    async fn exists(&self, cx: &Context, place: Place) -> Result<bool> {
        Password::at(cx, &place).await?.exists().await
    }

    async fn create(&self, cx: &Context, properties: Properties) -> Outcome<Attributes> {
        let key = properties.kms_key_id.as_deref().filter(|key| !key.is_empty()).unwrap_or(DEFAULT_KEY);
        let mut password = Password::at(cx, &properties.place).await?;
        let (version, arn) = password
            .apply(&Desired { recipe: Recipe::of(&properties), key, adopt: properties.adopt })
            .await?;
        let mut value = None;
        // A rollback skips `validate`, and must not reveal a password once that has been forbidden.
        if properties.return_value && self.may_return_value {
            cx.no_echo();
            value = Some(reveal(&password.parameter, version).await?);
        }
        Ok(Done(Attributes { name: password.parameter.name, arn, version, value }))
    }

    async fn delete(&self, cx: &Context, place: Place) -> Outcome<()> {
        Password::at(cx, &place).await?.delete().await.map(Done)
    }

    async fn repair(&self, cx: &Context, place: Place) -> Result<()> {
        Password::at(cx, &place).await?.repair().await
    }

    async fn release(&self, cx: &Context, place: Place) -> Outcome<()> {
        Password::at(cx, &place).await?.release();
        Ok(Done(()))
    }
}

//! `Custom::GenPasswd`: a password that is rotated in place, so that its history can undo a rotation.

mod keeper;
mod ledger;
mod properties;
mod recipe;

use cfnkit::{Context, Done, Outcome, Problems, Resource, Result, SdkConfig};

use self::keeper::{Keeper, reveal};
use self::properties::{Attributes, Place, Properties};
use self::recipe::Recipe;
use crate::parameter::{self, Parameter, locked};

const PATH: &str = "/cfnkit/secrets";
const DEFAULT_KEY: &str = "alias/aws/ssm";
const ALLOW_RETURN_VALUE: &str = "CFNKIT_ALLOW_RETURN_VALUE";

pub(crate) struct Passwords {
    region: String,
    may_return_value: bool,
}

impl Passwords {
    pub(crate) fn new(aws: &SdkConfig) -> Result<Self> {
        let may_return_value = std::env::var(ALLOW_RETURN_VALUE).is_ok_and(|value| value == "true");
        Ok(Self { region: crate::region(aws)?, may_return_value })
    }

    async fn with_keeper<T>(
        &self,
        cx: &Context,
        place: &Place,
        work: impl AsyncFnOnce(Keeper) -> Result<T>,
    ) -> Result<(Parameter, T)> {
        let name = place.name.as_ref().map_or(cx.token(), |name| &name.0);
        let parameter = Parameter::new(cx, &self.region, format!("{PATH}/{name}")).await;
        let done = locked(cx, name, async |lease, ledger| {
            work(Keeper { cx, parameter: &parameter, lease, ledger }).await
        });
        let done = done.await?;
        Ok((parameter, done))
    }
}

impl Resource for Passwords {
    const TYPE: &str = "Custom::GenPasswd";
    const ACTIONS: &[&str] = &[parameter::GET, parameter::HISTORY, parameter::PUT, parameter::DELETE];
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

    async fn create(&self, cx: &Context, properties: Properties) -> Outcome<Attributes> {
        let recipe = Recipe::of(&properties);
        let key = properties.kms_key_id.as_deref().filter(|key| !key.is_empty()).unwrap_or(DEFAULT_KEY);
        let keep = async |mut keeper: Keeper| keeper.keep(&recipe, key, properties.adopt).await;
        let (parameter, (version, arn)) = self.with_keeper(cx, &properties.place, keep).await?;
        let mut value = None;
        if properties.return_value {
            cx.no_echo();
            value = Some(reveal(&parameter, version).await?);
        }
        Ok(Done(Attributes { name: parameter.name, arn, version, value }))
    }

    async fn delete(&self, cx: &Context, place: Place) -> Outcome<()> {
        self.with_keeper(cx, &place, async |mut keeper: Keeper| keeper.let_go().await).await?;
        Ok(Done(()))
    }
}

//! Finds or writes the version of the parameter that holds one instance's password.

use cfnkit::aws::millis;
use cfnkit::{Claim, Context, Error, Result};
use cfnkit_types::password::Place;

use super::recipe::Recipe;
use super::record::{Generation, Generations, PasswordRecord};
use crate::mark::mark;
use crate::parameter::{Kind, Parameter, Version, Write, cool_down, describe, unmarked};

pub(super) struct Password<'a> {
    cx: &'a Context,
    pub(super) parameter: Parameter,
    record: Claim<'a, PasswordRecord>,
}

pub(super) struct Desired<'a> {
    pub(super) recipe: Recipe,
    pub(super) key: &'a str,
    pub(super) adopt: bool,
}

impl Desired<'_> {
    fn is(&self, generation: &Generation) -> bool {
        self.recipe.made(&generation.recipe) && self.key == generation.key
    }
}

impl<'a> Password<'a> {
    pub(super) async fn at(cx: &'a Context, place: &Place) -> Result<Self> {
        let record = cx.claim::<PasswordRecord>()?;
        Ok(Self { cx, parameter: Parameter::new(cx, None, place.path(record.holder())).await?, record })
    }

    pub(super) async fn exists(&self) -> Result<bool> {
        cool_down(self.cx, self.record.removed).await;
        Ok(self.parameter.latest().await?.is_some())
    }

    /// The version that holds the desired password, and the parameter's ARN.
    pub(super) async fn apply(&mut self, desired: &Desired<'_>) -> Result<(i64, String)> {
        // An unrelated edit does not reach SSM, so it can neither change the password nor fail for it.
        let version = match self.settled_version(desired) {
            Some(version) => version,
            None => self.converge(desired).await?,
        };
        let arn = match self.record.arn.clone() {
            Some(arn) => arn,
            None => self.parameter.version(version, false).await?.arn,
        };
        Ok((version, self.record.arn.insert(arn).clone()))
    }

    /// Deletes the parameter, if it is the one that this provider made.
    pub(super) async fn delete(&mut self) -> Result<()> {
        if let Some(mark) = self.record.maker.as_deref().map(mark)
            && self.history().await?.first().is_some_and(|oldest| oldest.description.starts_with(&mark))
        {
            self.cx.confirm().await?;
            self.parameter.delete().await?;
            (self.record.removed, self.record.arn) = (Some(millis(self.cx.now())), None);
        }
        self.record.holders.clear();
        Ok(())
    }

    /// Hides a version that a stalled request wrote after the next request had finished.
    pub(super) async fn repair(&mut self) -> Result<()> {
        let history = self.history().await?;
        let newest_known = self.record.current().map(|it| it.overwritten_by.unwrap_or(it.version)).max();
        let mark = self.record.mark(self.record.holder());
        // A value that was set by hand keeps the description of the version before it.
        if let [.., before, latest] = &history[..]
            && newest_known.is_some_and(|known| known < latest.number)
            && self.record.holders.values().all(|it| it.pending.is_none())
            && latest.description.starts_with(&mark)
            && latest.description != before.description
        {
            let value = reveal(&self.parameter, before.number).await?;
            self.put(&value, &mark, before.key.as_deref().unwrap_or_default(), true).await?;
        }
        Ok(())
    }

    pub(super) fn release(&mut self) {
        let holder = self.record.holder();
        self.record.holders.remove(holder);
    }

    fn settled_version(&self, desired: &Desired) -> Option<i64> {
        let own = self.record.holders.get(self.record.holder())?;
        let current = own.current.as_ref().filter(|current| desired.is(current))?;
        (own.pending.is_none() && own.to_copy.is_none()).then_some(current.version)
    }

    async fn converge(&mut self, desired: &Desired<'_>) -> Result<i64> {
        cool_down(self.cx, self.record.removed).await;
        let history = self.history().await?;
        let latest = self.finish_copy().await?.or(history.last().map(|version| version.number)).unwrap_or(0);
        if self.settled_version(desired).is_none() && latest > 0 {
            self.recognise(&history, desired)?;
        }
        if let Some(version) = self.settled_version(desired) {
            return Ok(version);
        }

        let (recipe, password, to_copy) = match self.existing_password(&desired.recipe, latest).await? {
            Some((name, existing)) => {
                let password = reveal(&self.parameter.sibling(&name), existing.version).await?;
                (existing.recipe, password, existing.overwritten_by.map(|version| (name, version)))
            }
            None => (desired.recipe.digest(), desired.recipe.generate()?, None),
        };
        let holder = self.record.holder();
        if latest == 0 {
            // Any other holder's versions were those of a parameter that has been deleted.
            self.record.holders.retain(|other, _| other == holder);
            self.record.maker = Some(holder.to_owned());
        }
        let stamp = format!("{}[{recipe}]", self.record.mark(holder));
        let own = self.own();
        own.pending =
            Some(Generation { recipe, key: desired.key.into(), version: latest, overwritten_by: None });
        own.to_copy = to_copy;
        self.record.save().await?;

        let version = self.put(&password, &stamp, desired.key, latest > 0).await?;
        self.own().settle(Some(version));
        self.finish_copy().await?;
        // CloudFormation resolves a reference to this version as soon as it has the answer, so SSM has to show it.
        self.record.arn = Some(self.parameter.version(version, false).await?.arn);
        Ok(version)
    }

    /// Reads the history, and learns from it what became of a write that was interrupted.
    async fn history(&mut self) -> Result<Vec<Version>> {
        let holder = self.record.holder();
        let history = self.parameter.history(|history| self.record.is_shown_by(holder, history)).await?;
        let landed = self.record.landed(holder, &history);
        if let Some(own) = self.record.holders.get_mut(holder) {
            own.settle(landed);
        }
        Ok(history)
    }

    /// Finds this instance's password in a parameter that exists. The marks in `history` outrank the record,
    /// which may have been lost or restored from an older version.
    fn recognise(&mut self, history: &[Version], desired: &Desired) -> Result<()> {
        let (holder, is_known) = (self.record.holder(), self.record.describes(history));
        if let Some(current) =
            self.record.holders.get(holder).and_then(|own| own.current.clone()).filter(|_| is_known)
        {
            // This rotation has been made already, by another holder or by a request that the record has forgotten.
            if let Some(rotated) = Generation::last_marked(&self.record.mark(holder), history)
                && rotated.version > current.version
                && desired.recipe.made(&rotated.recipe)
                && !desired.recipe.made(&current.recipe)
            {
                let before = rotated.version - 1;
                self.own().advance(rotated, before);
            }
            return Ok(());
        }
        let renamed =
            self.record.current().filter(|it| is_known && desired.is(it)).max_by_key(|it| it.version);
        let current =
            match (Generation::last_marked(&mark(holder), history).or(renamed.cloned()), history.last()) {
                (Some(own), _) => own,
                (None, Some(latest)) if desired.adopt && latest.kind == Kind::SecureString => {
                    let (recipe, key) = (desired.recipe.digest(), desired.key.into());
                    Generation { recipe, key, version: latest.number, overwritten_by: None }
                }
                _ if desired.adopt => {
                    let reason = format!(
                        "The parameter {} is not a SecureString. Choose another Name.",
                        self.parameter
                    );
                    return Err(Error::refusal(reason));
                }
                _ => return Err(unmarked(&self.parameter)),
            };
        if !is_known {
            *self.record = PasswordRecord::default();
        }
        self.own().current = Some(current);
        Ok(())
    }

    /// The parameter and the version with the password for `recipe`, unless it is time for a new password. Only
    /// the key may have changed, a rotation may be rolling back, or the password may be moving to another name.
    async fn existing_password(&self, recipe: &Recipe, latest: i64) -> Result<Option<(String, Generation)>> {
        let Generations { current, previous, .. } =
            self.record.holders.get(self.record.holder()).cloned().unwrap_or_default();
        let mut own = current.map(|current| current.under(latest)).into_iter().chain(previous);
        if let Some(own) = own.find(|it| recipe.made(&it.recipe)) {
            return Ok(Some((self.parameter.name.clone(), own)));
        }
        let Some(replaced) = self.cx.replaced::<Place>()? else { return Ok(None) };
        let old = self.parameter.sibling(&replaced.target.path(&replaced.token));
        if old.name == self.parameter.name {
            return Ok(None);
        }
        let mut record = self.cx.read::<PasswordRecord>(replaced.target.name(&replaced.token)).await?.record;
        let current = record.holders.remove(&replaced.token).and_then(|it| it.current);
        let Some(current) = current.filter(|it| recipe.made(&it.recipe)) else { return Ok(None) };
        let latest = old.latest().await?.map_or(0, |latest| latest.version);
        Ok(Some((old.name, current.under(latest))))
    }

    /// After a password has been written again, a value that somebody had put on top of it goes on top again. So
    /// neither the readers of `Version` nor those of the latest version see a change. Returns the copy's version.
    async fn finish_copy(&mut self) -> Result<Option<i64>> {
        let holder = self.record.holder();
        let Some(Generations { current: Some(current), to_copy: Some((name, version)), .. }) =
            self.record.holders.get(holder).cloned()
        else {
            return Ok(None);
        };
        let value = reveal(&self.parameter.sibling(&name), version).await?;
        let copy = self.put(&value, &self.record.mark(holder), &current.key, true).await?;
        let own = self.own();
        (own.current, own.to_copy) = (Some(current.under(copy)), None);
        Ok(Some(copy))
    }

    async fn put(&self, value: &str, stamp: &str, key: &str, overwrite: bool) -> Result<i64> {
        self.cx.confirm().await?;
        // The time tells each of our versions from the one before it.
        let description = &describe(&format!("{stamp} [{}]", millis(self.cx.now())), self.cx);
        self.parameter
            .put(Write { kind: Kind::SecureString, value, description, key: Some(key), overwrite })
            .await
    }

    fn own(&mut self) -> &mut Generations {
        let holder = self.record.holder().to_owned();
        self.record.holders.entry(holder).or_default()
    }
}

/// The password in `version`.
pub(super) async fn reveal(parameter: &Parameter, version: i64) -> Result<String> {
    let advice = "A password that is lost is replaced only if you give Salt a new value.";
    Ok(parameter.version(version, true).await.map_err(|error| error.advise(advice))?.value)
}

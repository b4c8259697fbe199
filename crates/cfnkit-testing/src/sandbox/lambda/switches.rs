//! How Lambda behaves, and how it goes wrong.

use std::time::Duration;

use super::Lambda;
use crate::Sandbox;

/// Lambda's behaviour. A method that names a function panics if it is missing.
impl Sandbox {
    /// How long an update stays `InProgress`. One second unless set.
    pub fn set_update_delay(&self, delay: Duration) {
        self.service::<Lambda>().behaviour.update_delay = delay;
    }

    /// How long a SnapStart version stays `Pending`. Five seconds unless set.
    pub fn set_snapshot_delay(&self, delay: Duration) {
        self.service::<Lambda>().behaviour.snapshot_delay = delay;
    }

    /// Makes `PublishVersion` do as documented: equal content publishes nothing, even after an update.
    ///
    /// Otherwise it does as observed on AWS, where any update call is enough for a new version.
    pub fn publish_compares_content(&self, on: bool) {
        self.service::<Lambda>().behaviour.publish_compares_content = on;
    }

    /// Whether calls are held to the provider's role, as they are at first.
    ///
    /// The role reaches only functions tagged `cfnkit:deployments=enabled`, so a missing
    /// function is denied too, and it cannot pass a `Role`. It may always call `GetFunctionConcurrency` and
    /// `ListEventSourceMappings`, and invoke the provider.
    pub fn enforce_role(&self, on: bool) {
        self.service::<Lambda>().guard.role_lifted = !on;
    }

    /// Makes the function's next update end `Failed`, with no effect.
    #[track_caller]
    pub fn fail_next_update(&self, name: &str, reason: &str) {
        self.with_function(name, |function| function.next_failure = Some(reason.into()));
    }

    /// Makes the function's next SnapStart version go from `Pending` to `Failed`.
    #[track_caller]
    pub fn fail_next_snapshot(&self, name: &str, reason: &str) {
        self.with_function(name, |function| function.versions.next_failure = Some(reason.into()));
    }

    /// Makes the whole function `Pending` for a while, as it is after its creation.
    #[track_caller]
    pub fn make_pending(&self, name: &str, time: Duration) {
        self.with_function(name, |function| function.become_pending(self.now() + time));
    }

    /// Whether reads give `Environment.Error` in place of the variables, as without `kms:Decrypt`.
    #[track_caller]
    pub fn hide_environment(&self, name: &str, on: bool) {
        self.with_function(name, |function| function.environment_hidden = on);
    }

    /// Makes `GetFunction` give `TagsError` in place of the tags for a while.
    #[track_caller]
    pub fn hide_tags(&self, name: &str, time: Duration) {
        self.with_function(name, |function| function.tags_hidden_until = self.now() + time);
    }

    /// Makes the function refuse new code that is not a [`signed_zip`](crate::signed_zip). What it has stays.
    #[track_caller]
    pub fn enforce_code_signing(&self, name: &str) {
        self.with_function(name, |function| function.code_signing_enforced = true);
    }

    /// Whether Lambda@Edge holds replicas of a version, which then cannot be deleted.
    #[track_caller]
    pub fn set_replicated(&self, name: &str, version: u64, on: bool) {
        self.with_function(name, |function| {
            function.versions.all.get_mut(&version).expect("the version exists").replicated = on;
        });
    }
}

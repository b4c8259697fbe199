//! A place that runs stacks and functions, and the provider's own stack in it.

use std::env;
use std::fs::{self, Permissions};
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::{Clients, Stack, built, repository};

const MODELS: &str = "aws-models.zip";

/// [`Clients`] that may also deploy stacks and invoke functions: those of ministack, or of an account.
pub struct Cloud {
    pub(crate) clients: Clients,
    /// What the test's names start with, where other things may exist beside them.
    pub(crate) prefix: Option<String>,
}

impl Cloud {
    /// What to call a stack, bucket, queue or topic, so that a [`Visit`](crate::Visit) deletes it.
    pub fn name(&self, name: &str) -> String {
        format!("{}{name}", self.prefix.as_deref().unwrap_or_default())
    }

    /// Deploys `template.yaml` with its defaults. ministack has no macros, so it gets none.
    pub fn install_provider(&self) -> Stack<'_> {
        let mut stack = self.stack("cfnkit", self.provider_template());
        if !self.is_aws() {
            stack.fixed_parameters = &["InstallMacro=false"];
        }
        stack.deploy(&[]);
        stack
    }

    /// `template.yaml` with the debug build, unless `CFNKIT_BUILT_TEMPLATE` names what `sam build` made.
    pub fn provider_template(&self) -> PathBuf {
        env::var_os("CFNKIT_BUILT_TEMPLATE").map(PathBuf::from).unwrap_or_else(|| {
            let (code_uri, binary) = ("crates/cfnkit-provider", built("cfnkit-provider"));
            // As `make lambda` does, this puts the API models beside the binary.
            let models = fs::read(binary.with_file_name(MODELS)).expect("the API models: run `make models`");
            self.write(&format!("provider/{code_uri}/{MODELS}"), models);
            self.with_code(&repository("template.yaml"), code_uri, &binary)
        })
    }

    /// An exact copy of `template`, with `binary` where its `code_uri` points, as if `sam build` had run.
    pub fn with_code(&self, template: &Path, code_uri: &str, binary: &Path) -> PathBuf {
        let bootstrap =
            self.write(&format!("provider/{code_uri}/bootstrap"), fs::read(binary).expect("a binary"));
        fs::set_permissions(bootstrap, Permissions::from_mode(0o755)).expect("an executable file");
        self.write("provider/template.yaml", fs::read(template).expect("a template"))
    }
}

impl Deref for Cloud {
    type Target = Clients;

    fn deref(&self) -> &Clients {
        &self.clients
    }
}

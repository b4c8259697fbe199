//! Installs the provider stack.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::{Ministack, Stack, built, repository};

impl Ministack {
    /// Deploys `template.yaml` with its defaults, but without the macro, a type that ministack lacks.
    ///
    /// The function's code is the debug build, unless `CFNKIT_BUILT_TEMPLATE` names what `sam build` made.
    pub fn install_provider(&self) -> Stack<'_> {
        let template = env::var_os("CFNKIT_BUILT_TEMPLATE").map(PathBuf::from).unwrap_or_else(|| {
            self.with_code(&repository("template.yaml"), "crates/cfnkit-provider", &built("cfnkit-provider"))
        });
        let mut stack = self.stack("cfnkit", template);
        if !self.is_aws() {
            stack.standing = &["InstallMacro=false"];
        }
        stack.deploy(&[]);
        stack
    }

    /// An exact copy of `template`, with `binary` where its `code_uri` points, as if `sam build` had run.
    pub fn with_code(&self, template: &Path, code_uri: &str, binary: &Path) -> PathBuf {
        let bootstrap =
            self.write(&format!("provider/{code_uri}/bootstrap"), fs::read(binary).expect("a binary"));
        fs::set_permissions(bootstrap, Permissions::from_mode(0o755)).expect("an executable file");
        self.write("provider/template.yaml", fs::read(template).expect("a template"))
    }
}

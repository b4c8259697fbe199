//! Installs the provider stack.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::{Ministack, Stack, repository};

impl Ministack {
    /// Deploys `template.yaml` with its defaults.
    ///
    /// The function's code is the debug build, unless `CFNKIT_BUILT_TEMPLATE` names what `sam build` made.
    pub fn install_provider(&self) -> Stack<'_> {
        let built = env::var_os("CFNKIT_BUILT_TEMPLATE").map(PathBuf::from);
        let stack = self.stack("cfnkit", built.unwrap_or_else(|| self.template_with_debug_build()));
        stack.deploy(&[]);
        stack
    }

    /// An exact copy of the template, with the debug build where its `CodeUri` points.
    fn template_with_debug_build(&self) -> PathBuf {
        // Tests run from target/debug/deps.
        let test = env::current_exe().expect("the test's own path");
        let binary = test.parent().expect("a folder").with_file_name("cfnkit-provider");
        let code = fs::read(&binary).unwrap_or_else(|error| {
            panic!("cannot read {}: {error}. Run `cargo build -p cfnkit-provider`.", binary.display())
        });
        let bootstrap = self.write("provider/crates/cfnkit-provider/bootstrap", code);
        fs::set_permissions(bootstrap, Permissions::from_mode(0o755)).expect("an executable file");
        self.write("provider/template.yaml", fs::read(repository("template.yaml")).expect("template.yaml"))
    }
}

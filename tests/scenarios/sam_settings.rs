//! The settings with which the Makefile and the tests start SAM.

use cfnkit_e2e::{Ministack, succeed};

/// SAM would ask a package registry for its newest version, so its own code is asked whether it would.
#[test]
fn sam_does_not_look_for_a_newer_version() {
    let aws = Ministack::start();
    let script = "from samcli.cli.global_config import GlobalConfig\n\
                  from samcli.lib.utils.version_checker import is_version_check_overdue\n\
                  print(is_version_check_overdue(GlobalConfig().last_version_check))";

    assert_eq!(succeed(aws.command("python").args(["-c", script])), "False\n");
}

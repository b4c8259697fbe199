//! `cfnkit completions`

use tokio::process::Command;

use crate::run;

#[tokio::test]
async fn bash_completes_a_command_and_its_option() {
    let script = run(&["completions", "bash"]).await.stdout;
    let tab = r#"tab() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _cfnkit cfnkit "${!#}" ""; echo "${COMPREPLY[@]}"; }"#;
    let session = format!("{tab}\ntab cfnkit inv\ntab cfnkit invoke --prov");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{script}\n{session}")).unwrap();

    let offered = Command::new("bash").arg(file.path()).output().await.unwrap();

    assert_eq!(String::from_utf8_lossy(&offered.stdout), "invoke\n--provider\n", "{offered:?}");
}

#[tokio::test]
async fn an_unknown_shell_is_refused_with_the_known_ones() {
    let output = run(&["completions", "csh"]).await;
    assert_eq!(output.code, 2);
    assert!(output.stderr.contains("bash, elvish, fish, powershell, zsh"), "{}", output.stderr);
}

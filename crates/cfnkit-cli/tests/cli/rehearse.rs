//! `cfnkit rehearse`

use serde_json::json;

use crate::{Output, cfnkit, finish, run};

async fn rehearse(script: &str, flags: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rehearsal.yaml");
    std::fs::write(&path, script).unwrap();
    run(&[&["rehearse", path.to_str().unwrap()], flags].concat()).await
}

#[tokio::test]
async fn a_sound_provider_gets_a_table_and_exit_code_0() {
    let output =
        run(&["rehearse", "functions/upper.rehearsal.yaml", "--only", "replacement,lifecycle"]).await;
    let table = "Custom::Upper
  lifecycle                passed
  replacement              skipped  the script has no Replacing
  logs                     passed
2 passed, 1 skipped. The provider was not seen to change anything, so only its replies were judged.
";
    assert_eq!((output.code, output.stdout.as_str()), (0, table), "{}", output.stderr);
}

#[tokio::test]
async fn a_finding_is_in_the_json_and_gives_exit_code_1() {
    let flags = ["--json", "--logs", "-e", "WORD=farewell", "--", "/bin/sh", "-c", "echo $WORD; exit 3"];
    let output = rehearse("{Type: Custom::Any, Valid: {}}", &flags).await;
    let report = &output.reports(1)[0];
    let finding = json!({
        "Harm": "Hang",
        "Consequence": "the stack hangs until ServiceTimeout",
        "Detail": "Create got no reply: the process ended with exit status: 3",
    });
    assert_eq!(report["Passed"], false);
    assert_eq!(report["Scenarios"][0]["Findings"], json!([finding]));
    assert_eq!(report["Scenarios"][1]["Findings"], json!([finding]));
    assert!(output.stderr.starts_with("lifecycle\n  farewell\n  farewell\n  farewell\nno-op-update\n"));
}

#[tokio::test]
async fn a_provider_or_an_endpoint_that_cannot_be_used_gives_exit_code_2() {
    for (flags, cause) in [
        (["--", "./no-such-provider"], "cannot run ./no-such-provider"),
        (["--endpoint-url", "https://127.0.0.1:0"], "write the URL as http://HOST:PORT"),
        (["--endpoint-url", "http://127.0.0.1:0"], "cannot use the endpoint http://127.0.0.1:0"),
    ] {
        let output = rehearse("{Type: Custom::Any, Valid: {}}", &flags).await;
        assert_eq!((output.code, output.stdout.as_str()), (2, ""));
        assert!(output.stderr.contains(cause), "{}", output.stderr);
    }
}

#[tokio::test]
async fn inside_a_providers_project_its_own_binary_is_built_and_rehearsed() {
    let project = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        let path = project.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    let rehearse = async || {
        let mut command = cfnkit(&["rehearse", "--only", "lifecycle"]);
        let toolchain =
            |name: &str| ["PATH", "HOME", "CARGO_HOME"].contains(&name) || name.starts_with("RUSTUP_");
        command.envs(std::env::vars().filter(|(name, _)| toolchain(name))).env("CARGO_NET_OFFLINE", "true");
        finish(command.current_dir(&project), b"").await
    };
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    write("rehearsal.yaml", "{Type: Custom::Upper, Valid: {Value: a}}");
    write("src/main.rs", "fn main() { std::process::exit(7) }");
    write("Cargo.toml", &package("mine"));
    assert_eq!(rehearse().await.code, 0, "a package that is no provider gets the ready one");

    // A stand-in for the framework, which would take minutes to compile.
    write("framework/Cargo.toml", &package("cfnkit"));
    write("framework/src/lib.rs", "");
    write("Cargo.toml", &(package("mine") + "[dependencies]\ncfnkit.path = 'framework'\n"));
    let output = rehearse().await;
    assert!(output.stdout.contains("ended with exit status: 7"), "{}{}", output.stdout, output.stderr);

    for (path, cause) in
        [("src/main.rs", "`cargo build` failed"), ("src/bin/tool.rs", "several binaries: mine, tool")]
    {
        write(path, "not Rust");
        let output = rehearse().await;
        assert!(output.code == 2 && output.stderr.contains(cause), "{}", output.stderr);
    }
}

#[tokio::test]
async fn a_bad_script_is_refused_with_its_cause() {
    let deep = format!("Valid: {}{}", "[".repeat(40), "]".repeat(40));
    let large = format!("# {}", "x".repeat(1 << 20));
    for (script, cause) in [
        ("", "the script must be a map with the keys Type, Valid"),
        ("- Type", "the script must be a map with the keys Type, Valid"),
        ("Type: Custom::A\nValid: {}\nChange: {}", "\"Change\" is not a known key"),
        ("Type: A\nValid: {}", "Type must name a custom resource type"),
        ("Type: Custom::A", "Valid is missing"),
        ("Type: Custom::A\nValid: [a]", "Valid must be a map"),
        ("Type: Custom::A\nValid: {A: b}\nChanged: {A: b}", "Changed is the same as Valid"),
        ("Type: Custom::A\nValid: {}\nValid: {}", "line 3: Valid: The map has a duplicate key"),
        ("Type: Custom::A\nValid:\n  A: !Ref B", "line 3: Ref is not resolved here"),
        ("Type: Custom::A\nValid:\n  A: ~", "line 3: CloudFormation allows no null"),
        ("Type: Custom::A\nValid:\n  A: b\n  A: c", "line 4: Valid.A: The map has a duplicate key"),
        (r#"{"Type": "Custom::A", "Valid": {"A": "b", "A": "c"}}"#, "duplicate key"),
        (r#"{"Type": "Custom::A", "Valid": {}, "\u001b[2J": {}}"#, "[2J\" is not a known key"),
        (r#"{"Type": "Custom::A", "Valid": {"\u009b2J": 1, "\u009b2J": 2}}"#, "duplicate key"),
        (r#"{"Type": "Custom::A", "Valid": {"A": {"Fn::\u001b[2J": 1}}}"#, "[2J is not resolved here"),
        ("Type: Custom::A\nValid: {}\nInvalid: []", "Invalid lists 0 sets of properties; give it 1 to 50"),
        ("Type: Custom::A\nValid: {}\nInvalid: [{A: b}, c]", "set 2 of Invalid must be a map"),
        ("Type: Custom::A\nValid: {}\nInvalid: [{}]", "set 1 of Invalid is the same as Valid"),
        (&deep, "nested more than 32 deep"),
        (&large, "larger than 1 MB"),
    ] {
        let output = rehearse(script, &[]).await;
        assert_eq!(output.code, 2, "{cause}");
        assert!(output.stderr.contains(cause), "{cause}: {}", output.stderr);
        assert!(!output.stderr.contains(|c: char| c.is_control() && c != '\n'), "{:?}", output.stderr);
    }
}

//! What reaches the terminal, or a pipe.

use std::fs;

use serde_json::{Value, json};

use crate::{CREATE, cfnkit, finish, sample};

/// It would set the window's title, turn the text red and, by a C1 control, clear the screen.
const CONTROLS: &str = "\x1b]0;title\x07\x1b[35m\u{9b}2J";

#[tokio::test]
async fn control_characters_in_names_keys_and_logs_are_spelt_out() {
    let folder = tempfile::tempdir().unwrap();
    let write =
        |name: &str, content: Value| fs::write(folder.path().join(name), content.to_string()).unwrap();
    let mut event = sample("functions/lower.json");
    event["ResourceProperties"][CONTROLS] = "x".into();
    write("event.json", event);
    write("script.json", json!({"Type": "Custom::Lower", CONTROLS: {}}));
    write(
        CONTROLS,
        json!({"Resources": {"A": {"Type": "Custom::Lower", "Properties": {"Value": {"Kit::No": 1}}}}}),
    );
    let (missing, option) = (format!("missing{CONTROLS}"), format!("--{CONTROLS}"));

    for words in [
        &["check", CONTROLS][..],
        &["check", CONTROLS, "--format", "json"],
        &["check", &missing],
        &["check", &option],
        &["expand", CONTROLS],
        &["expand", CONTROLS, "--format", CONTROLS],
        &["invoke", "--logs", "event.json"],
        &["invoke", "--json", "event.json"],
        &["rehearse", "script.json"],
        &[CONTROLS],
    ] {
        // With colour on, nothing is stripped, as on a terminal.
        let output = finish(cfnkit(words).current_dir(&folder).env("CLICOLOR_FORCE", "1"), b"").await;
        let shown = output.stdout + &output.stderr;
        assert!(shown.contains("title"), "{words:?}: {shown:?}");
        for sequence in ["\x1b]", "\x07", "\x1b[35m", "\u{9b}"] {
            assert!(!shown.contains(sequence), "{words:?}: {shown:?}");
        }
    }
    let json = finish(cfnkit(&["check", CONTROLS, "--format", "json"]).current_dir(&folder), b"").await;
    assert_eq!(json.reports(1)[0]["file"], CONTROLS);
}

#[tokio::test]
async fn the_commands_own_colours_are_kept() {
    let output = finish(cfnkit(&["check", "-"]).env("CLICOLOR_FORCE", "1"), b"A: [").await;
    assert!(output.stdout.contains("\x1b[31merror") && !output.stdout.contains(r"\u"), "{:?}", output.stdout);
}

#[tokio::test]
async fn a_closed_pipe_changes_neither_the_exit_code_nor_standard_error() {
    let template = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/templates/echo.yaml");
    let folder = tempfile::tempdir().unwrap();
    let answers = folder.path().join("parameters.json");
    for (words, code) in [
        (&["expand", template][..], 0),
        (&["check", template], 0),
        (&["schema"], 0),
        (&["completions", "bash"], 0),
        (&["invoke", CREATE], 0),
        (&["invoke", "--json", CREATE], 0),
        (&["params", template, "--offline", "-p", "Text=a", "Items=b,c", "-o", answers.to_str().unwrap()], 0),
        (&["check", "-"], 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = finish(cfnkit(words).stdout(writer), b"").await;
        assert_eq!((output.code, &*output.stderr), (code, ""), "{words:?}");
    }
}

#[tokio::test]
async fn json_masks_the_attributes_of_a_secret_reply_unless_they_are_asked_for() {
    let mut event = sample("password/create.json");
    event["ResourceProperties"]["ReturnValue"] = "true".into();
    let value = async |options: &[&str]| {
        let mut command = cfnkit(&["invoke", "--json", "-e", "CFNKIT_ALLOW_RETURN_VALUE=true", "-"]);
        let reports = finish(command.args(options), event.to_string().as_bytes()).await.reports(0);
        reports[0]["Reply"]["Data"]["Value"].as_str().unwrap().to_owned()
    };
    assert_eq!(value(&[]).await, "****");
    assert!(value(&["--reveal-secrets"]).await.contains(char::is_alphanumeric));
}

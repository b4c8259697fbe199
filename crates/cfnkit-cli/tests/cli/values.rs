//! Values from `-p` and from parameters files.

use serde_json::{Value, json};

use crate::Output;
use crate::account::Account;

/// `cfnkit params` writes the values that it was given, so its file shows how they were read.
async fn params(files: &[(&str, &[u8])], words: &str) -> (Output, Value) {
    let account = Account::new().await;
    account.write("t.yaml", "Parameters: {A: {Type: String, Default: a}, B: {Type: String, Default: b}}");
    files.iter().for_each(|(name, content)| std::fs::write(account.path(name), content).unwrap());
    let output = account.run(&format!("params --offline {words}")).await;
    let written = (output.code == 0).then(|| account.read("parameters.json").parse::<Value>().unwrap());
    (output, written.into())
}

async fn from_file(name: &str, content: impl AsRef<[u8]>) -> (Output, Value) {
    params(&[(name, content.as_ref())], &format!("t.yaml --parameters-file {name}")).await
}

#[tokio::test]
async fn each_tools_file_is_read_with_its_scalars_as_written() {
    for (name, text) in [
        (
            "git-sync.yaml",
            "template-file-path: t.yaml\nparameters:\n  A: 1.10\n  B: true\ntags: {Stage: dev}\n",
        ),
        ("pipeline.json", r#"{"Parameters": {"A": 1.10, "B": true,}, "Tags": {}}"#),
        ("sam.yaml", "A: 1.10\nB: ['true']\n"),
        ("plain.json", r#"{"A": 1.10, "B": true}"#),
        ("list.yaml", "- A=1.10\n- {ParameterKey: B, ParameterValue: true, UsePreviousValue: false}\n"),
        (
            "input.json",
            r#"{"StackName": "s", "Parameters": [{"ParameterKey": "A", "ParameterValue": 1.10}, "B=true"]}"#,
        ),
    ] {
        let (output, written) = from_file(name, text).await;
        assert_eq!(written, json!(["A=1.10", "B=true"]), "{name}: {}", output.stderr);
    }
    assert_eq!(from_file("p.yaml", "A: [007, yes]\nB:\n").await.1, json!(["A=007,yes", "B="]));
}

#[tokio::test]
async fn a_file_that_powershell_saved_as_utf_16_is_read() {
    let bytes: Vec<u8> = "\u{feff}[\"A=é\"]\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(from_file("p.json", bytes).await.1, json!(["A=é"]));
}

#[tokio::test]
async fn an_ambiguous_file_is_refused_without_its_values() {
    for (text, cause) in [
        (
            r#"{"Parameters": {"A": "hunter2", "A": "x"}}"#,
            "line 1, column 33: Parameters.A: The map has a duplicate key",
        ),
        (r#"[{"ParameterKey": "A", "ParameterValue": "hunter2", "ParameterValue": "x"}]"#, "duplicate key"),
        ("- A=hunter2\n- {ParameterKey: A, ParameterValue: x}", "A is in it twice"),
        ("[\"A=hunter2\" // old\n]", "JSON has no comments"),
        (r#"{"A": null}"#, "A needs a value"),
        (r#"["A = hunter2"]"#, "has a space"),
        ("A=hunter2: x", "has a space or another character"),
        ("- ParameterKey=A,ParameterValue=hunter2", "ParameterKey=… syntax"),
        ("A=hunter2\n", "write it as"),
        ("a: hunter2\n", "did you mean A?"),
    ] {
        let (output, _) = from_file("p.yaml", text).await;
        assert_eq!(output.code, 2, "{text}");
        assert!(output.stderr.contains(cause) && !output.stderr.contains("hunter2"), "{}", output.stderr);
    }
}

#[tokio::test]
async fn several_values_may_follow_one_option_on_either_side_of_the_template() {
    for words in ["t.yaml -p A=1 B=x=y", "-p A=1 B=x=y t.yaml", "--parameter=A=1 B=x=y t.yaml"] {
        assert_eq!(params(&[], words).await.1, json!(["A=1", "B=x=y"]), "{words}");
    }
    let files = [("env=prod.yaml", &b"Parameters: {A: {Type: String}}"[..])];
    assert_eq!(params(&files, "-p A=1 env=prod.yaml").await.1, json!(["A=1"]));
}

#[tokio::test]
async fn a_mistake_on_the_command_line_is_named_without_its_value() {
    for (words, fix) in [
        ("t.yaml A=hunter2", "-p NAME=VALUE"),
        ("t.yaml -p A hunter2", "-p NAME=VALUE"),
        ("t.yaml -p A=two hunter2", "in quotes"),
        ("t.yaml -p A=x A=hunter2", "-p gives A two values"),
        ("t.yaml -p ParameterKey=A,ParameterValue=hunter2", "without ParameterKey"),
    ] {
        let (output, _) = params(&[], words).await;
        assert_eq!(output.code, 2, "{words}");
        assert!(output.stderr.contains(fix) && !output.stderr.contains("hunter2"), "{}", output.stderr);
    }
}

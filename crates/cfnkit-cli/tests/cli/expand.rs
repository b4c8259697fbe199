//! `cfnkit expand`, and a macro's events in `cfnkit invoke`.

use serde_json::{Value, json};

use crate::{Output, cfnkit, finish, invoke, run, sample};

const TEMPLATE: &str = "\
Parameters:
  Stage: {Type: String, Default: Dev}
Outputs:
  Name: # What the queue is called.
    Value:
      Kit::Lower: !Ref Stage
  Note:
    Value: |
      two
      lines
";

async fn expand(source: impl AsRef<[u8]>, options: &[&str]) -> Output {
    finish(cfnkit(&["expand", "-"]).args(options), source.as_ref()).await
}

#[tokio::test]
async fn it_prints_the_format_that_it_read_and_names_the_parameters_that_it_computed_from() {
    let yaml = expand(TEMPLATE, &["-p", "Stage=A=B"]).await;
    assert!(yaml.stdout.contains("  Name:\n    Value: a=b\n"), "{}", yaml.stdout);
    assert!(yaml.stderr.contains("computed from Stage"), "{}", yaml.stderr);

    let json = expand(r#"{"Description": {"Kit::Upper": "a"}}"#, &[]).await;
    assert_eq!((json.code, &*json.stdout, &*json.stderr), (0, "{\n  \"Description\": \"A\"\n}\n", ""));
}

#[tokio::test]
async fn a_file_saved_on_windows_gives_the_same_result() {
    let clean = expand(TEMPLATE, &["--format", "json"]).await;
    let saved = expand(format!("\u{feff}{}", TEMPLATE.replace('\n', "\r\n")), &["--format", "json"]).await;
    assert_eq!((saved.code, saved.stdout), (0, clean.stdout));
}

#[tokio::test]
async fn an_error_shows_its_line_and_path_and_nothing_is_printed() {
    let output = expand(TEMPLATE.replace("Lower", "Lowr"), &[]).await;
    assert_eq!((output.code, &*output.stdout), (1, ""));
    for part in ["Did you mean Lower?", "standard input:6:7", "Kit::Lowr: !Ref Stage", "Outputs.Name.Value"] {
        assert!(output.stderr.contains(part), "{}", output.stderr);
    }
}

#[tokio::test]
async fn a_misspelt_parameter_is_refused() {
    let output = expand(TEMPLATE, &["-p", "Stag=Prod"]).await;
    assert_eq!((output.code, &*output.stdout), (2, ""));
    assert!(output.stderr.contains("did you mean Stage?"), "{}", output.stderr);
}

#[tokio::test]
async fn invoke_shows_a_macros_fragment_and_fails_with_its_error() {
    let shown = run(&["invoke", "macro/snippet.json"]).await;
    assert!(shown.stdout.contains("Fragment  QueueName: jobs-prod"), "{}", shown.stdout);

    let mut event = sample("macro/snippet.json");
    event["fragment"] = json!({"Name": {"Kit::In": ["a"]}});
    let reports = invoke(&[event]).await.reports(1);
    assert!(reports[0]["Errors"][0].as_str().unwrap().starts_with("Name.Kit::In: In takes two arguments"));
}

#[tokio::test]
async fn parameters_only_leaves_the_language_and_says_what_nothing_checks() {
    let source = TEMPLATE.replace("String, Default: Dev", "AWS::EC2::VPC::Id, AllowEmpty: true");
    let output = expand(&source, &["--parameters-only"]).await;
    assert!(
        output.stdout.contains("Kit::Lower:") && output.stdout.contains("Type: String"),
        "{}",
        output.stdout
    );
    assert!(output.stderr.contains("nothing checks that it exists"), "{}", output.stderr);

    let output = expand(source.replace("AllowEmpty: true", "Min: 1"), &["--parameters-only"]).await;
    assert_eq!((output.code, &*output.stdout), (1, ""));
    assert!(output.stderr.contains("standard input:2:36"), "{}", output.stderr);
}

#[tokio::test]
async fn a_refused_value_is_neither_computed_nor_quoted() {
    let source = TEMPLATE.replace("Default: Dev", "NoEcho: true, AllowedValues: [Dev]");
    let output = expand(source, &["-p", "Stage=hunter2"]).await;
    assert_eq!((output.code, &*output.stdout), (1, ""));
    assert!(
        output.stderr.contains("Stage must be") && !output.stderr.contains("hunter2"),
        "{}",
        output.stderr
    );
}

#[tokio::test]
async fn a_file_of_values_in_no_known_form_is_refused_with_all_three() {
    for text in ["", "\u{feff}\r\n", "Stage=Prod"] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let output = expand(TEMPLATE, &["--parameters-file", file.path().to_str().unwrap()]).await;
        assert_eq!((output.code, &*output.stdout), (2, ""));
        for form in [r#"["Name=value""#, r#"[{"ParameterKey""#, r#"{"Parameters": {"#] {
            assert!(output.stderr.contains(form), "{}", output.stderr);
        }
    }
}

#[tokio::test]
async fn every_type_in_the_catalog_gets_a_service_token() {
    let catalog = cfnkit_types::catalog();
    let names: Vec<_> = catalog.types.iter().map(|it| it.name.as_str()).collect();
    let resources: Value = names.iter().map(|name| (name.replace("::", ""), json!({"Type": name}))).collect();

    let output = expand(json!({"Resources": resources}).to_string(), &[]).await;

    let tokens = output.stdout.matches("cfnkit-service-token").count();
    assert_eq!(tokens, names.len());
}

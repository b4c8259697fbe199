use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::account::Account;
use crate::terminal::Terminal;

const BASICS: &str = "-p Name=shop -p Size=t3.micro -p Zones=us-east-1a,us-east-1b -p Licence=MIT";
const DOWN: &str = "\x1b[B";
const CTRL_C: &str = "\x03";

fn written(account: &Account) -> Value {
    account.read("parameters.json").parse().unwrap()
}

fn files(account: &Account) -> usize {
    account.folder.path().read_dir().unwrap().count()
}

#[tokio::test]
async fn the_form_checks_each_answer_and_skips_what_does_not_apply() {
    let account = Account::new().await;
    let mut terminal = Terminal::run(&account, "params launch.yaml");

    terminal.answer("Name:", "sh\r").await;
    terminal.wait_for("Name must be at least 3 characters long.").await;
    terminal.answer("Name: sh", "op\r").await;
    terminal.answer("Server size (Size):", "m7g.l\r").await;
    terminal.answer("Zones:", " \r").await;
    terminal.wait_for("Zones must have 2 to 3 items, and has 1.").await;
    terminal.answer("Zones:", &format!("{DOWN}{DOWN} \r")).await;
    terminal.answer("Licence:", "one = 1\r\r\"two\"\r.\r").await;
    terminal.answer("WithDatabase", "n\r").await;
    terminal.answer("Change the advanced settings?", "\r").await;
    let (code, shown) = terminal.end().await;

    assert_eq!(code, Some(0), "{shown}");
    assert!(shown.contains("No problems found in us-east-1."), "{shown}");
    assert!(!shown.contains("Password") && !shown.contains("Servers"), "{shown}");
    let licence = "Licence=one = 1\n\n\"two\"";
    assert_eq!(
        written(&account),
        json!(["Name=shop", "Size=m7g.large", "Zones=us-east-1a,us-east-1c", licence, "WithDatabase=no"])
    );
    assert_eq!(account.path("parameters.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_secret_is_masked_and_advanced_answers_reach_the_preflight() {
    let account = Account::new().await;
    let mut terminal = Terminal::run(&account, &format!("params launch.yaml {BASICS}"));

    terminal.answer("WithDatabase", "y\r").await;
    terminal.answer("Password:", "hunter2-hunter2\r").await;
    terminal.answer("The same again:", "hunter2-hunter2\r").await;
    terminal.answer("Change the advanced settings?", "y\r").await;
    terminal.answer("Servers: 1", "\x7f3\r").await;
    terminal.answer("WithSearch", "\r").await;
    let (code, shown) = terminal.end().await;

    assert_eq!(code, Some(1), "{shown}");
    assert!(shown.contains("vCPUs: the stack needs 6") && !shown.contains("hunter"), "{shown}");
    let last = ["WithDatabase=yes", "Password=hunter2-hunter2", "Servers=3", "WithSearch=no"];
    assert_eq!(written(&account).as_array().unwrap()[4..], last);
}

#[tokio::test]
async fn ctrl_c_leaves_no_file() {
    let account = Account::new().await;
    let mut terminal = Terminal::run(&account, "params launch.yaml");

    terminal.answer("Name:", "shop\r").await;
    terminal.answer("Server size", CTRL_C).await;

    assert_eq!((terminal.end().await.0, files(&account)), (Some(130), 1));
}

#[tokio::test]
async fn earlier_answers_are_offered_and_outlive_ctrl_c() {
    let account = Account::new().await;
    let earlier = json!([
        "Name=shop",
        "Size=m5.large",
        "Zones=us-east-1c,us-east-1a",
        "Licence=a\nb",
        "WithDatabase=yes",
        "Password=hunter2-hunter2",
        "Servers=2",
        "ForAnotherTemplate=1"
    ]);
    account.write("parameters.json", &earlier.to_string());

    let mut terminal = Terminal::run(&account, "params launch.yaml");
    terminal.answer("Name: shop", "ping\r").await;
    terminal.answer("Server size", CTRL_C).await;
    terminal.end().await;
    assert_eq!(account.read("parameters.json"), earlier.to_string());

    let mut terminal = Terminal::run(&account, "params launch.yaml");
    for title in ["Name", "Server size", "Zones", "Licence: keep", "WithDatabase", "Password: keep", "Change"]
    {
        terminal.answer(title, "\r").await;
    }
    let (code, shown) = terminal.end().await;
    assert_eq!((code, written(&account)), (Some(0), earlier));
    assert!(!shown.contains("hunter"), "{shown}");
}

#[tokio::test]
async fn a_decider_is_asked_first_and_a_skipped_section_still_gets_what_it_must_have() {
    let account = Account::new().await;
    account.write("key.pem", "hunter2\nhunter3\n");
    account.write(
        "t.yaml",
        "
Metadata: {AWS::CloudFormation::Interface: {ParameterGroups: [
  {Parameters: [Domain, Mode]}, {Section: Advanced, Parameters: [Key]}]}}
Parameters:
  Domain: {Type: String, Condition: IsPublic}
  Mode: {Type: String, AllowedValues: [private, public]}
  Key: {Type: String, Widget: TextArea, NoEcho: true}
Conditions: {IsPublic: !Equals [!Ref Mode, public]}",
    );
    let mut terminal = Terminal::run(&account, "params t.yaml --offline");

    terminal.answer("Mode:", &format!("{DOWN}\r")).await;
    terminal.answer("Domain:", "example.com\r").await;
    terminal.answer("Change the advanced settings?", "n\r").await;
    terminal.answer("Path of a file that holds Key:", "key.pem\r").await;
    let (code, shown) = terminal.end().await;

    assert_eq!((code, shown.contains("hunter")), (Some(0), false), "{shown}");
    assert_eq!(written(&account), json!(["Domain=example.com", "Mode=public", "Key=hunter2\nhunter3\n"]));
}

#[tokio::test]
async fn with_no_provider_a_size_is_typed_and_the_skipped_checks_are_named() {
    let account = Account::new().await;
    let values = BASICS.replace("Size=t3.micro", "WithDatabase=no");
    let mut terminal = Terminal::run(&account, &format!("params launch.yaml {values} --function-name other"));

    terminal.answer("Server size (Size): t3.micro", "\r").await;
    terminal.answer("Change the advanced settings?", "\r").await;
    let (code, shown) = terminal.end().await;

    assert_eq!(code, Some(0), "{shown}");
    assert!(
        shown.contains("Resource types, instance types, zones and quotas: no provider is deployed"),
        "{shown}"
    );
    assert_eq!(written(&account)[1], "Size=t3.micro");
}

#[tokio::test]
async fn with_no_terminal_every_missing_or_refused_value_is_named() {
    let account = Account::new().await;

    let output = account.run("params launch.yaml -p Name=a -p WithDatabase=yes").await;

    assert_eq!((output.code, files(&account)), (1, 1));
    let named = output.stderr.lines().filter_map(|line| line.strip_prefix("error: ")?.split(' ').next());
    assert_eq!(named.collect::<Vec<_>>(), ["Name", "Zones", "Licence", "Password"]);
    assert_eq!(account.run(&format!("params launch.yaml {BASICS}")).await.code, 0);
    assert_eq!(written(&account)[0], "Name=shop");
}

#[tokio::test]
async fn a_file_keeps_its_form_and_its_values_when_it_is_written_again() {
    let account = Account::new().await;
    for (tool, name) in [("create-stack", "parameters.json"), ("sam", "parameters.yaml")] {
        let values = BASICS.replace("MIT", r#"'#1\"'"#);
        assert_eq!(account.run(&format!("params launch.yaml {values} --for {tool}")).await.code, 0);
        let first = account.read(name);

        let again = account.run(&format!("params launch.yaml -p Name=till -o {name}")).await;
        let for_another = account.run(&format!("params launch.yaml --for deploy -o {name}")).await;

        assert!(again.stdout.contains(tool), "{}{}", again.stdout, again.stderr);
        assert_eq!((for_another.code, account.read(name)), (2, first.replace("shop", "till")));
    }
    let output = account.run("params launch.yaml --for sam -o p.json").await;
    assert!(output.stderr.contains("ends in .yaml"), "{}", output.stderr);
}

#[tokio::test]
async fn a_file_that_holds_anything_else_is_not_replaced() {
    let account = Account::new().await;
    account.write("other.json", r#"{"Parameters": {"Name": "shop"}, "Tags": {"Team": "pay"}}"#);
    account.write("noted.yaml", "Name: shop # agreed with sales\n");
    for name in ["launch.yaml", "other.json", "noted.yaml"] {
        let before = account.read(name);
        let output = account.run(&format!("params launch.yaml {BASICS} -o {name}")).await;
        assert_eq!((output.code, account.read(name)), (2, before));
        assert!(output.stderr.contains("choose another --output"), "{}", output.stderr);
    }
}

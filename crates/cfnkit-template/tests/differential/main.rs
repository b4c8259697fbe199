//! Compares the reader with cfn-lint's parser. Both accept a file and agree on it, or both refuse it, apart from
//! the differences that docs/input.md lists.

mod generate;

use std::io::Write;
use std::process::{Command, Stdio};

use cfnkit_template::{read, to_json};
use fastrand::Rng;
use generate::Generator;
use serde_json::Value;

const PYTHON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.tools/venv/bin/python");

/// The template, or the parser's message.
type Outcome = Result<Value, String>;

fn ours(source: &str) -> Outcome {
    let template = read(source).map_err(|error| error.message)?;
    Ok(serde_json::from_str(&to_json(&template)).unwrap())
}

fn cfn_lints(sources: &[String]) -> Vec<Outcome> {
    let mut command = Command::new(PYTHON);
    command.args(["-X", "utf8", "-c", include_str!("cfn_lint.py")]).env_clear();
    let mut python = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("run `make tools`");
    python.stdin.take().unwrap().write_all(&serde_json::to_vec(sources).unwrap()).unwrap();
    let outcomes: Vec<_> = serde_json::from_slice(&python.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(outcomes.len(), sources.len());
    outcomes
}

fn is_deliberate(source: &str, ours: &Outcome) -> bool {
    // For JSON, where cfn-lint's parser is really a YAML parser, serde_json has the last word.
    let as_json = serde_json::from_str::<Value>(source)
        .or_else(|_| serde_json::from_str(&source.replace("\t\"", "\\t\"")));
    match ours {
        Ok(template) => as_json.is_ok_and(|json| json == *template),
        Err(message) if message.contains("not valid JSON") => as_json.is_err(),
        Err(message) if message.contains("duplicate key") => source.contains("<<:") || source.contains(" !"),
        Err(message) if message.contains("curly quotes") => source.contains('“'),
        Err(message) if message.contains("question mark") => source.contains('?') || source.contains(" :"),
        Err(message) if message.contains("A tag is") || message.contains("scanning a tag") => source
            .split([' ', ',', '\r', '\n'])
            .any(|word| word.ends_with('!') || word.matches('!').count() > 1),
        Err(message) if message.contains("simple key expected") => {
            source.lines().any(|line| line.trim_start().starts_with(['|', '>']))
        }
        Err(_) => false,
    }
}

/// Fails on a difference that is not deliberate, and if the files are too one-sided to show one.
fn compare(count: usize, mut generate: impl FnMut(&mut Generator) -> String) {
    let mut generator = Generator(Rng::with_seed(1));
    let sources: Vec<_> = (0..count).map(|_| generate(&mut generator)).collect();
    let (mut accepted, mut refused, mut differences) = (0, 0, Vec::new());
    for (source, theirs) in sources.iter().zip(cfn_lints(&sources)) {
        match (ours(source), theirs) {
            (Ok(ours), Ok(theirs)) if ours == theirs => accepted += 1,
            (Err(_), Err(_)) => refused += 1,
            (ours, _) if is_deliberate(source, &ours) => {}
            (ours, theirs) => {
                let [ours, theirs] =
                    [ours, theirs].map(|it| it.map_or_else(|error| error, |it| it.to_string()));
                differences.push(format!("{source:?}\n  cfnkit: {ours}\n  cfn-lint: {theirs}"));
            }
        }
    }
    differences.sort_by_key(String::len);
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
    assert!(accepted > count / 3 && refused > count / 10, "{accepted} accepted, {refused} refused");
}

#[test]
fn generated_yaml_is_read_as_cfn_lint_reads_it() {
    compare(10_000, Generator::yaml);
}

#[test]
fn generated_json_is_read_as_cfn_lint_reads_it() {
    compare(3_000, Generator::json);
}

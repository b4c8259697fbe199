//! The command lines in `sh` and `console` blocks.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use tempfile::{TempDir, tempdir};

use super::{Page, entries, pages, repository};
use crate::{cfnkit, finish, run};

const SPELLINGS: [&str; 3] = ["cfnkit ", "target/debug/cfnkit ", "cargo run -p cfnkit-cli -- "];
/// A line with one of these needs AWS, a terminal, a fixed port, or something that the reader builds.
const ONLY_PARSED: [&str; 9] = [
    "preflight",
    "params",
    "consumers",
    "sandbox",
    "--aws",
    "--endpoint-url",
    "--provider",
    "--",
    "packaged.yaml",
];

/// Where the reader stands: in an example's folder, or else in a checkout with a template of their own.
fn desk(page: &Page) -> TempDir {
    let desk = tempdir().unwrap();
    let is_example = page.path.starts_with(repository("examples"));
    let folder = if is_example { page.folder().into() } else { repository("examples/thumbnailer") };
    let checkout = [("events", "events"), ("examples", "examples"), ("cfnkit", "")];
    for (name, path) in entries(&folder).chain(checkout.map(|(name, path)| (name.into(), repository(path)))) {
        symlink(path, desk.path().join(name)).unwrap();
    }
    let template = fs::read_to_string(repository("examples/thumbnailer/template.yaml")).unwrap();
    fs::write(desk.path().join("misspelt.yaml"), template.replace("Suffix: !Ref", "Sufix: !Ref")).unwrap();
    desk
}

/// What a shell would pass to the command, if `line` runs it.
fn arguments(line: &str, desk: &Path) -> Option<Vec<String>> {
    let rest = SPELLINGS.iter().find_map(|spelling| line.trim_start_matches("$ ").strip_prefix(spelling))?;
    let script = format!("printf '%s\\n' {}", rest.split(" > ").next()?);
    let words = std::process::Command::new("bash").args(["-c", &script]).current_dir(desk).output().unwrap();
    assert!(words.status.success(), "{line}");
    Some(String::from_utf8(words.stdout).unwrap().lines().map(str::to_owned).collect())
}

/// Output without its times and counts of calls, which vary.
fn steady(output: &str) -> Vec<&str> {
    output
        .lines()
        .map(|line| if line.contains(" ms, ") { line.split('(').next().unwrap() } else { line })
        .collect()
}

/// Parses the command and, if it can, runs it. A `console` block has `shown` what it prints.
async fn try_out(mut words: Vec<&str>, shown: Option<&str>, page: &Page, desk: &Path) {
    let place = format!("{}: cfnkit {}", page.path.display(), words.join(" "));
    let own: Vec<&str> = words.iter().copied().take_while(|&word| word != "--").chain(["--help"]).collect();
    let parsed = run(&own).await;
    assert_eq!(parsed.code, 0, "{place}\n{}", parsed.stderr);

    // A crate's page is about the project that `cfnkit new` makes.
    let project = if page.path.starts_with(repository("crates")) { "crates/cfnkit-cli/skeleton" } else { "" };
    let paths = words.iter().filter_map(|word| word.rsplit('=').next());
    for path in paths.filter(|path| path.starts_with("events/") || path.starts_with("examples/")) {
        assert!(repository(project).join(path).exists(), "{place}\n{path} does not exist");
    }
    if words.iter().any(|word| ONLY_PARSED.contains(word)) {
        return assert_eq!(shown, None, "{place}\nit is not run, so use an sh block");
    }
    if words[0] == "rehearse" {
        // tests/rehearsal plays the other scenarios.
        words.extend(["--only", "lifecycle"]);
    }
    let output = finish(cfnkit(&words).current_dir(desk), b"").await;
    match shown {
        Some(shown) => assert_eq!(steady(&output.stdout), steady(shown), "{place}\n{}", output.stderr),
        None => assert_eq!(output.code, 0, "{place}\n{}{}", output.stdout, output.stderr),
    }
}

#[tokio::test]
async fn every_cfnkit_command_parses_and_those_that_need_nothing_run() {
    let mut tried = 0;
    for page in pages() {
        let desk = desk(&page);
        let scripts = page.blocks(&["sh"]).collect::<String>().replace("\\\n", "");
        let sessions = page.blocks(&["console"]).map(|block| block.split_once('\n').unwrap());
        let lines = scripts.lines().map(|line| (line, None));
        for (line, shown) in lines.chain(sessions.map(|(line, shown)| (line, Some(shown)))) {
            if let Some(words) = arguments(line, desk.path()) {
                try_out(words.iter().map(String::as_str).collect(), shown, &page, desk.path()).await;
                tried += 1;
            }
        }
    }
    assert_ne!(tried, 0);
}

#[test]
fn every_make_target_exists() {
    let rules =
        ["Makefile", "bench/bench.mk"].map(|path| fs::read_to_string(repository(path)).unwrap()).concat();
    for page in pages() {
        for line in page.blocks(&["sh"]).flat_map(str::lines).chain(page.code_spans()) {
            let mut words = line.split_whitespace().skip_while(|word| word.contains('='));
            if let (Some("make"), Some(target)) = (words.next(), words.next()) {
                assert!(rules.contains(&format!("\n{target}:")), "{}: {line}", page.path.display());
            }
        }
    }
}

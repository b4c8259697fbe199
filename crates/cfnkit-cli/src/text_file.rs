//! Reads text of bounded size, and the JSON in it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Error, Result, anyhow, ensure};
use cfnkit_template::{Diagnostic, read_json, to_json};
use serde_json::Value;

const MAX_MEGABYTES: u64 = 16;

/// The file's text, without a byte-order mark. It is UTF-8, unless that mark says UTF-16.
pub fn read(path: &Path) -> Result<String> {
    read_up_to(File::open(path)?, MAX_MEGABYTES, "")
}

/// The name and the text of the file at `path`, or of standard input for `-`.
pub fn read_input(path: &Path, megabytes: u64, advice: &str) -> (String, Result<String>) {
    if path == Path::new("-") {
        return ("standard input".into(), read_up_to(io::stdin(), megabytes, advice));
    }
    let text = File::open(path).map_err(Into::into).and_then(|file| read_up_to(file, megabytes, advice));
    (path.display().to_string(), text)
}

/// `advice` ends the error for a source that is too large.
fn read_up_to(source: impl Read, megabytes: u64, advice: &str) -> Result<String> {
    let limit = megabytes << 20;
    let mut bytes = Vec::new();
    source.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is larger than {megabytes} MB{advice}");
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed && !text.contains('\0'), "it is not UTF-8 text; save it as UTF-8");
    Ok(text.into_owned())
}

/// The template reader names the cause of a mistake, and refuses the duplicate keys that serde_json would drop.
pub fn json(text: &str) -> Result<Value> {
    let root = read_json(text).map_err(|error| with_position(text, &error))?;
    Ok(serde_json::from_str(&to_json(&root))?)
}

/// `error` with its line and column in `text`. The line is not quoted, as it may hold a secret.
pub fn with_position(text: &str, error: &Diagnostic) -> Error {
    let before = &text[..text.floor_char_boundary(error.span.range().start)];
    let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
    anyhow!("line {}, column {column}: {error}", before.matches('\n').count() + 1)
}

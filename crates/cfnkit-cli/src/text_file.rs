//! Reads a text file of bounded size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

const MAX_MEGABYTES: u64 = 16;

/// The text, without a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    let limit = MAX_MEGABYTES << 20;
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is larger than {MAX_MEGABYTES} MB");
    let text = str::from_utf8(&bytes).ok().context("it is not UTF-8 text; save it as UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

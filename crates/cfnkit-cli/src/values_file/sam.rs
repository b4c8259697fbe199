//! The quoting of values in a parameters file for `sam deploy`.
//!
//! SAM removes quotes from around a value, and a backslash from before a space or a quote. For a value from a
//! file it does so twice: once for the file, and once for the command line that names the file.

use std::path::Path;

const ESCAPED: [char; 3] = [' ', '"', '\''];

/// SAM chooses a parser by the file's extension, and has none for `.json`.
pub fn reads(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
}

/// What the file must hold for SAM to deploy `value`.
pub fn quote(value: &str) -> String {
    quote_once(&quote_once(value))
}

/// What SAM deploys if the file holds `written`.
pub fn unquote(written: &str) -> String {
    unquote_once(&unquote_once(written))
}

fn quote_once(value: &str) -> String {
    let escaped =
        ESCAPED.iter().fold(value.to_owned(), |text, c| text.replace(&format!(r"\{c}"), &format!(r"\\{c}")));
    if is_quoted(&escaped) { format!("\"{escaped}\"") } else { escaped }
}

fn unquote_once(written: &str) -> String {
    let inside =
        if is_quoted(written) { written.get(1..written.len() - 1).unwrap_or_default() } else { written };
    ESCAPED.iter().fold(inside.to_owned(), |text, c| text.replace(&format!(r"\{c}"), &c.to_string()))
}

fn is_quoted(text: &str) -> bool {
    ['"', '\''].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote))
}

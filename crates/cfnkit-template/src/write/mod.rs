//! A tree to JSON or YAML, with every function in its long form.

mod json;
mod yaml;

pub(crate) use json::to_compact_json;
pub use json::to_json;
pub use yaml::to_yaml;

fn new_line(out: &mut String, indent: usize) {
    const SPACES: &str = "                                ";
    out.push('\n');
    (0..indent)
        .step_by(SPACES.len())
        .for_each(|done| out.push_str(&SPACES[..SPACES.len().min(indent - done)]));
}

/// Whether JSON and YAML both take the character as it is.
fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Text in double quotes, with only the escapes that JSON and YAML share.
fn quote(out: &mut String, text: &str) {
    out.push('"');
    let mut done = 0;
    for (at, special) in text.match_indices(|c| c == '"' || c == '\\' || !is_printable(c)) {
        out.push_str(&text[done..at]);
        done = at + special.len();
        match special {
            "\n" => out.push_str("\\n"),
            "\t" => out.push_str("\\t"),
            "\"" | "\\" => out.extend(["\\", special]),
            _ => out.extend(special.encode_utf16().map(|unit| format!("\\u{unit:04x}"))),
        }
    }
    out.push_str(&text[done..]);
    out.push('"');
}

//! Makes a valid name from any text.
//!
//! The result names real resources, so a change to it for some input replaces them.

use cfnkit_schema::{Problem, Problems};
use schemars::JsonSchema;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The limit of both a DNS label and a bucket name.
const DNS_MAX_LENGTH: usize = 63;

// From https://docs.aws.amazon.com/AmazonS3/latest/userguide/bucketnamingrules.html
const BUCKET_MIN_LENGTH: usize = 3;
const RESERVED_PREFIXES: &[&str] = &["xn--", "sthree-", "amzn-s3-demo-"];
const RESERVED_SUFFIXES: &[&str] = &["-s3alias", "--ol-s3", ".mrap", "--x-s3", "--table-s3", "-an"];

/// Makes a valid name from any text, and leaves a name that is already valid as it is. Different texts
/// can give the same name.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Sanitize {
    /// The text to make a name from. Accents are dropped: `é` becomes `e`.
    value: String,
    /// The kind of name.
    ///
    /// `DnsLabel`: lower case; other characters than letters and digits become a hyphen, but never at an
    /// end; at most 63 characters.
    ///
    /// `S3Bucket`: such labels joined by dots, 3 to 63 characters in all, for S3's global namespace. An IP
    /// address gets hyphens for its dots. A prefix or suffix that S3 reserves, such as `xn--` or `-an`,
    /// loses its punctuation.
    ///
    /// `Alphanumeric`: only ASCII letters and digits are kept, in their own case.
    #[serde(rename = "For")]
    kind: Kind,
    /// The most characters that the name may have, where that is less than its kind allows. A longer name
    /// loses its end.
    #[schemars(range(min = 1))]
    max_length: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
enum Kind {
    S3Bucket,
    DnsLabel,
    Alphanumeric,
}

pub(super) fn sanitize(Sanitize { value, kind, max_length }: Sanitize) -> Result<String, Problems> {
    let limit = max_length.map_or(usize::MAX, |limit| limit as usize);
    let text: String = value.nfkd().filter(|&c| !is_combining_mark(c)).collect();
    let (name, min_length) = match kind {
        Kind::Alphanumeric => (text.chars().filter(char::is_ascii_alphanumeric).take(limit).collect(), 1),
        Kind::DnsLabel => (shortened(label(&text), limit), 1),
        Kind::S3Bucket => (bucket(&text, limit), BUCKET_MIN_LENGTH),
    };

    if name.len() >= min_length {
        return Ok(name);
    }
    let problem = if limit < min_length {
        Problem::new("MaxLength", format!("must be at least {min_length} for this kind of name"))
    } else {
        let message = format!(
            "leaves too few characters for a name, which needs {min_length}: add letters (a-z) or digits at its start"
        );
        Problem::new("Value", message)
    };
    Err(problem.into())
}

/// Lower-case words joined by hyphens. Hyphens that stand alone between two words are kept as they are.
fn label(text: &str) -> String {
    let (mut label, mut gap) = (String::new(), String::new());
    for c in text.chars() {
        if !c.is_ascii_alphanumeric() {
            gap.push(c);
            continue;
        }
        if !label.is_empty() {
            label.push_str(if gap.chars().all(|c| c == '-') { &gap } else { "-" });
        }
        gap.clear();
        label.push(c.to_ascii_lowercase());
    }
    label
}

fn shortened(mut name: String, limit: usize) -> String {
    name.truncate(limit.min(DNS_MAX_LENGTH));
    name.trim_end_matches(['-', '.']).to_owned()
}

fn bucket(text: &str, limit: usize) -> String {
    let labels: Vec<_> = text.split('.').map(label).filter(|label| !label.is_empty()).collect();
    // Shortening comes first, because it can uncover a reserved suffix or an address.
    let mut name = shortened(labels.join("."), limit);
    while let Some(repaired) = without_reserved_affix(&name) {
        name = repaired;
    }
    let is_address = name.split('.').count() == 4 && name.chars().all(|c| c == '.' || c.is_ascii_digit());
    if is_address { name.replace('.', "-") } else { name }
}

fn without_reserved_affix(name: &str) -> Option<String> {
    let bare = |affix: &str| affix.replace(['-', '.'], "");
    let prefixed = |prefix: &&str| Some(bare(prefix) + name.strip_prefix(prefix)?);
    let suffixed = |suffix: &&str| Some(name.strip_suffix(suffix)?.to_owned() + &bare(suffix));
    RESERVED_PREFIXES.iter().find_map(prefixed).or_else(|| RESERVED_SUFFIXES.iter().find_map(suffixed))
}

//! Which keys an object may get.

/// S3's limit.
pub const MAX_KEY_BYTES: usize = 1024;

/// Refuses a key that a browser, a CDN or a file system would take for another one. The error is the rest of a sentence.
pub fn check_key(key: &str) -> Result<(), &'static str> {
    let has_drive = matches!(key.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
    if key.starts_with('/') || has_drive {
        Err("is an absolute path; start with the name of a file or a folder")
    } else if key.contains('\\') {
        Err("has a backslash; separate folders with /")
    } else if key.contains(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}')) {
        Err("has a control character; remove it")
    } else if key.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
        Err("has an empty part, or . or .. as a part; name each folder")
    } else {
        Ok(())
    }
}

//! What `Exclude` and `Headers` say about a key.

use std::collections::BTreeMap;

use cfnkit_schema::Problems;
use globset::{Glob, GlobSet, GlobSetBuilder};

use super::{Contents, Headers};
use crate::non_empty;

/// The header with which the provider marks an object as its own.
pub const MARK: &str = "x-amz-meta-cfnkit";
const MAX_PATTERN_CHARS: usize = 256;
/// S3 allows 2 KB of metadata, and the mark takes some of it.
const MAX_METADATA_BYTES: usize = 1900;

pub struct Patterns {
    excluded: GlobSet,
    with_headers: GlobSet,
    /// For each pattern in `with_headers`, its headers by their names in lower case.
    headers: Vec<BTreeMap<String, String>>,
}

impl Patterns {
    pub fn new(contents: &Contents) -> Result<Self, Problems> {
        let mut problems = Problems::default();
        let excluded =
            (contents.exclude.iter().enumerate()).map(|(index, it)| (format!("Exclude[{index}]"), it));
        let excluded = compile(excluded, &mut problems);
        let rules =
            || contents.headers.iter().enumerate().map(|(index, it)| (format!("Headers[{index}]"), it));
        let with_headers =
            compile(rules().map(|(path, it)| (format!("{path}.Pattern"), &it.pattern)), &mut problems);
        let headers = rules().map(|(path, rule)| headers(rule, &path, &mut problems)).collect();
        problems.into_result().map(|()| Self { excluded, with_headers, headers })
    }

    pub fn excludes(&self, key: &str) -> bool {
        self.excluded.is_match(key)
    }

    /// The headers of the object with this key under `Prefix`, by their names in lower case.
    pub fn headers<'a>(&'a self, key: &str) -> BTreeMap<&'a str, &'a str> {
        let by_extension = mime_guess::from_path(key).first_raw().unwrap_or("application/octet-stream");
        let given = self.with_headers.matches(key).into_iter().flat_map(|rule| &self.headers[rule]);
        [("content-type", by_extension)]
            .into_iter()
            .chain(given.map(|(name, value)| (&**name, &**value)))
            .collect()
    }
}

fn compile<'a>(patterns: impl Iterator<Item = (String, &'a String)>, problems: &mut Problems) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for (path, pattern) in patterns {
        if pattern.chars().count() > MAX_PATTERN_CHARS {
            problems.add(path, format!("must have at most {MAX_PATTERN_CHARS} characters"));
        } else if pattern.starts_with('/') || pattern.starts_with("./") || pattern.ends_with('/') {
            problems.add(
                path,
                "can match no key. Start with the name of a file or a folder, and end a folder with /*",
            );
        } else {
            match Glob::new(pattern) {
                Ok(glob) => _ = set.add(glob),
                Err(error) => problems.add(path, format!("is not a glob pattern: {}", error.kind())),
            }
        }
    }
    set.build().unwrap_or_else(|error| {
        problems.add("", format!("The patterns cannot be used: {}", error.kind()));
        GlobSet::empty()
    })
}

fn headers(rule: &Headers, path: &str, problems: &mut Problems) -> BTreeMap<String, String> {
    let standard = [
        ("CacheControl", "cache-control", &rule.cache_control),
        ("ContentType", "content-type", &rule.content_type),
        ("ContentEncoding", "content-encoding", &rule.content_encoding),
        ("ContentDisposition", "content-disposition", &rule.content_disposition),
    ];
    let standard = standard
        .into_iter()
        .filter_map(|(key, name, value)| Some((key.to_owned(), name.to_owned(), non_empty(value)?)));
    let metadata = (rule.metadata.iter()).map(|(name, value)| {
        (format!("Metadata.{name}"), format!("x-amz-meta-{}", name.to_ascii_lowercase()), &**value)
    });
    let mut headers = BTreeMap::new();
    for (key, name, value) in standard.chain(metadata) {
        let (path, value) = (format!("{path}.{key}"), value.trim());
        if name == MARK
            || name.ends_with('-')
            || !name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
        {
            problems.add(path, "must be named with letters, digits and hyphens, and not cfnkit");
        } else if !value.bytes().all(|it| matches!(it, b' '..=b'~')) {
            problems.add(path, "is sent in a header, so it must be printable ASCII on one line");
        } else if headers.insert(name, value.to_owned()).is_some() {
            problems.add(path, "differs from another name only by case; remove one");
        }
    }
    if rule.metadata.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MAX_METADATA_BYTES
    {
        problems.add(format!("{path}.Metadata"), format!("must have at most {MAX_METADATA_BYTES} bytes"));
    }
    headers
}

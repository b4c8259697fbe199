use std::sync::LazyLock;

use proptest::prelude::*;
use regex_lite::Regex;
use serde_json::{Value, json};

use crate::{call, function, refusal, seeded};

fn name(kind: &str, value: &str) -> Value {
    call("Sanitize", json!({"Value": value, "For": kind}))
}

#[test]
fn each_kind_keeps_what_it_can() {
    let text = " Café_Menu - V2.Example! ";
    assert_eq!(name("S3Bucket", text), "cafe-menu-v2.example");
    assert_eq!(name("DnsLabel", text), "cafe-menu-v2-example");
    assert_eq!(name("Alphanumeric", text), "CafeMenuV2Example");
}

#[test]
fn a_valid_name_is_left_alone() {
    assert_eq!(name("S3Bucket", "www.my--site.com"), "www.my--site.com");
    assert_eq!(name("DnsLabel", "xn--caf-dma"), "xn--caf-dma");
}

#[test]
fn what_s3_reserves_is_repaired() {
    for (text, expected) in [
        ("192.168.5.4", "192-168-5-4"),
        ("a..b-.-c", "a.b.c"),
        ("xn----logs", "xnlogs"),
        ("sthree-logs-s3alias", "sthreelogss3alias"),
        ("logs.mrap", "logsmrap"),
    ] {
        assert_eq!(name("S3Bucket", text), expected);
    }
}

#[test]
fn shortening_leaves_a_valid_end() {
    let cut =
        |limit| call("Sanitize", json!({"Value": "web-analytics", "For": "S3Bucket", "MaxLength": limit}));
    assert_eq!([4, 6, 7].map(cut), ["web", "weban", "web-ana"]);
    assert_eq!(name("DnsLabel", &"a".repeat(100)), "a".repeat(63));
    assert_eq!(name("Alphanumeric", &"a".repeat(100)), "a".repeat(100));
}

#[test]
fn too_little_to_make_a_name_is_refused() {
    for (kind, value) in [("S3Bucket", "a!"), ("DnsLabel", "日本"), ("Alphanumeric", "")] {
        assert!(
            refusal("Sanitize", json!({"Value": value, "For": kind})).starts_with("Value leaves too few")
        );
    }
    let reason = refusal("Sanitize", json!({"Value": "logs", "For": "S3Bucket", "MaxLength": "2"}));
    assert!(reason.starts_with("MaxLength must be at least 3"), "{reason}");
}

static BUCKET: LazyLock<Regex> = LazyLock::new(|| Regex::new("^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$").unwrap());
static NO_BUCKET: LazyLock<Regex> = LazyLock::new(|| {
    let ends = r"^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|\.mrap|--x-s3|--table-s3|-an)$";
    Regex::new(&format!(r"{ends}|\.\.|\.-|-\.|^\d+\.\d+\.\d+\.\d+$")).unwrap()
});
static LABEL: LazyLock<Regex> = LazyLock::new(|| Regex::new("^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$").unwrap());

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_name_is_valid_and_sanitizes_to_itself(
        text in r"(xn--|sthree-|amzn-s3-demo-|-s3alias|--(ol|x|table)-s3|\.mrap|-an|1\.2\.3\.4|[-._ aZ9É]|\PC){0,12}",
        kind in prop::sample::select(&["S3Bucket", "DnsLabel"]),
        limit in 3..80usize,
    ) {
        match function("Sanitize").call(&json!({"Value": text, "For": kind, "MaxLength": limit}), "") {
            Ok(result) => {
                let result = result.as_str().unwrap();
                let valid = match kind {
                    "S3Bucket" => BUCKET.is_match(result) && !NO_BUCKET.is_match(result),
                    _ => LABEL.is_match(result),
                };
                prop_assert!(valid && result.len() <= limit, "{}", result);
                prop_assert_eq!(name(kind, result), result);
            }
            Err(problems) => prop_assert!(problems.to_string().starts_with("Value leaves too few")),
        }
    }
}

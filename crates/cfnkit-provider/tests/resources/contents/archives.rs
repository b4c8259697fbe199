//! Archives as tools really make them, and archives that are unsafe.

use super::zip::{File, stored};
use super::*;
use crate::with;

#[tokio::test(start_paused = true)]
async fn an_unsafe_or_damaged_archive_is_refused_before_anything_is_written() {
    let (_, sandbox, mut stack) = setup();
    let (file, text) = (|name| stored(name, "x"), "some text, ".repeat(20));
    for (bad, phrase) in [
        (file("../up"), r#""../up", which has an empty part, or . or .."#),
        (file("a/../../up"), "or . or .."),
        (file("/etc/passwd"), "is an absolute path"),
        (File { system: 0, ..file("C:\\up") }, "is an absolute path"),
        (File { system: 0, ..file("..\\up") }, "or . or .."),
        (file("a\\b"), "has a backslash"),
        (file("a\nb"), "has a control character"),
        (file("./good"), r#"the file "good" twice"#),
        (File { mode: 0o120_777, ..file("link") }, "is a symbolic link"),
        (File { name: b"caf\xe9".into(), ..file("") }, "has a name that is not UTF-8"),
        (File { flags: 1, ..file("locked") }, "is encrypted"),
        (File { method: 12, ..file("bzip2") }, "another method than Deflate"),
        (File { offset: Some(0), ..file("twin") }, "its files overlap"),
        (File { size: 200 << 20, ..deflated("bomb", &text) }, "expands over 200 times"),
        (File { size: 10, ..deflated("larger", &text) }, "does not match its directory"),
        (File { size: 999, ..deflated("smaller", &text) }, "does not match its directory"),
        (File { crc: 1, ..deflated("flipped", &text) }, "does not match its directory"),
        (
            File { packed: deflated("", &text).packed[..9].into(), ..deflated("cut", &text) },
            "does not match its directory",
        ),
        (stored(&"x".repeat(1025), "x"), "has over 1024 bytes"),
    ] {
        let properties = from_bytes(&sandbox, "bad.zip", zip([stored("good", "x"), bad]));
        says(stack.add("It", CONTENTS, properties).failed().await, &[phrase]);
    }
    says(
        stack.add("It", CONTENTS, from_bytes(&sandbox, "bad.zip", zip([stored("dist/", "")]))).failed().await,
        &["has no files"],
    );
    for bytes in [b"<html>".to_vec(), Vec::new(), zip([file("a")])[..60].to_vec()] {
        says(
            stack.add("It", CONTENTS, from_bytes(&sandbox, "bad.zip", bytes)).failed().await,
            &["is not a valid zip", "Extract: false"],
        );
    }
    assert_eq!(take_changes(&sandbox), NO_CHANGES);
}

#[tokio::test(start_paused = true)]
async fn an_archive_from_windows_finder_or_tar_gives_the_same_objects_as_a_clean_one() {
    let (_, sandbox, mut stack) = setup();
    let windows = |name, text| File { system: 0, ..deflated(name, text) };
    let link = File { mode: 0o120_777, ..stored("node_modules/.bin/x", "../x") };
    for (index, files) in [
        vec![windows("js\\", ""), windows("js\\é.js", "1"), windows("empty", "")],
        vec![stored("js/é.js", "1"), stored("empty", ""), stored("__MACOSX/js/._é.js", "x")],
        vec![
            stored("./", ""),
            stored("./js/", ""),
            deflated("./js/é.js", "1"),
            deflated("./empty", ""),
            link,
        ],
    ]
    .into_iter()
    .enumerate()
    {
        let properties = with(
            from_bytes(&sandbox, &format!("{index}.zip"), zip(files)),
            "Exclude",
            json!(["node_modules/*"]),
        );
        stack.add("It", CONTENTS, properties).deployed().await;
        assert_eq!(site(&sandbox), json!({"js/é.js": "1", "empty": ""}));
        stack.remove("It").deployed().await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_archive_with_random_damage_is_refused_or_gives_whole_files() {
    let (_, sandbox, mut stack) = setup();
    let (mut rng, text) = (fastrand::Rng::with_seed(1), "some text, ".repeat(20));
    let (archive, mut refused) = (zip([deflated("a", &text), stored("b", &text)]), 0);
    for _ in 0..150 {
        let mut damaged = archive.clone();
        damaged[archive.len() - 1 - rng.usize(..archive.len()).min(rng.usize(..archive.len()))] ^=
            1 << rng.u8(..8);
        let history = stack.add("It", CONTENTS, from_bytes(&sandbox, "a.zip", damaged)).attempted().await;
        assert!(!history.to_string().contains("panicked"), "{history}");
        assert!(sandbox.objects(SITE).values().all(|object| object.body == text));
        refused += usize::from(!history.is_applied());
        stack.delete().await;
    }
    assert!(refused > 40, "{refused}");
}

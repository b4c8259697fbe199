//! Follows `docs/migrating.md` on ministack, which `make tools` installs.

use std::fs;
use std::path::Path;

use cfnkit_e2e::{Ministack, repository};

#[test]
fn a_stack_that_cfnresponse_made_is_rolled_back_updated_and_deleted_after_the_code_is_replaced() {
    let (aws, example) = (Ministack::start(), repository("examples/from-python"));
    let copy = |from: &Path, to| aws.write(to, fs::read(from).unwrap());
    copy(&repository("examples/rehearsal/with_cfnresponse.py"), "before/python/with_cfnresponse.py");
    let python = aws.stack("notes", copy(&example.join("tests/before.yaml"), "before/template.yaml"));
    python.deploy(&[]);

    let (token, bucket) = (python.output("ServiceToken"), python.output("Bucket"));
    let app = aws.stack("app", example.join("tests/app.yaml"));
    let [token_is, bucket_is, last_bucket_is] =
        [("ServiceToken", &token), ("Bucket", &bucket), ("LastBucket", &bucket)]
            .map(|(name, it)| format!("{name}={it}"));
    let texts = || {
        ["edited", "untouched", "last"]
            .map(|key| aws.download(&bucket, key).map(String::from_utf8).transpose().unwrap())
    };
    let holding = |edited: &str| [edited, "kept", "kept"].map(|text| Some(text.to_owned()));
    app.deploy(&[&token_is, &bucket_is, &last_bucket_is]);
    let id = app.output("Id");
    assert_eq!(id, format!("s3://{bucket}/edited"));

    let binary = Path::new(env!("CARGO_BIN_EXE_from-python-provider"));
    let rust = aws.stack("notes", aws.with_code(&example.join("template.yaml"), ".", binary));
    rust.deploy(&[]);
    assert_eq!(rust.output("ServiceToken"), token);

    let reason =
        app.fail_to_deploy(&[&token_is, &bucket_is, "Text=second", "LastBucket=no-such-bucket"], "Last");
    assert!(reason.contains("s3:GetObject on s3://no-such-bucket/last"), "{reason}");
    assert_eq!((app.status(), texts()), ("UPDATE_ROLLBACK_COMPLETE".into(), holding("first")));

    app.deploy(&[&token_is, &bucket_is, "Text=third", &last_bucket_is]);
    assert_eq!((app.output("Id"), app.output("Uri"), texts()), (id.clone(), id, holding("third")));

    app.delete();
    assert_eq!(texts(), [None, None, None]);
}

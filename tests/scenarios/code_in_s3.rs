//! Deployments of zips in S3, and what the provider's role lets them do.

use std::fs;
use std::io::{Cursor, Write};

use cfnkit_e2e::{Ministack, Stack, repository};
use serde_json::Value;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const TEMPLATE: &str = "tests/templates/code-in-s3.yaml";
/// The default role may read it.
const CDK: &str = "cdk-hnb659fds-assets-000000000000-us-east-1";
/// Enough that the function's own code is staged in the state bucket.
const LARGE: usize = 9 << 20;

#[test]
fn a_new_key_publishes_a_new_version_and_retain_keeps_the_old_one() {
    let aws = Ministack::start();
    aws.install_provider();
    upload_builds(&aws, CDK, 0);
    let (stack, bucket) = (app(&aws, "app"), format!("Bucket={CDK}"));

    stack.deploy(&[&bucket, "Key=one.zip"]);
    let (function, one) = (aws.function(stack.output("Function")), stack.output("Version"));
    stack.deploy(&[&bucket, "Key=two.zip"]);
    let two = stack.output("Version");

    assert_eq!(
        stack.output("Ref"),
        function.call("get-function-configuration", &["--qualifier", &two])["FunctionArn"]
    );
    assert_eq!([&one, &two, "$LATEST"].map(|version| function.invoke(version)), ["one", "two", "own"]);

    let reason = stack.fail_to_deploy(&[&bucket, "Key=three.zip"], "Release");
    assert!(reason.contains(&format!("no object s3://{CDK}/three.zip")), "{reason}");
    assert_eq!(stack.status(), "UPDATE_ROLLBACK_COMPLETE");
    assert_eq!(function.versions(), [one, two]);
    stack.delete();
}

#[test]
fn the_default_role_deploys_a_large_function_from_cdks_bucket() {
    let aws = Ministack::start();
    let provider = aws.install_provider();
    upload_builds(&aws, CDK, LARGE);
    let stack = app(&aws, "app");

    stack.deploy(&[&format!("Bucket={CDK}"), "Key=one.zip"]);

    let (function, version) = (aws.function(stack.output("Function")), stack.output("Version"));
    assert_eq!([&version, "$LATEST"].map(|version| function.invoke(version)), ["one", "own"]);
    let state = provider.output("StateBucket");
    let staged =
        ["s3api", "list-object-versions", "--bucket", &state, "--prefix", "staging/", "--query", "Versions"];
    assert_eq!(aws.cli(&staged), Value::Null);
    assert_eq!(function.versions(), [version]);
    stack.delete();
}

#[test]
fn a_refusal_names_the_tag_or_parameter_that_lifts_it() {
    let aws = Ministack::start();
    let provider = aws.install_provider();
    upload_builds(&aws, "builds", 0);
    let parameters = ["Bucket=builds", "Key=one.zip"];

    let reason = app(&aws, "unnamed-bucket").fail_to_deploy(&parameters, "Release");
    assert!(reason.contains("s3:GetObject") && reason.contains("CodeBuckets"), "{reason}");

    provider.deploy(&["CodeBuckets=other,builds"]);
    app(&aws, "app").deploy(&parameters);

    let template = fs::read_to_string(repository(TEMPLATE)).unwrap().replace(": enabled", ": disabled");
    let stack = aws.stack("untagged", aws.write("untagged.yaml", template));
    let reason = stack.fail_to_deploy(&parameters, "Release");
    assert!(
        reason.contains("lambda:GetFunction") && reason.contains("cfnkit:deployments=enabled"),
        "{reason}"
    );
    assert_eq!(stack.status(), "ROLLBACK_COMPLETE");
}

fn app<'a>(aws: &'a Ministack, name: &str) -> Stack<'a> {
    aws.stack(name, repository(TEMPLATE))
}

/// Makes `own.zip`, `one.zip` and `two.zip`, each of which returns its name.
fn upload_builds(aws: &Ministack, bucket: &str, own_padding: usize) {
    aws.cli(&["s3api", "create-bucket", "--bucket", bucket]);
    for (name, padding) in [("own", own_padding), ("one", 0), ("two", 0)] {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file("app.py", SimpleFileOptions::default()).unwrap();
        writeln!(zip, "def handler(event, context): return {name:?}").unwrap();
        zip.start_file("padding", SimpleFileOptions::default()).unwrap();
        zip.write_all(&vec![0; padding]).unwrap();
        aws.upload(bucket, &format!("{name}.zip"), zip.finish().unwrap().get_ref());
    }
}

//! Which buckets a stack's deletion empties.

use cfnkit_e2e::{Ministack, repository};

#[test]
fn only_a_bucket_that_goes_with_its_stack_is_emptied() {
    let aws = Ministack::start();
    aws.install_provider();
    let foreign = "Resources: {Scratch: {Type: AWS::S3::Bucket, Properties: {BucketName: foreign}}}";
    aws.stack("other", aws.write("other.yaml", foreign)).deploy(&[]);
    let template = std::fs::read_to_string(repository("tests/templates/emptying.yaml")).unwrap();
    let stack = aws.stack("app", aws.write("app.yaml", &template));
    stack.deploy(&[]);
    let kept = ["retained", "retained-later", "foreign"];
    kept.iter().for_each(|bucket| aws.upload(bucket, "key", b"kept"));
    ["a b+c", "a b+c", "deleted"].iter().for_each(|key| aws.upload("scratch", key, b"scratch"));
    aws.cli_line("s3api delete-object --bucket scratch --key deleted");
    aws.cli_line("s3api create-multipart-upload --bucket scratch --key unfinished");

    aws.write(
        "app.yaml",
        template.replace("EmptyScratch:", "Renamed:").replace("Policy: Delete", "Policy: Retain"),
    );
    stack.deploy(&[]);
    assert!(aws.download("scratch", "a b+c").is_some());
    stack.delete();

    for bucket in kept {
        assert_eq!(aws.download(bucket, "key").as_deref(), Some(&b"kept"[..]), "{bucket}");
    }
    // ministack also deletes a bucket that is not empty. The provider logs this line after a listing that found nothing.
    let log = aws.function("cfnkit-provider").log();
    let emptied: Vec<_> = log.lines().filter(|line| line.contains("the bucket is empty")).collect();
    assert!(
        matches!(emptied[..], [line] if line.contains("scratch") && line.contains("\"deleted\":5")),
        "{log}"
    );
}

//! What keeps `make test-aws` from harming an account. ministack plays the account.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cfnkit_e2e::{Account, Ministack};
use serde_json::json;

const ID: &str = "000000000000";
const REGION: &str = "us-east-1";
const KEPT_BUCKET: &str = "
Resources:
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    Properties:
      VersioningConfiguration: {Status: Enabled}
Outputs:
  Bucket:
    Value: !Ref Bucket
";

#[test]
fn another_account_or_one_that_uses_cfnkit_is_refused_untouched() {
    let aws = Ministack::start();
    let refusal = |id, region| Account::open(id, region, Some(aws.endpoint())).err().expect("a refusal");
    assert!(refusal("", REGION).contains("12 digits"));
    assert!(refusal(ID, "").contains("Give a region"));
    assert!(refusal("111122223333", REGION).contains("not 111122223333"));
    let with_path = Account::open(ID, REGION, Some(&format!("{}/path", aws.endpoint())));
    assert!(with_path.err().expect("a refusal").contains("http://127.0.0.1:PORT"));

    aws.cli(&["ssm", "put-parameter", "--name", "/cfnkit/service-token", "--type", "String", "--value", "a"]);
    let template = aws.write("left.yaml", "Resources: {Queue: {Type: 'AWS::SQS::Queue'}}");
    aws.stack("cfnkit-test-left", template).attempt("create-stack").unwrap();

    let found = refusal(ID, REGION);
    assert!(found.contains("has cfnkit-test-left, /cfnkit/service-token."), "{found}");
    assert_eq!(aws.cli(&["s3api", "list-buckets", "--query", "Buckets"]), json!([]));
}

#[test]
fn a_failing_test_takes_away_what_it_made_and_nothing_else() {
    let aws = Ministack::start();
    let theirs = aws.stack("theirs", aws.write("theirs.yaml", KEPT_BUCKET));
    theirs.attempt("create-stack").unwrap();

    let failure = catch_unwind(AssertUnwindSafe(|| {
        let account = Account::open(ID, REGION, Some(aws.endpoint())).unwrap();
        let stack = account.stack("app", account.write("app.yaml", KEPT_BUCKET));
        stack.attempt("create-stack").unwrap();
        account.upload(&stack.output("Bucket"), "key", b"content");
        panic!("on purpose");
    }));

    assert_eq!(failure.unwrap_err().downcast_ref(), Some(&"on purpose"));
    let live = "Stacks[?StackStatus!='DELETE_COMPLETE'].StackName";
    assert_eq!(aws.cli(&["cloudformation", "describe-stacks", "--query", live]), json!(["theirs"]));
    assert_eq!(
        aws.cli(&["s3api", "list-buckets", "--query", "Buckets[].Name"]),
        json!([theirs.output("Bucket")])
    );
}

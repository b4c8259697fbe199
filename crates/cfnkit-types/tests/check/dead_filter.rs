//! Prefixes and suffixes that deploy and never fire.

use crate::{NONE, found, only};

fn notification(filter: &str) -> String {
    let rest = "TOKEN, BucketName: intake, QueueArn: SQS_q, Events: ['s3:ObjectCreated:*']";
    format!("It: {{Type: Custom::BucketNotification, Properties: {{{rest}, {filter}}}}}")
}

#[test]
fn a_filter_that_is_not_written_as_the_key_is_gets_the_cause() {
    for (filter, cause) in [
        ("Prefix: day%3D1/", "already URL-encoded"),
        ("Suffix: '%20final.pdf'", "already URL-encoded"),
        ("Prefix: !Sub 'day%3d${Given}/'", "already URL-encoded"),
        ("Prefix: !If [Prod, in/, day%3D1/]", "already URL-encoded"),
        ("Prefix: 's3://intake/in/'", "a URL or an ARN"),
        ("Prefix: !Sub 'S3://${Given}/in/'", "a URL or an ARN"),
        ("Prefix: 'arn:aws:s3:::intake/in/'", "a URL or an ARN"),
        ("Prefix: /in/", "no leading slash"),
        ("Prefix: ./in/", "no leading slash"),
        ("Prefix: '${Given}/in/'", "Fn::Sub"),
        ("Suffix: '.jpg,.png'", "a list"),
        ("Suffix: 'jpg, png'", "a list"),
        ("Suffix: .jpg .png", "a list"),
        ("Suffix: .jpg|.png", "a list"),
        ("Prefix: 'images/, videos/'", "a list"),
        ("Suffix: .jpg$", "regular expression"),
        (r"Suffix: \.jpg", "regular expression"),
        ("Prefix: ^in/", "regular expression"),
        ("Suffix: '.jpg '", "stray space"),
        (r#"Prefix: "in/\n""#, "line break"),
    ] {
        let (message, marked) = only(&[&notification(filter)]);
        assert!(message.contains(cause) && filter.starts_with(&marked), "{filter}: {message}");
    }
    assert_eq!(found(&[&notification("Prefix: /in/")]), ["dead-filter It.Properties.Prefix"]);
}

#[test]
fn an_unusual_key_is_no_finding() {
    for filter in [
        "Prefix: day=1/",
        "Prefix: 100% cotton/",
        "Prefix: c++/",
        "Prefix: 'Smith, Jo/'",
        "Prefix: 'Annual '",
        "Prefix: .well-known/",
        "Prefix: !Sub '${Given}/in/'",
        "Prefix: !Sub '50%${Given}ad/'",
        "Prefix: !Ref Given",
        "Suffix: /manifest.json",
        "Suffix: .tar.gz",
        "Suffix: _$folder$",
    ] {
        assert_eq!(found(&[&notification(filter)]), NONE, "{filter}");
    }
}

use cfnkit_testing::Operation;

use crate::{assert_answer, get, put, sandbox, send};

#[tokio::test]
async fn writes_honour_their_conditions() {
    let sandbox = sandbox();
    assert_answer(get(&sandbox, "/b/k").await, 404, "NoSuchKey");
    assert_answer(put(&sandbox, "/b/k", &[("if-match", "\"x\"")], "0").await, 404, "NoSuchKey");

    let first = put(&sandbox, "/b/k", &[("if-none-match", "*")], "1").await;
    let etag = first.headers()["etag"].to_str().unwrap();
    assert_answer(put(&sandbox, "/b/k", &[("if-none-match", "*")], "2").await, 412, "PreconditionFailed");
    assert_answer(send(&sandbox, "GET", "/b/k", &[("if-none-match", etag)], "").await.unwrap(), 304, "");
    assert_answer(put(&sandbox, "/b/k", &[("if-match", etag)], "3").await, 200, "");
    assert_answer(put(&sandbox, "/b/k", &[("if-match", etag)], "4").await, 412, "PreconditionFailed");

    let read = get(&sandbox, "/b/k").await;
    assert_eq!(read.body(), "3");
    assert_eq!(read.headers()["etag"], sandbox.object("b", "k").unwrap().etag);
}

#[tokio::test]
async fn keys_and_tags_are_decoded() {
    let sandbox = sandbox();
    put(&sandbox, "/b/a%3Ab/c%20d?x-id=PutObject", &[("x-amz-tagging", "kind=old%20one")], "").await;
    assert_eq!(sandbox.objects("b")["a:b/c d"].tags["kind"], "old one");
    let call = &sandbox.calls()[0];
    assert_eq!((call.operation, &*call.resource, &*call.key), (Operation::PutObject, "b", "a:b/c d"));
}

#[tokio::test]
async fn any_other_call_is_refused_and_logged() {
    let sandbox = sandbox();
    let lambda = "AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/lambda/aws4_request";
    let requests: [(_, _, &[_]); 5] = [
        ("DELETE", "/b", &[]),
        ("GET", "/b?policy", &[]),
        ("PUT", "/b/k?tagging", &[]),
        ("PUT", "/b/k", &[("x-amz-decoded-content-length", "1")]),
        ("GET", "/2015-03-31/functions", &[("authorization", lambda)]),
    ];
    for (method, url, headers) in requests {
        assert_answer(
            send(&sandbox, method, url, headers, "").await.unwrap(),
            501,
            "does not serve this call",
        );
    }
    let logged: Vec<_> = sandbox.calls().iter().map(|call| call.operation).collect();
    assert_eq!(logged, [Operation::Unsupported; 5]);
}

#[tokio::test]
async fn only_deleting_a_version_removes_it_from_a_versioned_bucket() {
    let sandbox = sandbox();
    let url = "/cfnkit-state/k";
    let delete =
        async |url: &str| assert_answer(send(&sandbox, "DELETE", url, &[], "").await.unwrap(), 204, "");
    let stored = |bucket| sandbox.object_versions(bucket).into_iter().map(|version| version.object.body);
    let mut versions = Vec::new();
    for body in ["1", "2"] {
        let response = put(&sandbox, url, &[], body).await;
        versions
            .push(format!("{url}?versionId={}", response.headers()["x-amz-version-id"].to_str().unwrap()));
    }
    assert_eq!(get(&sandbox, &versions[0]).await.body(), "1");
    delete(&versions[1]).await;
    assert_answer(get(&sandbox, &versions[1]).await, 404, "NoSuchVersion");
    assert_eq!(get(&sandbox, url).await.body(), "1");

    delete(url).await;
    assert_answer(get(&sandbox, url).await, 404, "NoSuchKey");
    assert!(sandbox.objects("cfnkit-state").is_empty() && stored("cfnkit-state").eq(["1"]));
    assert_answer(put(&sandbox, url, &[("if-none-match", "*")], "3").await, 200, "");

    assert!(!put(&sandbox, "/b/k", &[], "1").await.headers().contains_key("x-amz-version-id"));
    delete("/b/k").await;
    assert_eq!(stored("b").count(), 0);
}

#[tokio::test]
async fn a_write_must_match_its_checksum() {
    let sandbox = sandbox();
    let of_abc = [("x-amz-checksum-sha256", "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=")];
    assert_answer(put(&sandbox, "/b/k", &of_abc, "abd").await, 400, "BadDigest");
    assert_eq!(sandbox.object("b", "k"), None);
    assert_answer(put(&sandbox, "/b/k", &of_abc, "abc").await, 200, "");
}

#[tokio::test]
async fn a_range_gives_part_of_an_object() {
    let sandbox = sandbox();
    sandbox.put_object("b", "k", "abc");
    let read = async |range| send(&sandbox, "GET", "/b/k", &[("range", range)], "").await.unwrap();
    for (range, part) in [("bytes=0-0", "a"), ("bytes=1-9", "bc")] {
        let response = read(range).await;
        assert_eq!((response.status().as_u16(), response.body().as_str()), (206, part));
    }
    assert_answer(read("bytes=3-4").await, 416, "InvalidRange");
    assert_answer(read("bytes=-1").await, 501, "NotImplemented");
}

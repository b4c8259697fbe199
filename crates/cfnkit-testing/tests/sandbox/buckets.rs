//! Listings, copies, batch deletes and invalidations.

use std::time::Duration;

use cfnkit_testing::Sandbox;
use http::Response;

use crate::{assert_answer, get, put, sandbox, send};

/// The text of every element with this name.
fn all(response: &Response<String>, name: &str) -> Vec<String> {
    let open = format!("<{name}>");
    response.body().split(&open).skip(1).map(|rest| rest.split('<').next().unwrap().to_owned()).collect()
}

async fn delete(sandbox: &Sandbox, objects: &[&str], more: &str) -> Response<String> {
    let objects: String = objects.iter().map(|it| format!("<Object>{it}</Object>")).collect();
    let body = format!("<Delete>{objects}{more}</Delete>");
    send(sandbox, "POST", "/b?delete", &[("content-md5", "any")], &body).await.unwrap()
}

#[tokio::test]
async fn headers_are_served_and_copied_and_a_head_has_no_body() {
    let sandbox = sandbox();
    sandbox.enable_versioning("b");
    let headers = [("content-type", "text/html"), ("x-amz-meta-by", "me"), ("x-other", "lost")];
    let first = put(&sandbox, "/b/a%20b", &headers, "first").await;
    let second = put(&sandbox, "/b/a%20b", &[], "second").await;
    let source = format!("b/a%20b?versionId={}", first.headers()["x-amz-version-id"].to_str().unwrap());
    let copy = async |source: &str, over: &Response<String>| {
        let etag = over.headers()["etag"].to_str().unwrap();
        put(&sandbox, "/b/a%20b", &[("x-amz-copy-source", source), ("if-match", etag)], "").await
    };

    assert_answer(copy("b/a%20b", &second).await, 400, "copy an object to itself");
    assert_answer(copy(&source, &first).await, 412, "PreconditionFailed");
    assert_answer(copy(&source, &second).await, 200, "<CopyObjectResult");

    let head = send(&sandbox, "HEAD", "/b/a%20b", &[], "").await.unwrap();
    let served = ["content-type", "x-amz-meta-by", "content-length"].map(|name| &head.headers()[name]);
    assert_eq!((served.map(|it| it.to_str().unwrap()), head.body().len()), (["text/html", "me", "5"], 0));
    assert_eq!(sandbox.object("b", "a b").unwrap().headers.len(), 2);
    let missing = send(&sandbox, "HEAD", "/b/none", &[], "").await.unwrap();
    assert_eq!((missing.status().as_u16(), missing.body().len()), (404, 0));
}

#[tokio::test]
async fn current_objects_are_listed_by_prefix_and_page() {
    let sandbox = sandbox();
    sandbox.enable_versioning("b");
    for key in ["a", "p/1", "p/1", "p/2 +", "p/3", "p/gone", "q"] {
        sandbox.put_object("b", key, "x");
    }
    sandbox.delete_object("b", "p/gone");
    let url = "/b?list-type=2&prefix=p/&max-keys=2&encoding-type=url";

    let first = get(&sandbox, url).await;
    assert_eq!(all(&first, "Key"), ["p/1", "p/2+%2B"]);
    let token: String =
        form_urlencoded::byte_serialize(all(&first, "NextContinuationToken")[0].as_bytes()).collect();
    let second = get(&sandbox, &format!("{url}&continuation-token={token}")).await;
    assert_eq!([all(&second, "Key"), all(&second, "IsTruncated")], [["p/3"], ["false"]]);
    assert_eq!(all(&get(&sandbox, "/b?list-type=2&start-after=p/3").await, "Key"), ["q"]);
}

#[tokio::test]
async fn a_version_marker_outlives_its_version() {
    let sandbox = sandbox();
    sandbox.put_object("b", "k", "before versioning");
    sandbox.enable_versioning("b");
    let id = sandbox.put_object("b", "k", "after").unwrap();
    sandbox.delete_object("b", "k");

    let first = get(&sandbox, "/b?versions&max-keys=2").await;
    assert_eq!(all(&first, "IsLatest"), ["true", "false"]);
    assert_eq!(all(&first, "NextVersionIdMarker"), [id.as_str()]);
    let remove =
        async |id: &str| delete(&sandbox, &[&format!("<Key>k</Key><VersionId>{id}</VersionId>")], "").await;
    remove(&id).await;
    let second = get(&sandbox, &format!("/b?versions&key-marker=k&version-id-marker={id}")).await;
    assert_eq!(all(&second, "VersionId"), ["null"]);

    remove("null").await;
    assert!(!sandbox.is_empty("b"));
    assert_answer(remove(&all(&first, "VersionId")[0]).await, 200, "<DeleteMarker>true");
    assert!(sandbox.is_empty("b"));
}

#[tokio::test]
async fn a_batch_is_checked_and_fails_key_by_key() {
    let sandbox = sandbox();
    let one = "<Delete><Object><Key>k</Key></Object></Delete>";
    assert_answer(send(&sandbox, "POST", "/b?delete", &[], one).await.unwrap(), 400, "Content-MD5");
    assert_answer(delete(&sandbox, &["<Key>k</Key>"; 1001], "").await, 400, "MalformedXML");
    assert_answer(delete(&sandbox, &[], "").await, 400, "MalformedXML");

    for key in [" spaced ", "changed", "flaky"] {
        sandbox.put_object("b", key, "x");
    }
    sandbox.fail_deletes("b", "InternalError", "fl", 1);
    let batch = ["<Key> spaced </Key>", "<Key>changed</Key><ETag>other</ETag>", "<Key>flaky</Key>"];
    let quiet = delete(&sandbox, &batch, "<Quiet>true</Quiet>").await;
    assert_eq!(all(&quiet, "Key"), ["changed", "flaky"]);
    assert_eq!(all(&quiet, "Code"), ["PreconditionFailed", "InternalError"]);
    assert_eq!(all(&delete(&sandbox, &batch, "").await, "Deleted").len(), 2);
    assert_eq!(Vec::from_iter(sandbox.objects("b").into_keys()), ["changed"]);
}

#[tokio::test(start_paused = true)]
async fn deletes_are_limited_by_the_key() {
    let sandbox = sandbox();
    sandbox.limit_deletes("b", 2);
    let batch = ["<Key>k</Key>"; 3];
    assert_eq!(all(&delete(&sandbox, &batch, "").await, "Code"), ["SlowDown"]);
    assert_answer(delete(&sandbox, &batch, "").await, 503, "SlowDown");
    tokio::time::sleep(Duration::from_millis(500)).await;
    assert_eq!(all(&delete(&sandbox, &batch, "").await, "Deleted").len(), 1);
}

#[tokio::test]
async fn an_unfinished_upload_fills_a_bucket_until_it_is_aborted() {
    let sandbox = sandbox();
    let url = format!("/b/k?uploadId={}", sandbox.begin_upload("b", "k"));
    assert!(url.ends_with(&all(&get(&sandbox, "/b?uploads").await, "UploadId")[0]) && !sandbox.is_empty("b"));
    assert_answer(send(&sandbox, "DELETE", &url, &[], "").await.unwrap(), 204, "");
    assert_answer(send(&sandbox, "DELETE", &url, &[], "").await.unwrap(), 404, "NoSuchUpload");
    assert!(sandbox.is_empty("b"));
}

#[tokio::test]
async fn equal_content_has_unequal_etags_under_kms() {
    let sandbox = sandbox();
    sandbox.encrypt_with_kms("b");
    let (first, second) = (put(&sandbox, "/b/k", &[], "x").await, put(&sandbox, "/b/k", &[], "x").await);
    assert_ne!(first.headers()["etag"], second.headers()["etag"]);
    assert_eq!(second.headers()["etag"], sandbox.object("b", "k").unwrap().etag);
}

#[tokio::test]
async fn a_caller_reference_names_one_invalidation() {
    let sandbox = sandbox();
    let signed =
        [("authorization", "AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/cloudfront/aws4_request")];
    let invalidate = async |path: &str| {
        let paths = format!("<Paths><Quantity>1</Quantity><Items><Path>{path}</Path></Items></Paths>");
        let body =
            format!("<InvalidationBatch>{paths}<CallerReference>r</CallerReference></InvalidationBatch>");
        send(&sandbox, "POST", "/2020-05-31/distribution/E1/invalidation", &signed, &body).await.unwrap()
    };
    assert_answer(invalidate("*").await, 400, "InvalidArgument");
    assert_answer(invalidate("/*").await, 201, "InProgress");
    assert_answer(invalidate("/*").await, 201, "InProgress");
    assert_answer(invalidate("/other").await, 409, "InvalidationBatchAlreadyExists");
    assert_eq!(sandbox.invalidations("E1"), [["/*"]]);
}

use std::time::Duration;

use cfnkit_testing::{Environment, Function};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::ChildStdout;

use crate::{CREATE, DELETE, UPDATE, cfnkit, finish, provider, run, sample, samples};

/// The lines before the first that contains `text`.
async fn read_until(lines: &mut Lines<BufReader<ChildStdout>>, text: &str) -> Vec<String> {
    let mut read = Vec::new();
    loop {
        match tokio::time::timeout(Duration::from_secs(30), lines.next_line()).await {
            Ok(Ok(Some(line))) if line.contains(text) => return read,
            Ok(Ok(Some(line))) => read.push(line),
            _ => panic!("no {text:?} after {read:#?}"),
        }
    }
}

#[test]
fn every_sample_is_answered_at_the_default_port() {
    let returns = |name: &str| ["macro/", "direct/", "terraform/"].iter().any(|it| name.starts_with(it));
    for name in samples().into_iter().filter(|name| !returns(name)) {
        assert!(
            sample(&name)["ResponseURL"].as_str().unwrap().starts_with("http://127.0.0.1:4599/arn%3A"),
            "{name}"
        );
    }
}

#[tokio::test]
async fn an_event_whose_reply_could_reach_a_real_stack_is_refused() {
    let mut event = sample(CREATE);
    event["ResponseURL"] = "https://127.0.0.1/arn%3Acaptured".into();
    let output = finish(&mut cfnkit(&["sandbox", "--port", "0", "-"]), event.to_string().as_bytes()).await;
    assert_eq!((output.code, &*output.stdout), (2, ""));
    assert!(output.stderr.contains("Set the event's ResponseURL to\nhttp://127.0.0.1:"), "{}", output.stderr);
}

#[tokio::test]
async fn the_samples_work_on_another_lambda_host_with_the_printed_variables() {
    // The default port may be in use, so the samples are moved to a free one.
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let folder = tempfile::tempdir().unwrap();
    let events =
        [CREATE, UPDATE, DELETE].map(|name| sample(name).to_string().replace(":4599/", &format!(":{port}/")));
    for (index, event) in events.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.json")), event).unwrap();
    }
    let mut sandbox = cfnkit(&["sandbox", "--port", &port]).arg(folder.path()).spawn().unwrap();
    let mut lines = BufReader::new(sandbox.stdout.take().unwrap()).lines();

    let banner = read_until(&mut lines, "Replies appear below").await;
    let exports: Vec<_> =
        banner.iter().filter_map(|line| line.strip_prefix("export ")?.split_once('=')).collect();
    assert!(exports.contains(&("AWS_ENDPOINT_URL", &format!("http://127.0.0.1:{port}"))));
    let function = Function::new(provider(), Environment::lambda().extend(exports)).unwrap();

    let changes = [
        "+ s3:ObjectCreated:* on images/",
        "+ s3:ObjectCreated:* on photos/",
        "- s3:ObjectCreated:* on photos/",
    ];
    for (event, change) in events.iter().zip(changes) {
        function.invoke(&event.parse().unwrap()).await.unwrap();
        assert!(read_until(&mut lines, change).await.iter().any(|line| line.contains("SUCCESS")));
    }

    let second = run(&["sandbox", "--port", &port, CREATE]).await;
    assert_eq!(second.code, 2);
    assert!(second.stderr.contains("cannot listen on port"), "{}", second.stderr);
}

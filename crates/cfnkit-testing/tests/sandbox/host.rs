use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cfnkit_testing::{Environment, Function, Outcome};
use serde_json::json;

fn function(start: &str) -> Function {
    let environment = Environment::sandbox("http://127.0.0.1:0").set("START", start);
    Function::new("bash", environment).unwrap().args(["-c", include_str!("runtime.sh")])
}

async fn outcome(function: &Function, event: &str) -> Outcome {
    function.invoke(&json!(event)).await.unwrap().outcome
}

async fn response(function: &Function, event: &str) -> String {
    match outcome(function, event).await {
        Outcome::Response(body) => String::from_utf8(body.into()).unwrap(),
        other => panic!("{other:?}: {}", function.logs()),
    }
}

async fn eventually(condition: impl Fn() -> bool) {
    let poll = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), poll).await.expect("the condition never held");
}

fn is_running(pid: &str) -> bool {
    Command::new("bash").args(["-c", "kill -0 $0", pid]).stderr(Stdio::null()).status().unwrap().success()
}

#[tokio::test]
async fn one_process_serves_from_the_first_invocation_until_the_function_is_dropped() {
    let function = function("");
    assert_eq!(function.pid(), None);
    let pid = response(&function, "pid").await;
    assert_eq!(outcome(&function, "error").await, Outcome::Error("oops".into()));
    assert_eq!(response(&function, "pid").await, pid);
    assert_eq!(function.pid().unwrap().to_string(), pid);

    assert!(is_running(&pid));
    drop(function);
    eventually(|| !is_running(&pid)).await;
}

#[tokio::test]
async fn an_event_is_not_lost_to_a_process_that_leaves_after_responding() {
    let function = function("");
    assert_ne!(response(&function, "leave").await, response(&function, "pid").await);
}

#[tokio::test]
async fn a_crash_is_reported_once_with_its_output() {
    let function = function("");
    for _ in 0..2 {
        response(&function, "pid").await;
        let invocation = function.invoke(&json!("crash")).await.unwrap();
        assert!(matches!(invocation.outcome, Outcome::Exited(status) if status.code() == Some(3)));
        assert_eq!(invocation.logs, "out\nerr\n");
    }
    assert_eq!(function.logs(), "out\nerr\nout\nerr\n");
}

#[tokio::test]
async fn a_failed_start_is_reported() {
    assert_eq!(outcome(&function("fail"), "pid").await, Outcome::Error("no start".into()));
    assert!(
        matches!(outcome(&function("exit"), "pid").await, Outcome::Exited(status) if status.code() == Some(4))
    );

    let missing = Function::new("./no-such-program", Environment::lambda()).unwrap();
    assert!(missing.invoke(&json!({})).await.unwrap_err().to_string().contains("./no-such-program"));
}

#[tokio::test]
async fn the_deadline_is_a_real_time_and_is_enforced() {
    let timeout = Duration::from_secs(500);
    let function = function("").timeout(timeout);
    let in_milliseconds = || (SystemTime::now() + timeout).duration_since(UNIX_EPOCH).unwrap().as_millis();
    let earliest = in_milliseconds();
    let deadline = response(&function, "deadline").await.parse().unwrap();
    assert!((earliest..=in_milliseconds()).contains(&deadline));

    let pid = response(&function, "pid").await;
    let invocation = function.invoke_within(&json!("hang"), Duration::from_millis(100)).await.unwrap();
    assert_eq!(invocation.outcome, Outcome::TimedOut);
    assert!(!is_running(&pid));
    assert_ne!(response(&function, "pid").await, pid);
}

#[tokio::test]
async fn a_kill_ends_the_invocation_under_way_but_not_the_next() {
    let function = function("");
    let (killed, ()) = tokio::join!(outcome(&function, "hang"), async {
        eventually(|| function.logs().contains("hanging")).await;
        function.kill().await;
    });
    assert!(matches!(killed, Outcome::Exited(status) if status.code().is_none()));

    let pid = response(&function, "pid").await;
    function.kill().await;
    assert_ne!(response(&function, "pid").await, pid);
}

#[tokio::test]
async fn the_process_inherits_nothing_and_is_kept_on_loopback() {
    assert!(std::env::var_os("CARGO_PKG_NAME").is_some());
    let environment = response(&function(""), "environment").await;
    assert!(!environment.contains("CARGO_PKG_NAME"));
    for line in [
        "AWS_ENDPOINT_URL=http://127.0.0.1:0",
        "AWS_EC2_METADATA_DISABLED=true",
        "CFNKIT_STATE_BUCKET=cfnkit-state",
    ] {
        assert!(environment.lines().any(|given| given == line), "{line}");
    }
}

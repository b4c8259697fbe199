//! Compares requests, byte for byte with their signatures, and replies, errors and endpoints with botocore's.
//! The next page's tokens and the waiters' verdicts are compared on the same replies.
//!
//! It takes a few operations of every service, or all of them with `CFNKIT_ALL_OPERATIONS=1`. `CFNKIT_SERVICES` narrows
//! it to some services, separated by spaces.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, UNIX_EPOCH};

use cfnkit_api::{Credentials, Destination, Error, Models, Operation, Verdict};
use serde_json::{Value, json};

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const ENVIRONMENT: [(&str, &str); 4] = [
    ("AWS_CONFIG_FILE", "/dev/null"),
    ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    // With the Common Runtime, botocore would sign with a clock that the oracle cannot stop.
    ("BOTO_DISABLE_CRT", "true"),
];
const SEED: &str = "1";
/// The services of the pinned botocore that have an operation that can be called.
const SUPPORTED_SERVICES: usize = 427;
/// The oracle's clock stands at the start of 2027.
const NOW: Duration = Duration::from_secs(1_798_761_600);

fn request(operation: &Operation, case: &Value) -> Result<Value, Error> {
    let to = &case["destination"];
    let destination = Destination {
        region: to["region"].as_str().unwrap().into(),
        use_fips: to["fips"] == true,
        use_dual_stack: to["dualStack"] == true,
        endpoint_url: to["url"].as_str().map(String::from),
    };
    let credentials = Credentials::new("AKID", "secret", Some("token".into()), None, "test");
    let request = operation.request(&case["parameters"], &destination, &credentials, UNIX_EPOCH + NOW)?;
    let headers = request.headers().iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap()));
    Ok(json!({
        "body": String::from_utf8_lossy(request.body()),
        "bytes": hex::encode(request.body()),
        "method": request.method().as_str(),
        "url": request.uri().to_string(),
        "headers": headers.collect::<Value>(),
    }))
}

fn botocores_request(case: &Value) -> Value {
    let mut request = case["request"].clone();
    request["headers"].as_object_mut().unwrap().remove("user-agent");
    // An empty path is sent as `/`, and an empty query means nothing.
    let url: http::Uri = request["url"].as_str().unwrap().trim_end_matches('?').parse().unwrap();
    request["url"] = url.to_string().into();
    request["bytes"] = request["body"].take();
    request["body"] = String::from_utf8_lossy(&bytes(&request["bytes"])).into();
    request
}

fn response(case: &Value) -> http::Response<Vec<u8>> {
    let wire = &case["response"];
    let mut response = http::Response::builder().status(wire["status"].as_u64().unwrap() as u16);
    for (name, value) in wire["headers"].as_object().unwrap() {
        response = response.header(name, value.as_str().unwrap());
    }
    response.body(bytes(&wire["body"])).unwrap()
}

fn bytes(hex: &Value) -> Vec<u8> {
    hex::decode(hex.as_str().unwrap()).unwrap()
}

/// The first place where the two differ, leaving a signature for last as it follows from the rest.
fn agree(path: &str, ours: &Value, theirs: &Value) -> Result<(), String> {
    match (ours, theirs) {
        _ if ours == theirs => Ok(()),
        (Value::Object(a), Value::Object(b)) => {
            let mut keys: Vec<_> = a.keys().chain(b.keys()).collect();
            keys.sort_by_key(|key| *key == "authorization");
            keys.iter().try_for_each(|key| agree(&format!("{path}.{key}"), &ours[key], &theirs[key]))?;
            Err(format!("{path}: one has a null that the other lacks"))
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).try_for_each(|(a, b)| agree(&format!("{path}[]"), a, b))
        }
        _ => Err(format!("{path}:\n    ours:   {ours}\n    theirs: {theirs}")),
    }
}

/// Each kind of thing that the two agree on, or else how they differ.
fn compare(models: &Models, case: &Value) -> Result<Vec<&'static str>, String> {
    let operation = match (models.operation(case["call"].as_str().unwrap()), case["unsupported"] == true) {
        (Ok(operation), false) => operation,
        (Err(Error::Unsupported(_)), true) => return Ok(vec!["unsupported"]),
        (other, _) => return Err(format!("support: {other:?}")),
    };
    match (request(&operation, case), case.get("refusal")) {
        (Ok(ours), None) => agree("request", &ours, &botocores_request(case))?,
        (Err(Error::Request(_) | Error::Parameters(_)), Some(_)) => return Ok(vec!["refusals"]),
        (ours, theirs) => return Err(format!("refusal:\n    ours:   {ours:?}\n    theirs: {theirs:?}")),
    }
    let mut agreed = vec!["requests"];
    let result = operation.reply(&response(case));
    match &result {
        Ok(reply) => {
            agree("reply", reply, &case["reply"])?;
            agreed.push(if *reply == json!({}) { "empty replies" } else { "replies" });
            let tokens = next_tokens(&operation, reply).map_err(|error| format!("tokens: {error}"))?;
            agree("tokens", &tokens, &case["tokens"])?;
            agreed.extend(tokens.is_object().then_some("pages"));
        }
        Err(Error::Service(error)) => {
            agree("error", &json!([error.code, error.message, error.status]), &case["error"])?;
            agreed.push("errors");
        }
        Err(error) => return Err(format!("reply: {error}")),
    }
    for (name, theirs) in case["verdicts"].as_object().unwrap() {
        let ours = match models.waiter(name).and_then(|waiter| waiter.judge(&result)) {
            Ok(Verdict::Success) => "success",
            Ok(Verdict::Retry) => "retry",
            Ok(Verdict::Failure(_)) => "failure",
            Err(Error::Service(_)) => "error",
            Err(error) => return Err(format!("{name}: {error}")),
        };
        agree(name, &ours.into(), theirs)?;
        agreed.push("verdicts");
    }
    Ok(agreed)
}

/// The parameters that ask for the page after `reply`. An operation without pages has null.
fn next_tokens(operation: &Operation, reply: &Value) -> Result<Value, Error> {
    let Some(paginator) = operation.paginator() else { return Ok(Value::Null) };
    Ok(paginator.next_parameters(&Value::Null, reply)?.unwrap_or(json!({})))
}

#[test]
fn requests_replies_errors_and_endpoints_are_botocores() {
    let models = Models::open(format!("{CHECKOUT}/target/debug/aws-models.zip")).expect("run `make models`");
    let per_service = if std::env::var_os("CFNKIT_ALL_OPERATIONS").is_some() { "0" } else { "3" };
    let only = std::env::var("CFNKIT_SERVICES").unwrap_or_default();
    let mut command = Command::new(format!("{CHECKOUT}/.tools/venv/bin/python"));
    command
        .args(["-X", "utf8", "-c", include_str!("oracle.py"), SEED, per_service])
        .args(only.split_whitespace());
    let mut oracle =
        command.env_clear().envs(ENVIRONMENT).stdout(Stdio::piped()).spawn().expect("run `make tools`");

    let (mut counts, mut calls, mut differences) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
    for line in BufReader::new(oracle.stdout.take().unwrap()).lines() {
        let case: Value = serde_json::from_str(&line.unwrap()).unwrap();
        match compare(&models, &case) {
            Ok(kinds) => kinds.into_iter().for_each(|kind| *counts.entry(kind).or_insert(0) += 1),
            Err(how) => differences.push(format!("{} {}: {how}", case["call"], case["destination"])),
        }
        calls.extend(case["call"].as_str().filter(|_| case.get("request").is_some()).map(str::to_owned));
    }
    let status = oracle.wait().unwrap();
    let services: BTreeSet<_> = calls.iter().filter_map(|call| call.split(':').next()).collect();
    println!("{} operations of {} services; agreed on {counts:?}", calls.len(), services.len());
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
    assert!(status.success(), "the oracle failed");
    if only.is_empty() {
        assert_eq!(services.len(), SUPPORTED_SERVICES, "the README has this count too");
        for (kind, min) in [("replies", 1000), ("errors", 1000), ("pages", 200), ("verdicts", 700)] {
            assert!(counts[kind] >= min, "too few {kind}");
        }
    }
    assert!(!calls.is_empty(), "no request was compared");
}

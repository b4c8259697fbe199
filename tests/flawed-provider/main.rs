//! A provider written without cfnkit. It is sound, but for the quirks that its arguments name.

mod aws;
mod cancellation;
mod fixed;
mod lock;
mod note;

use std::time::{Duration, SystemTime};

use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde_json::{Value, json};

const FAILED_ID: &str = "failed";
const RESERVED_FOR_REPLY: Duration = Duration::from_millis(1500);

fn quirk(name: &str) -> bool {
    std::env::args().any(|arg| arg == name)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn owner(event: &Value) -> String {
    let stack = text(&event["StackId"]).rsplit('/').next().unwrap_or_default();
    format!("{stack}-{}", text(&event["LogicalResourceId"]))
}

fn state_path(key: &str) -> String {
    format!("{}/{key}", std::env::var("CFNKIT_STATE_BUCKET").unwrap_or_default())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    #[allow(deprecated, reason = "it speaks only to loopback, and needs no post-quantum key exchange")]
    rustls::crypto::ring::default_provider().install_default().expect("it is the first");
    if quirk("never-starts") {
        std::future::pending::<()>().await;
    }
    if quirk("fails-to-start") {
        return aws::fail_to_start("no module named app").await;
    }
    lambda_runtime::run(service_fn(handle)).await
}

async fn handle(LambdaEvent { payload: mut event, context }: LambdaEvent<Value>) -> Result<(), Error> {
    if quirk("logs-event") {
        println!("{event}");
    }
    if quirk("hands-on-forever") || (quirk("hands-on-once") && event["HandedOn"].is_null()) {
        event["HandedOn"] = true.into();
        return aws::invoke(&context.invoked_function_arn, &event).await;
    }
    if quirk("calls-dynamodb") {
        aws::call("dynamodb", "DynamoDB_20120810.PutItem").await?;
    }
    if quirk("starts-state-machine") {
        return aws::call("states", "AWSStepFunctions.StartExecution").await;
    }
    if quirk("never-returns") {
        std::future::pending::<()>().await;
    }

    let left = context.deadline().duration_since(SystemTime::now())?;
    let allowed = if quirk("ignores-deadline") { left * 2 } else { left.saturating_sub(RESERVED_FOR_REPLY) };
    let work = lock::around(async {
        match text(&event["ResourceType"]) {
            "Custom::Fixed" => fixed::handle(&event).await,
            _ if quirk("fails-with-control-characters") => Err("red\u{1b}[31m\u{9b}2J".into()),
            _ => note::handle(&event).await,
        }
    });
    let result = tokio::time::timeout(allowed, work).await.unwrap_or_else(|late| Err(late.into()));

    let mut reply = match result {
        Ok((id, data)) => json!({"Status": "SUCCESS", "PhysicalResourceId": id, "Data": data}),
        Err(error) if quirk("raises") => return Err(error),
        Err(error) => {
            let given = event["PhysicalResourceId"].as_str().filter(|_| !quirk("fails-with-new-id"));
            let id = if quirk("fails-without-id") { "" } else { given.unwrap_or(FAILED_ID) };
            json!({"Status": "FAILED", "PhysicalResourceId": id, "Reason": error.to_string()})
        }
    };
    for name in ["StackId", "RequestId", "LogicalResourceId"] {
        reply[name] = event[name].clone();
    }
    // `cfnresponse.send` does this unless it is given an id.
    if quirk("names-after-log-stream") {
        reply["PhysicalResourceId"] = std::env::var("AWS_LAMBDA_LOG_STREAM_NAME")?.into();
    }
    deliver(text(&event["ResponseURL"]), &reply).await
}

async fn deliver(url: &str, reply: &Value) -> Result<(), Error> {
    let tries = if quirk("replies-once") { 1 } else { 5 };
    for _ in 0..tries {
        let content_type = if quirk("sends-content-type") { "application/json" } else { "" };
        let response =
            aws::CLIENT.put(url).header("content-type", content_type).body(reply.to_string()).send().await;
        if response.is_ok_and(|response| response.status().is_success() || quirk("ignores-reply-status")) {
            return Ok(());
        }
    }
    if quirk("leaves-retry-to-lambda") { Err("the reply was not delivered".into()) } else { Ok(()) }
}

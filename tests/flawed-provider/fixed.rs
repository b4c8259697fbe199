//! `Custom::Fixed`: the object `Name` of `Bucket`, which holds `Text` and has one owner at a time.
//!
//! An object that exists already is treated as a setting: it gets its earlier text back in the end.

use lambda_runtime::Error;
use serde_json::{Value, json};

use crate::{aws, cancellation, owner, quirk, state_path, text};

/// Gives the physical id and the attributes.
pub async fn handle(event: &Value) -> Result<(String, Value), Error> {
    let path = path(&event["ResourceProperties"]);
    let given_id = event["PhysicalResourceId"].as_str();
    if event["RequestType"] == "Delete" {
        cancellation::record(event).await?;
        delete(event, &path).await?;
        return Ok((given_id.unwrap_or_default().into(), json!({})));
    }
    cancellation::check(event).await?;
    write(event, &path).await?;
    let kept_id = given_id.filter(|_| self::path(&event["OldResourceProperties"]) == path);
    Ok((kept_id.map_or(path, Into::into), json!({})))
}

async fn write(event: &Value, path: &str) -> Result<(), Error> {
    let wanted = event["ResourceProperties"]["Text"].as_str().ok_or("Text must be text")?;
    let Some(mut claim) = read_claim(path).await? else {
        let claim =
            json!({"Owner": owner(event), "Stack": event["StackId"], "Earlier": aws::get(path).await?});
        if quirk("refuses-existing") && claim["Earlier"].is_string() {
            return Err("the object exists".into());
        }
        if quirk("saves-after-writing") {
            aws::put(path, wanted).await?;
        }
        aws::put_new(&state_path(path), &claim.to_string()).await?;
        return Box::pin(write(event, path)).await;
    };
    if claim["Owner"] != owner(event) {
        let is_same_stack = claim["Stack"] == event["StackId"];
        if !quirk(if is_same_stack { "takes-over-on-rename" } else { "takes-over-from-other-stacks" }) {
            return Err("the object has another owner".into());
        }
        claim["Owner"] = owner(event).into();
        aws::put(&state_path(path), &claim.to_string()).await?;
    }
    aws::put(path, wanted).await
}

async fn delete(event: &Value, path: &str) -> Result<(), Error> {
    let Some(claim) = read_claim(path).await?.filter(|claim| claim["Owner"] == owner(event)) else {
        return Ok(());
    };
    match claim["Earlier"].as_str() {
        Some(earlier) => aws::put(path, earlier).await?,
        None => aws::delete(path).await?,
    }
    aws::delete(&state_path(path)).await
}

async fn read_claim(path: &str) -> Result<Option<Value>, Error> {
    Ok(aws::get(&state_path(path)).await?.map(|claim| serde_json::from_str(&claim)).transpose()?)
}

fn path(properties: &Value) -> String {
    format!("{}/{}", text(&properties["Bucket"]), text(&properties["Name"]))
}

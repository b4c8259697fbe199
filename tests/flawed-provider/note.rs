//! `Custom::Note`: an object that holds `Text`, in the folder `Name` of `Bucket`.

use std::time::{SystemTime, UNIX_EPOCH};

use lambda_runtime::Error;
use serde_json::{Value, json};

use crate::{aws, cancellation, owner, quirk, text};

/// Gives the physical id and the attributes.
pub async fn handle(event: &Value) -> Result<(String, Value), Error> {
    if event["RequestType"] != "Delete" {
        return write(event).await;
    }
    let id = text(&event["PhysicalResourceId"]);
    delete(event, id).await?;
    Ok((id.into(), json!({})))
}

async fn write(event: &Value) -> Result<(String, Value), Error> {
    let (new, old) = (&event["ResourceProperties"], &event["OldResourceProperties"]);
    let is_update = event["RequestType"] == "Update";
    let is_valid = |properties: &Value| properties["Text"].is_string() || quirk("accepts-anything");
    if !is_valid(new) || (is_update && quirk("checks-old-properties") && !is_valid(old)) {
        return Err("Text must be text".into());
    }
    cancellation::check(event).await?;

    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos();
    let mut path = path(event, new);
    if quirk("names-at-random") {
        path = if is_update { text(&event["PhysicalResourceId"]).into() } else { format!("{path}-{now}") };
    }
    if !is_update && quirk("refuses-existing") && aws::get(&path).await?.is_some() {
        return Err("the note exists".into());
    }
    if is_update && quirk("deletes-old-at-once") {
        aws::delete(&self::path(event, old)).await?;
    }
    if !(is_update && quirk("only-moves-forward") && text(&new["Text"]) < text(&old["Text"])) {
        let stamp = if quirk("writes-the-time") { now.to_string() } else { String::new() };
        aws::put(&path, &format!("{}{stamp}", text(&new["Text"]))).await?;
    }

    let data = if quirk("returns-too-much") {
        json!({"Path": path.repeat(100)})
    } else if is_update && quirk("forgets-attributes") {
        json!({})
    } else {
        json!({"Path": path})
    };
    let id = if quirk("new-id-each-time") {
        format!("{path}#{now}")
    } else if is_update && path == self::path(event, old) && !quirk("replaces-foreign-id") {
        text(&event["PhysicalResourceId"]).into()
    } else {
        path
    };
    Ok((id, data))
}

async fn delete(event: &Value, id: &str) -> Result<(), Error> {
    let properties = &event["ResourceProperties"];
    let is_known = cancellation::has_known_id(event);
    if quirk("cannot-delete") || (!is_known && quirk("refuses-unknown-id")) {
        return Err("cannot delete that".into());
    }
    if quirk("deletes-nothing") || (!is_known && quirk("ignores-unknown-id")) {
        return Ok(());
    }
    cancellation::record(event).await?;
    let bucket = text(&properties["Bucket"]);
    if quirk("deletes-neighbour") {
        aws::delete(&format!("{bucket}/neighbour")).await?;
    }
    if quirk("deletes-foreign-object") {
        aws::delete(&format!("{bucket}/somebody-elses")).await?;
    }
    if quirk("wipes-notifications") {
        aws::put(&format!("{bucket}?notification"), "<NotificationConfiguration/>").await?;
    }
    aws::delete(&if quirk("names-at-random") { id.into() } else { path(event, properties) }).await
}

fn path(event: &Value, properties: &Value) -> String {
    let file = if quirk("shares-its-name") { "note".into() } else { owner(event) };
    format!("{}/{}/{file}", text(&properties["Bucket"]), text(&properties["Name"]))
}

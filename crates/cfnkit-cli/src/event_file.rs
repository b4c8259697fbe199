//! Reads an event, and finds the CloudFormation request in it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use cfnkit_testing::Sandbox;
use serde_json::Value;

use crate::text_file;

const MAX_MEGABYTES: u64 = 6;
const SNS_MESSAGE: &str = "/Records/0/Sns/Message";

pub struct EventFile {
    pub name: String,
    /// The event as it was written.
    pub payload: Value,
    sns_message: Option<Value>,
}

impl EventFile {
    /// Reads the file at `path`, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, text) = text_file::read_input(path, MAX_MEGABYTES, ", the most that Lambda takes");
        let parsed = text.and_then(|text| parse(&text));
        let (payload, sns_message) = parsed.with_context(|| format!("cannot read an event from {name}"))?;
        Ok(Self { name, payload, sns_message })
    }

    /// The event without its SNS envelope, if it has one.
    pub fn request(&self) -> &Value {
        self.sns_message.as_ref().unwrap_or(&self.payload)
    }

    pub fn is_cloudformation(&self) -> bool {
        self.request().get("ResponseURL").is_some()
    }

    /// The event with `request` in place of its own.
    pub fn wrap(&self, request: &Value) -> Value {
        if self.sns_message.is_none() {
            return request.clone();
        }
        let mut payload = self.payload.clone();
        payload["Records"][0]["Sns"]["Message"] = request.to_string().into();
        payload
    }
}

/// A sandbox that holds what the events name, as the rest of their stack would have created it.
pub fn sandbox_for(files: &[EventFile]) -> Sandbox {
    let requests = files.iter().map(EventFile::request);
    Sandbox::furnished_for(requests.flat_map(|it| [&it["ResourceProperties"], &it["OldResourceProperties"]]))
}

/// The event, and the JSON in its SNS message.
fn parse(text: &str) -> Result<(Value, Option<Value>)> {
    let payload = text_file::json(text)?;

    // Only one request gets a local ResponseURL, and any other would be answered at its real one.
    let records = payload["Records"].as_array().map_or(&[][..], Vec::as_slice);
    let in_sns = records.iter().any(|record| record.get("Sns").is_some());
    ensure!(
        !in_sns || (records.len() == 1 && payload.get("ResponseURL").is_none()),
        "an SNS event holds one record and nothing else; give each request a file of its own"
    );
    let message = payload.pointer(SNS_MESSAGE).and_then(Value::as_str);
    let message = message.filter(|text| text.trim_start().starts_with('{')).map(text_file::json);
    let message = message.transpose().context("in its SNS message")?;
    Ok((payload, message))
}

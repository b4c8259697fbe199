//! What came of one event, as text and as JSON.

use std::fmt::{self, Display, Formatter};

use cfnkit_testing::{Effects, Invocation, Outcome, Reply, Violation};
use serde::Serialize;
use serde_json::Value;

use crate::changes::render;
use crate::event_file::EventFile;
use crate::style::{BAD, FAINT, GOOD, STRONG, counted, inert};

const MASK: &str = "****";

#[derive(Default, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Report {
    event: String,
    #[serde(skip)]
    title: String,
    /// What was sent to the `ResponseURL`.
    reply: Option<Reply>,
    /// What was returned, for an event that has no `ResponseURL`.
    response: Option<Value>,
    /// What went wrong, other than a well-formed `FAILED`.
    errors: Vec<String>,
    #[serde(skip)]
    is_macro: bool,
    /// What a macro made of its fragment, as YAML.
    #[serde(skip)]
    fragment: Option<String>,
    #[serde(skip)]
    milliseconds: Option<u128>,
    #[serde(flatten)]
    pub effects: Option<Effects>,
}

impl Report {
    pub fn new(file: &EventFile) -> Self {
        let words = ["/tf/action", "/RequestType", "/ResourceType", "/LogicalResourceId", "/Owner"]
            .map(|path| file.request().pointer(path)?.as_str());
        let title = words.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let transform = file.request()["transformId"].as_str().map(|id| format!("Transform {id}"));
        let is_macro = transform.is_some();
        let title = transform.unwrap_or(if title.is_empty() { "Event".into() } else { title });
        Self { event: file.name.clone(), title, is_macro, ..Self::default() }
    }

    pub fn add_reply(&mut self, reply: Result<Reply, Violation>) {
        match reply {
            Ok(reply) => self.reply = Some(reply),
            Err(violation) => self.errors.push(violation.to_string()),
        }
    }

    pub fn add_response(&mut self, body: &[u8]) {
        let response = json_or_text(body);
        if self.is_macro && response["status"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("success")) {
            let reply = str::from_utf8(body).ok().and_then(|text| cfnkit_template::read(text).ok());
            self.fragment = reply.and_then(|reply| reply.get("fragment").map(cfnkit_template::to_yaml));
        } else if self.is_macro {
            self.errors.push(response["errorMessage"].as_str().unwrap_or("the macro gave no reason").into());
        }
        self.response = Some(response);
    }

    pub fn add_invocation(&mut self, invocation: &Invocation) {
        self.milliseconds = Some(invocation.elapsed.as_millis());
        let cause = match &invocation.outcome {
            Outcome::Response(_) => return,
            Outcome::Error(body) => {
                let error = json_or_text(body);
                let message = error["errorMessage"].as_str().map_or_else(|| error.to_string(), Into::into);
                format!("function error: {message}")
            }
            Outcome::Exited(status) => format!("the provider ended before it returned ({status})"),
            Outcome::TimedOut => "the provider ran out of time and was killed; see --timeout".into(),
        };
        self.errors.insert(0, cause);
    }

    /// Replaces each attribute of a result that is marked `NoEcho`.
    pub fn mask_secrets(&mut self) {
        let replied = self.reply.as_mut().filter(|reply| reply.no_echo).map(|reply| &mut reply.data);
        let returned = self.response.as_mut().filter(|response| response["NoEcho"] == true);
        let returned = returned.and_then(|response| response.get_mut("Data")?.as_object_mut());
        for data in replied.into_iter().chain(returned) {
            data.values_mut().for_each(|value| *value = MASK.into());
        }
    }

    pub fn succeeded(&self) -> bool {
        self.errors.is_empty() && self.reply.as_ref().is_none_or(Reply::is_success)
    }

    fn cost(&self) -> String {
        let time = self.milliseconds.map(|milliseconds| format!("{milliseconds} ms"));
        let calls = self.effects.as_ref().map(|effects| effects.aws_calls).filter(|calls| *calls > 0);
        let calls = calls.map(|calls| counted(calls, "AWS call"));
        let parts: Vec<_> = time.into_iter().chain(calls).collect();
        if parts.is_empty() { String::new() } else { format!(" {FAINT}({}){FAINT:#}", parts.join(", ")) }
    }

    fn rows(&self) -> Vec<(String, String)> {
        let mut rows: Vec<_> = self.errors.iter().map(|error| ("Error".into(), error.clone())).collect();
        if let Some(reply) = &self.reply {
            rows.extend((!reply.reason.is_empty()).then(|| ("Reason".into(), reply.reason.clone())));
            rows.extend(result_rows(&reply.physical_id, &reply.data, reply.no_echo));
        }
        rows.extend(self.fragment.iter().map(|fragment| ("Fragment".into(), fragment.clone())));
        let response = self.response.iter().filter(|_| !self.is_macro);
        rows.extend(response.flat_map(response_rows));
        rows
    }
}

/// A direct call's result is shown as a reply is, and anything else as it came.
fn response_rows(response: &Value) -> Vec<(String, String)> {
    match (response["PhysicalResourceId"].as_str(), response["Data"].as_object()) {
        (Some(id), Some(data)) => result_rows(id, data, response["NoEcho"] == true),
        _ => vec![("Response".into(), response.to_string())],
    }
}

fn result_rows<'a>(
    id: &str,
    data: impl IntoIterator<Item = (&'a String, &'a Value)>,
    no_echo: bool,
) -> Vec<(String, String)> {
    let shown = |value: &Value| if no_echo { MASK.into() } else { value.to_string() };
    let attributes = data.into_iter().map(|(name, value)| (inert(name), shown(value)));
    [("Ref".into(), id.into())].into_iter().chain(attributes).collect()
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{STRONG}{}{STRONG:#}  {FAINT}{}{FAINT:#}", inert(&self.title), inert(&self.event))?;
        let (style, verdict) = if self.succeeded() { (GOOD, "SUCCESS") } else { (BAD, "FAILED") };
        writeln!(f, "  {style}{verdict}{style:#}{}", self.cost())?;

        let rows = self.rows();
        let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or_default();
        for (name, text) in &rows {
            for (index, line) in text.lines().enumerate() {
                let name = if index == 0 { name.as_str() } else { "" };
                writeln!(f, "  {FAINT}{name:width$}{FAINT:#}  {line}")?;
            }
        }
        let mut changes = self.effects.iter().flat_map(|effects| &effects.changes);
        changes.try_for_each(|change| f.write_str(&render(change)))
    }
}

fn json_or_text(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into())
}

//! What came of one event, as text and as JSON.

use std::fmt::{self, Display, Formatter};

use cfnkit_testing::{Invocation, Outcome, Reply, Violation};
use serde::Serialize;
use serde_json::Value;

use crate::changes::Effects;
use crate::event_file::EventFile;
use crate::style::{BAD, FAINT, GOOD, STRONG, inert};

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
    milliseconds: Option<u128>,
    #[serde(flatten)]
    effects: Option<Effects>,
}

impl Report {
    pub fn new(file: &EventFile) -> Self {
        let words =
            ["RequestType", "ResourceType", "LogicalResourceId"].map(|name| file.request()[name].as_str());
        let title = words.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let title = if title.is_empty() { "Event".into() } else { title };
        Self { event: file.name.clone(), title, ..Self::default() }
    }

    pub fn add_reply(&mut self, reply: Result<Reply, Violation>) {
        match reply {
            Ok(reply) => self.reply = Some(reply),
            Err(violation) => self.errors.push(violation.to_string()),
        }
    }

    pub fn add_response(&mut self, body: &[u8]) {
        self.response = Some(json_or_text(body));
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

    pub fn add_effects(&mut self, effects: Effects) {
        self.effects = Some(effects);
    }

    pub fn succeeded(&self) -> bool {
        self.errors.is_empty() && self.reply.as_ref().is_none_or(Reply::is_success)
    }

    fn cost(&self) -> String {
        let time = self.milliseconds.map(|milliseconds| format!("{milliseconds} ms"));
        let calls = self.effects.as_ref().and_then(|effects| match effects.aws_calls {
            0 => None,
            1 => Some("1 AWS call".into()),
            calls => Some(format!("{calls} AWS calls")),
        });
        let parts: Vec<_> = time.into_iter().chain(calls).collect();
        if parts.is_empty() { String::new() } else { format!(" {FAINT}({}){FAINT:#}", parts.join(", ")) }
    }

    fn rows(&self) -> Vec<(String, String)> {
        let mut rows: Vec<_> = self.errors.iter().map(|error| ("Error".into(), error.clone())).collect();
        if let Some(reply) = &self.reply {
            rows.extend((!reply.reason.is_empty()).then(|| ("Reason".into(), reply.reason.clone())));
            rows.push(("Ref".into(), reply.physical_id.clone()));
            let shown = |value: &Value| if reply.no_echo { "****".into() } else { value.to_string() };
            rows.extend(reply.data.iter().map(|(name, value)| (inert(name), shown(value))));
        }
        rows.extend(self.response.iter().map(|response| ("Response".into(), response.to_string())));
        rows
    }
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
                writeln!(f, "  {FAINT}{name:width$}{FAINT:#}  {}", inert(line))?;
            }
        }
        self.effects.iter().flat_map(|effects| &effects.changes).try_for_each(|change| change.fmt(f))
    }
}

fn json_or_text(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into())
}

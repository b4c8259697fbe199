//! An answer in the form that CloudFormation accepts.

use serde_json::{Map, Value, json};

use super::StackEvent;
use crate::Error;
use crate::error::Cause;
use crate::lifecycle::Id;
use crate::request::{Answer, Effect, Failure, Request, Success};

const MAX_REPLY_BYTES: usize = 4096;
const CUT_MARK: &str = "…";

pub(crate) struct Reply {
    pub(super) body: Value,
    /// Why the request failed, if it did.
    pub(crate) cause: Option<Cause>,
}

impl Reply {
    /// The reply as the function's return value, which only a person trying it out ever sees.
    pub(crate) fn to_show(&self) -> Value {
        let mut shown = self.body.clone();
        if shown["NoEcho"] == true {
            shown["Data"] = "****".into();
        }
        shown
    }
}

impl StackEvent {
    /// The reply for `answer`, unless one has been decided already.
    pub(crate) fn decide(&self, request: &Request, answer: Answer) -> &Reply {
        // An Update or Delete that fails keeps its id: CloudFormation would take another for a replacement.
        let failure =
            |new_id: &str, error: &Error| self.failure(request.action.id().unwrap_or(new_id), error);
        self.reply.get_or_init(|| match answer {
            Ok(success) => match self.success(&success) {
                body if size(&body) <= MAX_REPLY_BYTES => Reply { body, cause: None },
                // This failure has the real physical id, so that the rollback deletes the thing that was made.
                body => failure(&success.id, &too_large(size(&body), &success.data)),
            },
            Err(Failure { error, effect }) => {
                let (token, second) = (&request.token, request.signed.unwrap_or(0) / 1000);
                let id = match effect {
                    Effect::Unknown => Id::Failed { token, second },
                    Effect::Nothing => Id::Refused { token, second },
                    Effect::UnsavedRefusal => Id::UnsavedRefusal { token, second },
                };
                failure(&id.to_string(), &error)
            }
        })
    }

    fn success(&self, success: &Success) -> Value {
        let mut body = self.body("SUCCESS", &success.id);
        if success.secret {
            body["NoEcho"] = true.into();
        }
        body["Data"] = success.data.clone().into();
        body
    }

    fn failure(&self, id: &str, error: &Error) -> Reply {
        let mut body = self.body("FAILED", id);
        body["Reason"] = "".into();
        body["Reason"] = fit(&error.to_string(), MAX_REPLY_BYTES.saturating_sub(size(&body))).into();
        Reply { body, cause: Some(error.cause()) }
    }

    fn body(&self, status: &str, id: &str) -> Value {
        json!({
            "Status": status,
            "PhysicalResourceId": id,
            "StackId": self.payload["StackId"],
            "RequestId": self.payload["RequestId"],
            "LogicalResourceId": self.payload["LogicalResourceId"],
        })
    }
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// `reason`, cut so that it takes at most `room` bytes once it is escaped as JSON.
fn fit(reason: &str, room: usize) -> String {
    let reason = if reason.trim().is_empty() { "The provider failed and gave no reason." } else { reason };
    let escaped_size = |text: &str| size(&text.into()) - "\"\"".len();
    if escaped_size(reason) <= room {
        return reason.to_owned();
    }
    let mut used = CUT_MARK.len();
    let kept = reason.chars().take_while(|character| {
        used += escaped_size(character.encode_utf8(&mut [0; 4]));
        used <= room
    });
    kept.chain(CUT_MARK.chars()).collect()
}

fn too_large(total: usize, data: &Map<String, Value>) -> Error {
    let mut sizes: Vec<_> = data.iter().map(|(key, value)| (key.len() + size(value), key)).collect();
    sizes.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
    let largest: Vec<_> = sizes.iter().take(3).map(|(size, key)| format!("{key} ({size} bytes)")).collect();
    Error::new(format!(
        "The reply would be {total} bytes, and CloudFormation accepts {MAX_REPLY_BYTES}. Ask for less. \
         The largest attributes: {}.",
        largest.join(", ")
    ))
}

//! Lambda: a function's updates and versions, and what refers to them.
//!
//! Nothing runs in the background. Whatever takes time has a deadline, and is settled by the next look.

mod code;
mod contents;
mod error;
mod function;
mod guard;
mod inspect;
mod links;
mod outside;
mod read;
mod route;
mod settings;
mod switches;
mod versions;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, SystemTime};

use serde_json::Value;
use tokio::sync::watch;

pub(super) use code::CodeDownloads;
pub use code::{Code, code_sha256, signed_zip, zip};
pub use error::LambdaError;
pub use inspect::Snapshot;

use crate::wire::{HttpRequest, HttpResponse, response};
use crate::{ACCOUNT, Answer, Call, CallContext, Contents, Operation, REGION, Service, ServiceError};
use function::{Content, Hosted};
use route::Target;

type Result<T> = std::result::Result<T, LambdaError>;

const LATEST: &str = "$LATEST";
const MAX_ASYNC_PAYLOAD_BYTES: usize = 1 << 20;

/// The unqualified ARN of the sandbox's function of this name.
pub fn function_arn(name: &str) -> String {
    format!("arn:aws:lambda:{REGION}:{ACCOUNT}:function:{name}")
}

#[derive(Default)]
pub(crate) struct Lambda {
    functions: BTreeMap<String, Hosted>,
    functions_created: u64,
    pub(crate) store: code::Store,
    layers: BTreeSet<String>,
    mappings: Vec<links::Mapping>,
    guard: guard::Guard,
    behaviour: Behaviour,
    invocations: watch::Sender<VecDeque<Value>>,
}

struct Behaviour {
    update_delay: Duration,
    snapshot_delay: Duration,
    publish_compares_content: bool,
}

impl Default for Behaviour {
    fn default() -> Self {
        Self {
            update_delay: Duration::from_secs(1),
            snapshot_delay: Duration::from_secs(5),
            publish_compares_content: false,
        }
    }
}

impl Service for Lambda {
    fn signing_name(&self) -> &'static str {
        "lambda"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        route::identify(request)
    }

    fn answer(&mut self, call: &Call, request: &HttpRequest, cx: &CallContext) -> Answer {
        Ok(self.perform(call, request, cx).unwrap_or_else(LambdaError::into_response))
    }

    fn format_error(&self, error: ServiceError, call: &Call, _: &HttpRequest) -> HttpResponse {
        LambdaError::injected(&error, call).into_response()
    }

    fn contents(&mut self, now: SystemTime) -> Contents {
        contents::of(self, now)
    }
}

impl Lambda {
    fn perform(&mut self, call: &Call, request: &HttpRequest, cx: &CallContext) -> Result<HttpResponse> {
        let CallContext { origin, now, stale, .. } = *cx;
        let target = Target::of(request);
        self.guard.throttle(call.operation, now)?;
        target.check_reachable()?;
        let input = route::input(request)?;
        self.guard.authorize(call, &input, self.functions.get(&target.name))?;

        let name = &target.name;
        if matches!(call.operation, Operation::UpdateFunctionCode | Operation::UpdateFunctionConfiguration) {
            let function = existing(&mut self.functions, name, now)?;
            function.before_update = read::get_function(function, None, origin, now)?;
        }
        let (status, output) = match call.operation {
            Operation::ListEventSourceMappings => {
                (200, links::list_mappings(&self.mappings, &target, request))
            }
            Operation::Invoke => {
                self.queue_invocation(&target, input, request.body().len(), now)?;
                (202, Value::Null)
            }
            Operation::UpdateFunctionConfiguration => (200, self.update_settings(name, &input, now)?),
            Operation::UpdateFunctionCode => {
                let code = code::requested(&input, cx.service());
                (200, self.update_code(name, code, &input, now)?)
            }
            Operation::PublishVersion => {
                let function = existing(&mut self.functions, name, now)?;
                let number = function.publish(&input, &self.behaviour, now)?;
                (201, read::configuration(function, Some(number), now))
            }
            Operation::DeleteFunction => {
                let function = existing(&mut self.functions, name, now)?;
                match target.qualifier() {
                    Some(qualifier) => function.delete_version(qualifier, now)?,
                    None => drop(self.functions.remove(name)),
                }
                (204, Value::Null)
            }
            reading => {
                let function = existing(&mut self.functions, name, now)?;
                let is_of_latest = reading == Operation::GetFunction && target.qualifier().is_none();
                if stale && is_of_latest && !function.before_update.is_null() {
                    (200, function.before_update.clone())
                } else {
                    (200, read::output(reading, function, &target, request, origin, now)?)
                }
            }
        };
        let body = if output.is_null() { String::new() } else { output.to_string() };
        Ok(response(status, "application/json", body))
    }

    fn queue_invocation(
        &mut self,
        target: &Target,
        payload: Value,
        bytes: usize,
        now: SystemTime,
    ) -> Result<()> {
        if !target.is_provider() {
            existing(&mut self.functions, &target.name, now)?.resolve(target.qualifier())?;
        }
        if bytes > MAX_ASYNC_PAYLOAD_BYTES {
            let message = format!("Request must be smaller than {MAX_ASYNC_PAYLOAD_BYTES} bytes");
            return Err(LambdaError::new(413, "RequestTooLargeException", message));
        }
        self.invocations.send_modify(|queue| queue.push_back(payload));
        Ok(())
    }

    fn update_settings(&mut self, name: &str, input: &Value, now: SystemTime) -> Result<Value> {
        let function = existing(&mut self.functions, name, now)?;
        function.check_writable(input)?;
        let mut content = function.latest().clone();
        settings::update(&mut content, input, &self.layers)?;
        function.begin_update(content, now + self.behaviour.update_delay);
        Ok(read::configuration(function, None, now))
    }

    fn update_code(
        &mut self,
        name: &str,
        code: Result<Code>,
        input: &Value,
        now: SystemTime,
    ) -> Result<Value> {
        let function = existing(&mut self.functions, name, now)?;
        function.check_writable(input)?;
        let code = code?;
        function.latest().package.check_same_kind(&code)?;
        let mut content = Content { package: self.store.accept(code)?, ..function.latest().clone() };
        content.package.reference = code::reference(input);
        settings::update_with_code(&mut content, input)?;
        if input["DryRun"] == true {
            return Ok(read::configuration(function, None, now));
        }
        // Nothing says that a dry run checks the signature.
        if function.code_signing_enforced {
            content.package.check_signed()?;
        }
        let due = now + self.behaviour.update_delay;
        function.begin_update(content, due);
        let version = (input["Publish"] == true).then(|| function.freeze(None, &self.behaviour, due));
        Ok(read::configuration(function, version, now))
    }
}

/// The function as it is at `now`.
fn existing<'a>(
    functions: &'a mut BTreeMap<String, Hosted>,
    name: &str,
    now: SystemTime,
) -> Result<&'a mut Hosted> {
    let function = functions.get_mut(name).ok_or_else(|| LambdaError::no_function(&function_arn(name)))?;
    function.settle(now);
    Ok(function)
}

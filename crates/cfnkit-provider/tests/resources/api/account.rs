//! The services that the steps in these tests call: log groups, builds, a function, and canned replies for the rest.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use cfnkit_testing::wire::{HttpRequest, action, json_body, json_response, signed_region};
use cfnkit_testing::{Answer, Call, CallContext, Operation, Sandbox, Service, ServiceError};
use serde_json::{Value, json};

const SIGNING_NAMES: [&str; 7] = ["acm", "codebuild", "dynamodb", "lambda", "logs", "secretsmanager", "ssm"];
/// Faults choose a call of these services by `.on(CALL).resource("StartBuild")`.
pub const CALL: Operation = Operation::Custom("step");

#[derive(Clone, Default)]
pub struct Account(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    /// Each log group's retention in days, by name.
    pub groups: BTreeMap<String, Option<u64>>,
    pub builds: Vec<Build>,
    pub build_time: Duration,
    /// Each call that reached its service, with its region and parameters.
    pub calls: Vec<(String, String, Value)>,
    /// The next replies of each operation. The last one is repeated.
    canned: BTreeMap<String, VecDeque<Value>>,
}

pub struct Build {
    token: Value,
    project: Value,
    ends: SystemTime,
    pub is_stopped: bool,
}

struct Endpoint(&'static str, Account);

impl Account {
    pub fn add_to(sandbox: &Sandbox) -> Self {
        let account = Self::default();
        SIGNING_NAMES.into_iter().for_each(|name| sandbox.add_service(Endpoint(name, account.clone())));
        account
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn reply(&self, operation: &str, replies: impl IntoIterator<Item = Value>) {
        self.state().canned.insert(operation.into(), replies.into_iter().collect());
    }

    /// The parameters of each call of `operation`.
    pub fn sent(&self, operation: &str) -> Vec<Value> {
        self.state().calls.iter().filter(|call| call.0 == operation).map(|call| call.2.clone()).collect()
    }

    /// The operations that were called since the last time.
    pub fn take_calls(&self) -> Vec<String> {
        self.state().calls.drain(..).map(|call| call.0).collect()
    }

    pub fn groups(&self) -> Value {
        json!(self.state().groups)
    }
}

impl Service for Endpoint {
    fn signing_name(&self) -> &'static str {
        self.0
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        // The provider's invocation of itself goes to the sandbox's own Lambda.
        let is_function = self.0 == "lambda" && !request.uri().path().contains("cfnkit-provider");
        Some(Call::new(CALL, if is_function { "Invoke".into() } else { action(request)? }))
    }

    fn answer(&mut self, call: &Call, request: &HttpRequest, cx: &CallContext) -> Answer {
        let (state, input) = (&mut *self.1.state(), json_body(request));
        state.calls.push((call.resource.clone(), signed_region(request).into(), input.clone()));
        let reply = match state.canned.get_mut(&call.resource) {
            Some(replies) if replies.len() > 1 => replies.pop_front().unwrap(),
            Some(replies) => replies[0].clone(),
            None => state.perform(&call.resource, &input, cx.now)?,
        };
        let mut response = json_response(200, &reply);
        if reply.get("errorType").is_some() {
            response.headers_mut().insert("x-amz-function-error", "Unhandled".try_into().unwrap());
        }
        Ok(response)
    }
}

impl State {
    fn perform(&mut self, operation: &str, input: &Value, now: SystemTime) -> Result<Value, ServiceError> {
        let name = input["logGroupName"].as_str().unwrap_or_default().to_owned();
        let missing = || ServiceError::new(400, "ResourceNotFoundException", "The log group does not exist.");
        match operation {
            "CreateLogGroup" if self.groups.contains_key(&name) => {
                return Err(ServiceError::new(
                    400,
                    "ResourceAlreadyExistsException",
                    "The log group exists.",
                ));
            }
            "CreateLogGroup" => _ = self.groups.insert(name, None),
            "DeleteLogGroup" => _ = self.groups.remove(&name).ok_or_else(missing)?,
            "PutRetentionPolicy" | "DeleteRetentionPolicy" => {
                *self.groups.get_mut(&name).ok_or_else(missing)? = input["retentionInDays"].as_u64();
            }
            "DescribeLogGroups" => {
                let prefix = input["logGroupNamePrefix"].as_str().unwrap_or_default();
                let groups = self.groups.iter().filter(|(name, _)| name.starts_with(prefix));
                let describe = |(name, days)| json!({"logGroupName": name, "retentionInDays": days, "kmsKeyId": "unread"});
                return Ok(json!({"logGroups": Vec::from_iter(groups.map(describe))}));
            }
            "StartBuild" => {
                let (token, project) = (input["idempotencyToken"].clone(), input["projectName"].clone());
                let id = self.builds.iter().position(|build| build.token == token).unwrap_or_else(|| {
                    self.builds.push(Build {
                        token,
                        project,
                        ends: now + self.build_time,
                        is_stopped: false,
                    });
                    self.builds.len() - 1
                });
                return Ok(json!({"build": {"id": id.to_string()}}));
            }
            "BatchGetBuilds" => {
                let build = self.build(&input["ids"][0]);
                let status = match build {
                    Build { is_stopped: true, .. } => "STOPPED",
                    Build { ends, .. } if now < *ends => "IN_PROGRESS",
                    Build { project, .. } if project == "broken" => "FAILED",
                    _ => "SUCCEEDED",
                };
                return Ok(json!({"builds": [{"buildStatus": status}]}));
            }
            "StopBuild" => self.build(&input["id"]).is_stopped = true,
            "Invoke" => {
                return Ok(json!({"Run": self.calls.iter().filter(|call| call.0 == "Invoke").count()}));
            }
            _ => {}
        }
        Ok(json!({}))
    }

    fn build(&mut self, id: &Value) -> &mut Build {
        &mut self.builds[id.as_str().unwrap().parse::<usize>().unwrap()]
    }
}

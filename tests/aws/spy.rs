//! The function in `spy.yaml`, and throwaway stacks that call it.

use cfnkit_e2e::{Function, Ministack, Stack, eventually, repository};
use serde_json::{Value, json};

pub struct Spy<'a> {
    pub aws: &'a Ministack,
    pub function: Function<'a>,
    pub arn: String,
    name: String,
}

impl<'a> Spy<'a> {
    pub fn deploy(aws: &'a Ministack) -> Self {
        let stack = aws.stack("spy", repository("tests/aws/spy.yaml"));
        stack.deploy(&[]);
        let name = stack.output("Name");
        Self { aws, function: aws.function(name.clone()), arn: stack.output("Arn"), name }
    }

    /// A resource whose Create and Update get each of `replies`, laid over a plain success.
    pub fn resource(&self, replies: Value) -> Value {
        let properties =
            json!({"ServiceToken": self.arn, "ServiceTimeout": 60, "Replies": replies.to_string()});
        json!({"Type": "Custom::Spy", "Properties": properties})
    }

    pub fn stack(&self, name: &str, template: Value) -> Stack<'a> {
        self.aws.stack(name, self.aws.write(&format!("{name}.json"), template.to_string()))
    }

    pub fn ask(&self, payload: Value) -> String {
        let reply = self.aws.write("reply", "");
        self.function.call("invoke", &["--payload", &payload.to_string(), "reply"]);
        std::fs::read_to_string(reply).unwrap()
    }

    /// Every event so far, oldest first. Logs arrive late, so this waits for an event of its own.
    pub fn events(&self) -> Vec<Value> {
        let marker = json!({"Marker": fastrand::u32(..)});
        self.ask(marker.clone());
        let group = format!("/aws/lambda/{}", self.name);
        let query = "sort_by(events, &timestamp)[].message";
        eventually("the spy's log", || {
            let log = self.aws.try_cli(&[
                "logs",
                "filter-log-events",
                "--log-group-name",
                &group,
                "--query",
                query,
            ]);
            let log: Vec<String> = serde_json::from_value(log.ok()?).ok()?;
            let lines = log.iter().flat_map(|message| message.lines());
            let events: Vec<Value> =
                lines.filter_map(|line| serde_json::from_str(line.strip_prefix("SAW ")?).ok()).collect();
            events.contains(&marker).then_some(events)
        })
    }
}

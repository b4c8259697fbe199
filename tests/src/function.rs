//! A Lambda function, seen from outside.

use serde_json::Value;

use crate::Ministack;

/// A function that a stack made.
pub struct Function<'a> {
    aws: &'a Ministack,
    name: String,
}

impl Ministack {
    /// Names a function.
    pub fn function(&self, name: String) -> Function<'_> {
        Function { aws: self, name }
    }
}

impl Function<'_> {
    /// Runs `aws lambda OPERATION` on the function.
    #[track_caller]
    pub fn call(&self, operation: &str, arguments: &[&str]) -> Value {
        self.aws.cli(&[&["lambda", operation, "--function-name", &self.name], arguments].concat())
    }

    /// What a version, an alias or `$LATEST` returns.
    #[track_caller]
    pub fn invoke(&self, qualifier: &str) -> Value {
        self.call("invoke", &["--qualifier", qualifier, "response"]);
        serde_json::from_slice(&self.aws.read("response")).expect("a JSON response")
    }

    /// The numbers of the published versions, oldest first.
    pub fn versions(&self) -> Vec<String> {
        let query = "sort_by(Versions[?Version!='$LATEST'], &to_number(Version))[].Version";
        serde_json::from_value(self.call("list-versions-by-function", &["--query", query])).expect("numbers")
    }

    /// The code's hash and the settings of `$LATEST`, without what every update changes.
    pub fn latest(&self) -> Value {
        let mut latest = self.call("get-function-configuration", &[]);
        let fields = latest.as_object_mut().expect("a configuration");
        fields.retain(|name, _| !["RevisionId", "LastModified"].contains(&name.as_str()));
        latest
    }

    /// Whether it has printed `text`.
    pub fn has_logged(&self, text: &str) -> bool {
        let group = format!("/aws/lambda/{}", self.name);
        let events = self.aws.try_cli(&["logs", "filter-log-events", "--log-group-name", &group]);
        events.is_ok_and(|events| events.to_string().contains(text))
    }
}

//! What the types that use SSM share: its IAM actions, and checked text for a parameter's path or a host name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const GET: &str = "ssm:GetParameter";
pub const HISTORY: &str = "ssm:GetParameterHistory";
pub const LIST: &str = "ssm:GetParametersByPath";
pub const PUT: &str = "ssm:PutParameter";
pub const DELETE: &str = "ssm:DeleteParameter";

// A level that starts with `_` is cfnkit's own, and SSM's other five levels leave room for those.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Name(
    #[schemars(
        length(max = 200),
        pattern(r"^[A-Za-z0-9][A-Za-z0-9_.-]*(/[A-Za-z0-9][A-Za-z0-9_.-]*){0,9}$"),
        extend("x-advice" = "Write a relative name, such as app/db-1, of at most ten levels that each start with a letter or digit")
    )]
    pub String,
);

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Region(
    #[schemars(
        pattern(r"^[a-z]+(-[a-z]+)+-[0-9]+$"),
        extend("x-advice" = "Write a region's code, such as eu-west-1")
    )]
    pub String,
);

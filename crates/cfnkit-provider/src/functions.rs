//! Each function of the template language as a `Custom::` type.

use cfnkit::{Error, Query};
use cfnkit_template::functions::FUNCTIONS;
use serde_json::json;

pub(crate) fn queries() -> impl Iterator<Item = Query> {
    FUNCTIONS.iter().map(|function| {
        Query::untyped(
            format!("Custom::{}", function.name),
            || (function.properties(), function.attributes()),
            async |cx, properties| {
                Ok(json!({"Value": function.call(properties, &cx.owner()).map_err(Error::refusal)?}))
            },
        )
    })
}

//! `Custom::ApiLookup`, `Custom::ApiResource` and `Custom::Task`.
//!
//! One [interpreter](interpreter) runs the steps of all three. A resource and a task record their progress in a
//! [state record](record), and each has only to decide which steps a request runs.

mod client;
mod interpreter;
mod record;
mod resource;
mod run;
mod task;

use cfnkit::{Context, Result};
use cfnkit_api::Models;
use cfnkit_types::api::lookup::Properties;
use cfnkit_types::select::Attributes;
use cfnkit_types::steps::Kept;

use self::interpreter::Interpreter;
pub(crate) use self::record::StepsRecord;
pub(crate) use self::resource::ApiResources;
use self::run::Run;
pub(crate) use self::task::Tasks;

pub(crate) async fn look_up(cx: &Context, properties: Properties) -> Result<Attributes> {
    let program = properties.compile(Some(Models::installed()?))?;
    let (nothing, run) = (Kept::default(), Run::new(cx, &program, String::new()));
    let mut interpreter = Interpreter::new(cx, &program, &nothing, run);
    interpreter.uses_lookup_role = cfnkit_types::non_empty(&properties.shared.role_arn).is_none();
    interpreter.answer().await
}

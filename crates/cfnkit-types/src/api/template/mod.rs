//! What the template language knows of the three API types.

mod api_value;
mod grants;
mod role_trust;

use cfnkit_api::{Error, Models};
use cfnkit_template::Extension;
use cfnkit_template::check::{Context, Lint};
use cfnkit_template::model::Resource;

use super::{lookup, resource, task};
use crate::select::RESULT;
use crate::{Definition, roles};

const TYPES: [&str; 3] = [lookup::Properties::TYPE, resource::Properties::TYPE, task::Properties::TYPE];

const SHARED: Extension = Extension { accepts_functions: is_parameter, unchecked, ..Extension::NONE };

pub(super) const LOOKUP: Extension = Extension {
    result: Some(RESULT),
    complete: Some(|template, it| roles::generate(template, it, lookup::Properties::TYPE, grants::of_lookup)),
    ..SHARED
};

pub(super) const RESOURCE: Extension = Extension {
    // These rules look at all three types, and `role-trust` at the bucket types too.
    rules: &[Lint::of::<role_trust::RoleTrust>(), Lint::of::<api_value::ApiValue>()],
    complete: Some(|template, it| {
        roles::generate(template, it, resource::Properties::TYPE, grants::of_resource)
    }),
    ..SHARED
};

pub(super) const TASK: Extension = Extension {
    complete: Some(|template, it| roles::generate(template, it, task::Properties::TYPE, grants::of_task)),
    ..SHARED
};

fn resources<'c, 't>(cx: &'c Context<'t>) -> impl Iterator<Item = &'c Resource<'t>> {
    TYPES.into_iter().flat_map(|kind| cx.ready(kind))
}

/// Whether `path` is a call's `Parameters`, or a value in them that is no expression.
fn is_parameter(path: &str) -> bool {
    let mut keys = path.split('.').skip_while(|key| key.ends_with(']'));
    keys.next() == Some("Parameters") && !path.ends_with(".$")
}

fn unchecked() -> Option<String> {
    let error = Models::installed().err().filter(|error| *error == Error::NoModels)?;
    Some(format!("Not checked: the calls, parameters and replies of steps. {error}"))
}

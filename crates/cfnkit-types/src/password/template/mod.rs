//! What the template language knows of a `Custom::GenPasswd`.

mod password_lifetime;
mod retention;

use cfnkit_template::check::{Attribute, Lint};
use cfnkit_template::intrinsic::SECURE_REFERENCE;
use cfnkit_template::model::Resource;
use cfnkit_template::{Extension, Node, Span};

use crate::Definition;

const PASSWORD: &str = super::Properties::TYPE;

pub(super) const EXTENSION: Extension = Extension {
    rules: &[
        Lint::adding_to::<Attribute>("A password's `Value` without `ReturnValue`.", |cx| {
            Attribute::of_type(cx, PASSWORD, withheld)
        }),
        Lint::of::<password_lifetime::PasswordLifetime>(),
    ],
    complete: Some(retention::add_policies),
    secret_call: Some(reference),
    ..Extension::NONE
};

/// What a `Kit::GenPasswd` call becomes: an `ssm-secure` reference to the password of the resource `id`.
fn reference(id: &str, span: Span) -> Node<'static> {
    let text = |text: &str| Node::text(text.to_owned(), span);
    let attribute = |name| Node::call_with("Fn::GetAtt", vec![text(id), text(name)], span);
    let parts = vec![text(SECURE_REFERENCE), attribute("Name"), text(":"), attribute("Version"), text("}}")];
    Node::call_with("Fn::Join", vec![text(""), Node::list(parts, span)], span)
}

/// A password is no attribute unless the template asks for it.
fn withheld(password: &Resource, attribute: &str) -> Option<String> {
    let is_read = attribute == "Value" && !password.is_partial();
    (is_read && password.given("ReturnValue").all(|(_, it)| it.as_scalar().is_some() && !it.is_true())).then(|| {
        format!(
            "{} has a Value only with ReturnValue: true. Better, use an ssm-secure reference to its Name and Version.",
            password.id
        )
    })
}

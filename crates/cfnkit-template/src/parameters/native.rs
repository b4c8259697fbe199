//! An extended declaration, in the words that CloudFormation accepts.

use super::declaration::{CONSTRAINTS, EXTENSIONS};
use super::{Item, Parameter, Widget};
use crate::Node;

impl Parameter {
    /// Whether the type has to become `String` or `CommaDelimitedList`.
    pub(super) fn is_retyped(&self) -> bool {
        self.kind.item == Item::InstanceType || self.may_be_left_blank() && self.kind.item != Item::Text
    }

    /// Whether `MinValue` and `MaxValue` can say the range.
    pub(super) fn has_native_range(&self) -> bool {
        self.kind.name == "Number" && !self.is_retyped()
    }

    pub(super) fn rewrite(&self, declaration: &mut Node) {
        let span = declaration.span;
        let text = |text: &str| Node::text(text.to_owned(), span);
        for key in EXTENSIONS.iter().chain(&CONSTRAINTS[1..]).filter(|key| **key != "AllowedValues") {
            declaration.remove(key);
        }
        if self.is_retyped() {
            declaration.set("Type", text(if self.kind.is_list { "CommaDelimitedList" } else { "String" }));
        }

        if self.widget == Some(Widget::Checkbox) {
            let allowed = self.allowed_values.iter().map(|value| text(value)).collect();
            declaration.set("Default", text(self.default.as_deref().unwrap_or("no")));
            return declaration.set("AllowedValues", Node::list(allowed, span));
        }
        let is_open = self.may_be_left_blank();
        if is_open && self.default.is_none() {
            declaration.set("Default", text(""));
        }
        // As written, so that they are read as the Default is.
        let mut allowed = declaration.items_of("AllowedValues").to_vec();
        if is_open && !allowed.is_empty() && !allowed.contains(&text("")) {
            allowed.push(text(""));
            declaration.set("AllowedValues", Node::list(allowed, span));
        }
        if let Some(pattern) = self.native_pattern() {
            declaration.set("AllowedPattern", text(&pattern));
        }
        let shape = self.kind.shape().filter(|_| self.is_retyped() && self.pattern.is_none());
        if let Some((noun, _)) = shape.filter(|_| self.advice.is_none()) {
            declaration.set("ConstraintDescription", text(&format!("must be {noun}")));
        }

        let needs_length = self.required && !self.kind.is_list && self.kind.item != Item::Number;
        let least =
            if needs_length { Some(self.length.min.unwrap_or(1.0).max(1.0)) } else { self.length.min };
        let range = Some(self.range).filter(|_| self.has_native_range()).unwrap_or_default();
        let numbers = [
            ("MinLength", least.filter(|_| !is_open)),
            ("MaxLength", self.length.max),
            ("MinValue", range.min),
            ("MaxValue", range.max),
        ];
        for (key, number) in numbers.into_iter().filter_map(|(key, number)| Some((key, number?))) {
            declaration.set(key, Node::unquoted(number.to_string(), span));
        }
    }

    /// The author's pattern, with what the type and `MinLength` can no longer say.
    fn native_pattern(&self) -> Option<String> {
        let is_open = self.may_be_left_blank();
        let length =
            self.length.min.filter(|min| is_open && *min > 1.0).map(|min| format!(r"[\s\S]{{{min},}}"));
        let shape = self.kind.shape().filter(|_| self.is_retyped()).map(|(_, pattern)| pattern.to_owned());
        let all = [self.pattern.clone(), shape, length].into_iter().flatten();
        let pattern = all.reduce(|rest, next| format!("(?=(?:{next})$)(?:{rest})"))?;
        Some(if is_open { format!("{pattern}|^$") } else { pattern })
    }
}

//! The constraints that neither a declaration nor a rule can express, which a resource checks during deployment.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bounds::Bounds;
use super::{Item, Parameter, Type, Widget};

/// A parameter's value and constraints.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct DeployTimeConstraint {
    /// The parameter's name, for messages.
    pub name: String,
    /// Its type. The region must offer an `AWS::EC2::InstanceType`.
    r#type: String,
    /// Its value. A list is joined by commas.
    #[serde(default)]
    value: String,
    /// Refuses a blank value, which otherwise passes.
    #[serde(default)]
    required: bool,
    /// Makes `Required` mean `yes`.
    #[serde(default)]
    checkbox: bool,
    /// Keeps the number of items out of messages.
    #[serde(default)]
    no_echo: bool,
    /// The fewest items of a list.
    min_items: Option<f64>,
    /// The most items of a list.
    max_items: Option<f64>,
    /// The least that a number may be.
    min_value: Option<f64>,
    /// The most that a number may be.
    max_value: Option<f64>,
    /// Added to the message.
    constraint_description: Option<String>,
}

impl DeployTimeConstraint {
    /// All but `Value` and `Required`, which only deployment knows.
    pub(super) fn of(parameter: &Parameter) -> Self {
        Self {
            name: parameter.name.clone(),
            r#type: parameter.kind.name.clone(),
            checkbox: parameter.widget == Some(Widget::Checkbox),
            no_echo: parameter.no_echo,
            min_items: parameter.count.min,
            max_items: parameter.count.max,
            min_value: parameter.range.min,
            max_value: parameter.range.max,
            constraint_description: parameter.advice.clone(),
            ..Self::default()
        }
    }

    /// Checks the value as [`Parameter::check`] does.
    pub fn check(&self) -> Result<(), String> {
        let parameter = Parameter {
            name: self.name.clone(),
            kind: Type::named(&self.r#type),
            required: self.required,
            allow_empty: !self.required,
            widget: self.checkbox.then_some(Widget::Checkbox),
            no_echo: self.no_echo,
            count: Bounds { min: self.min_items, max: self.max_items },
            range: Bounds { min: self.min_value, max: self.max_value },
            advice: self.constraint_description.clone(),
            ..Parameter::default()
        };
        parameter.check(&self.value)
    }

    /// The instance types that the value names.
    pub fn instance_types(&self) -> Vec<String> {
        let kind = Type::named(&self.r#type);
        let items = kind.items(&self.value).into_iter();
        items.filter(|item| kind.item == Item::InstanceType && !item.is_empty()).map(str::to_owned).collect()
    }
}

//! The requests of the awsQuery and ec2Query protocols, which are forms.

use serde_json::Value;

use super::message::form_field;
use super::{Message, Protocol, scalars};
use crate::timestamp::WireFormat;
use crate::{Kind, Operation, Shape};

pub(super) fn write(operation: &Operation, parameters: &Value) -> Message {
    let mut form = Form { is_ec2: operation.protocol == Protocol::Ec2, fields: Vec::new() };
    for (member, value) in scalars::members(operation.input(), parameters) {
        form.add(member, value, form.name(member));
    }
    message(operation.name(), &operation.service.metadata.api_version, &form.fields)
}

pub(crate) fn message(action: &str, version: &str, fields: &[(String, String)]) -> Message {
    let mut body = vec![form_field("Action", action), form_field("Version", version)];
    body.extend(fields.iter().map(|(name, value)| form_field(name, value)));
    Message::post("application/x-www-form-urlencoded; charset=utf-8", body.join("&").replace("%20", "+"))
}

struct Form {
    is_ec2: bool,
    fields: Vec<(String, String)>,
}

impl Form {
    fn add(&mut self, shape: Shape, value: &Value, name: String) {
        match (shape.definition.kind, shape.item(), value) {
            (Kind::Structure, ..) => {
                for (member, value) in scalars::members(shape, value) {
                    self.add(member, value, format!("{name}.{}", self.name(member)));
                }
            }
            (_, Some(_), Value::Array(items)) if items.is_empty() && !self.is_ec2 => {
                self.fields.push((name, String::new()));
            }
            (_, Some(item), Value::Array(items)) => {
                let prefix = match (shape.usage.flattened, &item.usage.location_name) {
                    _ if self.is_ec2 => name,
                    (false, _) => format!("{name}.{}", item.wire_name_or("member")),
                    (true, None) => name,
                    (true, Some(own)) => {
                        name.rsplit_once('.').map_or(own.clone(), |(up, _)| format!("{up}.{own}"))
                    }
                };
                items.iter().zip(1..).for_each(|(value, n)| self.add(item, value, format!("{prefix}.{n}")));
            }
            (_, Some(item), Value::Object(map)) => {
                let prefix = if shape.usage.flattened { name } else { format!("{name}.entry") };
                let (key_name, value_name) = shape.entry_names();
                for ((key, value), n) in map.iter().zip(1..) {
                    self.fields.push((format!("{prefix}.{n}.{key_name}"), key.clone()));
                    self.add(item, value, format!("{prefix}.{n}.{value_name}"));
                }
            }
            _ => self.fields.push((name, scalars::to_text(shape, value, WireFormat::Iso8601))),
        }
    }

    fn name(&self, member: Shape) -> String {
        let mut name = member.wire_name().to_owned();
        if !self.is_ec2 {
            return name;
        }
        // EC2's model has the names of replies, which start in lower case.
        if let Some(first) = name.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        member.usage.query_name.clone().unwrap_or(name)
    }
}

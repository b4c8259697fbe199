//! The restJson1 and restXml protocols, which spread a structure over the path, the query, the headers and the body.

use aws_smithy_types::base64;
use serde_json::{Map, Value};

use super::message::{form_field, percent_encode, percent_encode_segments};
use super::{Element, Message, Protocol, Response, json, scalars, xml};
use crate::models::definitions::{Encoding, Location};
use crate::timestamp::WireFormat;
use crate::{Error, Kind, Operation, Shape, blob};

pub(super) fn write(operation: &Operation, parameters: &Value) -> Message {
    let http = &operation.definition.http;
    let (path, fixed_query) = http.request_uri.split_once('?').unwrap_or((&http.request_uri, ""));
    let mut message = Message {
        method: http.method.clone(),
        path: path.to_owned(),
        query: fixed_query.split('&').filter(|part| !part.is_empty()).map(str::to_owned).collect(),
        ..Message::default()
    };
    let mut in_body = Map::new();
    for (member, value) in scalars::members(operation.input(), parameters) {
        let name = member.wire_name();
        match member.usage.location {
            Location::Uri => {
                // Braces are percent-encoded, so one label's text is never taken for another label.
                let text = scalars::to_text(member, value, WireFormat::Iso8601);
                message.path = (message.path.replace(&format!("{{{name}}}"), &percent_encode(&text)))
                    .replace(&format!("{{{name}+}}"), &percent_encode_segments(&text));
            }
            Location::Querystring if member.kind() == Kind::Map => {
                // A map cannot replace a part of the query that chooses the operation, or that has its own parameter.
                let is_taken = |key: &str| {
                    fixed_query.split('&').any(|part| part.split('=').next() == Some(key) && !part.is_empty())
                        || scalars::members(operation.input(), parameters).any(|(other, _)| {
                            other.usage.location == Location::Querystring
                                && other.kind() != Kind::Map
                                && other.wire_name() == key
                        })
                };
                for (key, value) in scalars::entries(value).filter(|(key, _)| !is_taken(key)) {
                    message
                        .query
                        .extend(member.item().into_iter().flat_map(|item| query_fields(item, key, value)));
                }
            }
            Location::Querystring => message.query.extend(query_fields(member, name, value)),
            Location::Header if value.as_array().is_some_and(Vec::is_empty) => {}
            Location::Header => message.headers.push((name.to_owned(), header_text(member, value))),
            Location::Headers => {
                let prefix = member.wire_name_or("");
                let header =
                    |(key, value)| Some((format!("{prefix}{key}"), header_text(member.item()?, value)));
                message.headers.extend(scalars::entries(value).filter_map(header));
            }
            Location::Body | Location::StatusCode => {
                _ = in_body.insert(member.name().to_owned(), value.clone())
            }
        }
    }
    write_body(operation, in_body, &mut message);
    match operation.service() {
        // API Gateway otherwise answers in HAL, which its model does not describe.
        "apigateway" => message.default_header("accept", "application/json"),
        "glacier" => message.default_header("x-amz-glacier-version", &operation.service.metadata.api_version),
        _ => {}
    }
    message
}

fn write_body(operation: &Operation, mut in_body: Map<String, Value>, message: &mut Message) {
    let input = operation.input();
    let (shape, value) = match input.payload() {
        Some(payload) => (payload, in_body.swap_remove(payload.name())),
        None => (input, Some(in_body).filter(|fields| !fields.is_empty()).map(Value::from)),
    };
    if is_raw(shape) {
        message.body = value.as_ref().and_then(blob::to_bytes).unwrap_or_default();
    } else if operation.protocol == Protocol::RestXml {
        message.body =
            value.map(|value| xml::write(shape, &value, shape.wire_name())).unwrap_or_default().into();
    } else if has_body(input) {
        message.body = value.map_or("{}".to_owned(), |value| json::to_wire(shape, &value).to_string()).into();
        message.default_header("content-type", "application/json");
    }
}

fn query_fields(shape: Shape, name: &str, value: &Value) -> Vec<String> {
    match (shape.item(), value) {
        (Some(item), Value::Array(items)) => {
            items.iter().flat_map(|value| query_fields(item, name, value)).collect()
        }
        _ => vec![form_field(name, &scalars::to_text(shape, value, WireFormat::Iso8601))],
    }
}

fn header_text(shape: Shape, value: &Value) -> String {
    if let (Some(item), Value::Array(items)) = (shape.item(), value) {
        let quote = |text: String| match item.kind() == Kind::Text && text.contains([',', '"']) {
            true => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
            false => text,
        };
        return Vec::from_iter(items.iter().map(|value| quote(header_text(item, value)))).join(",");
    }
    let text = scalars::to_text(shape, value, WireFormat::Rfc822);
    match shape.usage.encoding {
        _ if shape.is_json_header() => base64::encode(text),
        Some(Encoding::CopySource) => match text.rsplit_once("?versionId=") {
            Some((object, version)) => {
                format!("{}?{}", percent_encode_segments(object), form_field("versionId", version))
            }
            None => percent_encode_segments(&text),
        },
        _ => text,
    }
}

/// Whether the body is this payload's own bytes.
pub(super) fn is_raw(payload: Shape) -> bool {
    matches!(payload.definition.kind, Kind::Blob | Kind::Text)
}

fn has_body(structure: Shape) -> bool {
    structure.members().any(|member| member.usage.location == Location::Body)
}

pub(super) fn read(operation: &Operation, response: &Response) -> Result<Value, Error> {
    let (output, body) = (operation.output(), response.body());
    let mut reply = match output.payload() {
        Some(payload) => Value::from_iter([(payload.name(), read_body(operation, payload, body)?)]),
        None if has_body(output) => read_body(operation, output, body)?,
        None => Map::new().into(),
    };
    let text = |value: &http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    for member in output.members() {
        reply[member.name()] = match member.usage.location {
            Location::StatusCode => response.status().as_u16().into(),
            Location::Header => {
                let values: Vec<_> =
                    response.headers().get_all(member.wire_name()).iter().map(text).collect();
                if values.is_empty() {
                    continue;
                }
                let joined = values.join(", ");
                match member.item() {
                    Some(item) => joined.split(',').map(|it| scalars::read(item, it.trim().into())).collect(),
                    None => scalars::read(member, joined.into()),
                }
            }
            Location::Headers => {
                let prefix = member.wire_name_or("").to_ascii_lowercase();
                let headers = response.headers().iter();
                headers
                    .filter_map(|(name, value)| Some((name.as_str().strip_prefix(&prefix)?, text(value))))
                    .collect()
            }
            Location::Body | Location::Querystring | Location::Uri => continue,
        };
    }
    Ok(reply)
}

fn read_body(operation: &Operation, shape: Shape, body: &[u8]) -> Result<Value, Error> {
    match shape.definition.kind {
        _ if is_raw(shape) => Ok(blob::from_bytes(body)),
        Kind::Document => Ok(serde_json::from_slice(body).unwrap_or_else(|_| blob::from_bytes(body))),
        _ if operation.protocol == Protocol::RestJson => json::read(shape, body),
        _ if body.is_empty() => Ok(Map::new().into()),
        _ => {
            let mut root = Element::parse(body)?;
            // This reply's only member is the root element itself.
            if (operation.service(), operation.name()) == ("s3", "GetBucketLocation") {
                root = Element { children: vec![root], ..Element::default() };
            }
            Ok(xml::read(shape, &root))
        }
    }
}

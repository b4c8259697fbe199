//! S3's XML documents, and a notification on the wire.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::notification::{Destination, Kind};
use super::{Entry, Notification};
use crate::ServiceError;
use crate::wire::{HttpResponse, XML_DECLARATION, element, response};

pub(super) fn document(root: &str, content: &str) -> HttpResponse {
    let namespace = "http://s3.amazonaws.com/doc/2006-03-01/";
    response(
        200,
        "application/xml",
        format!("{XML_DECLARATION}<{root} xmlns=\"{namespace}\">{content}</{root}>"),
    )
}

pub(super) fn write(notification: &Notification, reversed: bool) -> HttpResponse {
    let mut body = String::new();
    for kind in Kind::ALL {
        // Only a seeded entry can have an ARN of no kind. It is served as a function's.
        let kind_of =
            |entry: &Entry| Destination::parse(&entry.destination).map_or(Kind::Function, |to| to.kind);
        let entries = notification.entries.iter().filter(|entry| kind_of(entry) == kind);
        body += &join(entries.map(|entry| write_entry(entry, kind.element(), reversed)), reversed);
    }
    if notification.event_bridge {
        body += "<EventBridgeConfiguration/>";
    }
    document("NotificationConfiguration", &body)
}

fn write_entry(entry: &Entry, kind: &str, reversed: bool) -> String {
    let (id, arn) = (element("Id", &entry.id), element(kind, &entry.destination));
    let events = join(entry.events.iter().map(|event| element("Event", event)), reversed);
    // S3 capitalises the names however they were written, though its API model has them in lower case.
    let rules =
        [("Prefix", &entry.prefix), ("Suffix", &entry.suffix)].into_iter().filter_map(|(name, value)| {
            Some(format!("<FilterRule><Name>{name}</Name>{}</FilterRule>", element("Value", value.as_ref()?)))
        });
    let mut filter = join(rules, reversed);
    if !filter.is_empty() {
        filter = format!("<Filter><S3Key>{filter}</S3Key></Filter>");
    }
    format!("<{kind}Configuration>{id}{arn}{events}{filter}</{kind}Configuration>")
}

fn join(parts: impl DoubleEndedIterator<Item = String>, reversed: bool) -> String {
    if reversed { parts.rev().collect() } else { parts.collect() }
}

pub(super) fn read(body: &[u8]) -> Result<Notification, ServiceError> {
    let Root::NotificationConfiguration(document) =
        quick_xml::de::from_reader(body).map_err(|_| malformed())?;
    let lists =
        [document.topic_configuration, document.queue_configuration, document.cloud_function_configuration];
    let entries = Kind::ALL
        .into_iter()
        .zip(lists)
        .flat_map(|(kind, list)| list.into_iter().map(move |configuration| configuration.into_entry(kind)))
        .collect::<Result<_, _>>()?;
    Ok(Notification { entries, event_bridge: document.event_bridge_configuration.is_some() })
}

pub(super) fn malformed() -> ServiceError {
    let message = "The XML you provided was not well-formed or did not validate against our published schema";
    ServiceError::new(400, "MalformedXML", message)
}

#[derive(Deserialize)]
enum Root {
    NotificationConfiguration(Document),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "PascalCase")]
struct Document {
    #[serde(rename = "@xmlns")]
    _namespace: IgnoredAny,
    topic_configuration: Vec<Configuration>,
    queue_configuration: Vec<Configuration>,
    cloud_function_configuration: Vec<Configuration>,
    event_bridge_configuration: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "PascalCase")]
struct Configuration {
    id: String,
    topic: Option<String>,
    queue: Option<String>,
    cloud_function: Option<String>,
    event: Vec<String>,
    filter: Filter,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "PascalCase")]
struct Filter {
    s3_key: KeyFilter,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "PascalCase")]
struct KeyFilter {
    filter_rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "PascalCase")]
struct Rule {
    name: String,
    value: String,
}

impl Configuration {
    fn into_entry(self, kind: Kind) -> Result<Entry, ServiceError> {
        let destination = match (kind, self.topic, self.queue, self.cloud_function) {
            (Kind::Topic, Some(arn), None, None)
            | (Kind::Queue, None, Some(arn), None)
            | (Kind::Function, None, None, Some(arn))
                if !self.event.is_empty() =>
            {
                arn
            }
            _ => return Err(malformed()),
        };
        if Destination::parse(&destination).is_none_or(|parsed| parsed.kind != kind) {
            return Err(ServiceError::invalid_argument("The ARN could not be parsed")
                .argument(kind.element(), &destination));
        }

        let mut entry = Entry { id: self.id, destination, events: self.event, prefix: None, suffix: None };
        for Rule { name, value } in self.filter.s3_key.filter_rule {
            let refuse =
                |message: &str| ServiceError::invalid_argument(message).argument("FilterRule.Name", &name);
            let which = name.to_lowercase();
            let slot = match which.as_str() {
                "prefix" => &mut entry.prefix,
                "suffix" => &mut entry.suffix,
                _ => return Err(refuse("filter rule name must be either prefix or suffix")),
            };
            if slot.replace(value).is_some() {
                return Err(refuse(&format!("Cannot specify more than one {which} rule in a filter.")));
            }
        }
        Ok(entry)
    }
}

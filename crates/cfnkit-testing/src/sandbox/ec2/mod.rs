//! EC2's `Describe` calls. A call that can be paged always has a second page, once it has two items.

mod setup;

use serde_json::{Value, json};

pub use self::setup::Ec2Item;
use crate::wire::{Form, HttpRequest, HttpResponse, action, form, xml_response};
use crate::{Answer, Call, CallContext, Operation, REGION, Service, ServiceError};

type List = fn(&Ec2, &Form) -> Result<Vec<Value>, ServiceError>;

/// Each call, the element that holds its items, its largest `MaxResults` if it has pages, and its items.
const CALLS: &[(&str, &str, Option<usize>, List)] = &[
    ("DescribeAccountAttributes", "accountAttributeSet", None, |it, _| Ok(it.attributes())),
    ("DescribeAddresses", "addressesSet", None, |it, _| Ok(it.all(Ec2Item::Address))),
    ("DescribeAvailabilityZones", "availabilityZoneInfo", None, |it, _| Ok(it.zones())),
    ("DescribeInstanceTypeOfferings", "instanceTypeOfferingSet", Some(1000), Ec2::offerings),
    ("DescribeInstanceTypes", "instanceTypeSet", Some(100), |_, _| Ok(instance_types())),
    ("DescribeInstances", "reservationSet", Some(1000), |it, form| Ok(it.instances(form))),
    ("DescribeInternetGateways", "internetGatewaySet", Some(1000), |it, _| {
        Ok(it.all(Ec2Item::InternetGateway))
    }),
    ("DescribeVpcs", "vpcSet", Some(1000), |it, _| Ok(it.all(Ec2Item::Vpc))),
];

/// With their vCPUs, and in no order, as EC2 promises none.
const INSTANCE_TYPES: &[(&str, u32)] = &[
    ("m7g.12xlarge", 48),
    ("t3.small", 2),
    ("g5.xlarge", 4),
    ("m7g.large", 2),
    ("m7g.metal", 64),
    ("m5.large", 2),
    ("inf2.xlarge", 4),
    ("m7g.2xlarge", 8),
    ("c7g.xlarge", 4),
    ("t3.micro", 2),
];

pub(super) struct Ec2 {
    /// In the order that EC2 lists them.
    zones: Vec<Zone>,
    items: Vec<(Ec2Item, Value)>,
    default_vpc: Option<String>,
}

struct Zone {
    name: String,
    id: String,
    kind: &'static str,
    state: String,
    lacks: Vec<String>,
}

impl Service for Ec2 {
    fn signing_name(&self) -> &'static str {
        "ec2"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let action = action(request).filter(|action| CALLS.iter().any(|call| call.0 == action))?;
        Some(Call::new(Operation::DescribeEc2, action))
    }

    fn format_error(&self, error: ServiceError, _: &Call, _: &HttpRequest) -> HttpResponse {
        let code = match error.code.as_str() {
            "AccessDenied" => "UnauthorizedOperation",
            "SlowDown" => "RequestLimitExceeded",
            code => code,
        };
        let content = json!({"Errors": {"Error": {"Code": code, "Message": error.message}}});
        xml_response(error.status, "Response", &content)
    }

    fn answer(&mut self, call: &Call, request: &HttpRequest, _: &CallContext) -> Answer {
        let (action, form) = (call.resource.as_str(), &form(request));
        let &(_, set, max_size, list) =
            CALLS.iter().find(|call| call.0 == action).expect("the call is served");
        let (mut items, token) = page(filter(list(self, form)?, form)?, form, max_size)?;
        if action == "DescribeInstances" {
            items = items.into_iter().map(|instance| json!({"instancesSet": [instance]})).collect();
        }
        let output = json!({"requestId": "sandbox", set: items, "nextToken": token});
        Ok(xml_response(200, &format!("{action}Response"), &output))
    }
}

impl Ec2 {
    fn all(&self, kind: Ec2Item) -> Vec<Value> {
        self.items.iter().filter(|item| item.0 == kind).map(|item| item.1.clone()).collect()
    }

    /// As in an account that hides the instances which a service manages.
    fn instances(&self, form: &Form) -> Vec<Value> {
        let with_managed = form.get("IncludeManagedResources").is_some_and(|it| it == "true");
        let mut instances = self.all(Ec2Item::Instance);
        instances.retain(|it| with_managed || it["operator"]["managed"] != true);
        instances
    }

    /// Has no `supported-platforms`, which AWS has deprecated.
    fn attributes(&self) -> Vec<Value> {
        let vpc = self.default_vpc.as_deref().unwrap_or("none");
        vec![json!({"attributeName": "default-vpc", "attributeValueSet": [{"attributeValue": vpc}]})]
    }

    fn zones(&self) -> Vec<Value> {
        let show = |Zone { name, id, kind, state, .. }: &Zone| json!({"zoneName": name, "zoneId": id, "zoneType": kind, "zoneState": state});
        self.zones.iter().map(show).collect()
    }

    fn offerings(&self, form: &Form) -> Result<Vec<Value>, ServiceError> {
        let kind = form.get("LocationType").map_or("region", String::as_str);
        let places = match kind {
            "region" => vec![(REGION, &[][..])],
            "availability-zone" => {
                self.zones.iter().map(|zone| (zone.name.as_str(), &zone.lacks[..])).collect()
            }
            _ => return Err(invalid("LocationType")),
        };
        let offerings = places.into_iter().flat_map(|(place, lacks)| {
            let offered =
                INSTANCE_TYPES.iter().filter(|(name, _)| !lacks.iter().any(|lacked| lacked == name));
            offered
                .map(move |(name, _)| json!({"instanceType": name, "locationType": kind, "location": place}))
        });
        Ok(offerings.collect())
    }
}

fn instance_types() -> Vec<Value> {
    INSTANCE_TYPES
        .iter()
        .map(|(name, vcpus)| json!({"instanceType": name, "vCpuInfo": {"defaultVCpus": vcpus}}))
        .collect()
}

fn filter(mut items: Vec<Value>, form: &Form) -> Result<Vec<Value>, ServiceError> {
    for (number, name) in
        (1..).map_while(|number| Some((number, form.get(&format!("Filter.{number}.Name"))?)))
    {
        let field = match name.as_str() {
            "instance-type" => "/instanceType",
            "instance-state-name" => "/instanceState/name",
            "is-default" => "/isDefault",
            "location" => "/location",
            _ => return Err(ServiceError::unsupported(&format!("one with the filter {name}"))),
        };
        let values: Vec<_> = (1..).map_while(|n| form.get(&format!("Filter.{number}.Value.{n}"))).collect();
        items.retain(|item| {
            let found = item.pointer(field).map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into));
            found.is_some_and(|found| values.contains(&&found))
        });
    }
    Ok(items)
}

/// The first page has half the items, whatever was asked for.
fn page(
    mut items: Vec<Value>,
    form: &Form,
    max_size: Option<usize>,
) -> Result<(Vec<Value>, Option<String>), ServiceError> {
    let number =
        |name: &str| form.get(name).map(|text| text.parse::<usize>().map_err(|_| invalid(name))).transpose();
    let (asked, start) = (number("MaxResults")?, number("NextToken")?.unwrap_or(0));
    if asked.is_some_and(|asked| asked < 5 || Some(asked) > max_size) {
        return Err(invalid("MaxResults"));
    }
    let Some(max_size) = max_size else { return Ok((items, None)) };
    let end = items.len().min(start.saturating_add(items.len().div_ceil(2).min(asked.unwrap_or(max_size))));
    let token = (end < items.len()).then(|| end.to_string());
    Ok((items.drain(start.min(end)..end).collect(), token))
}

fn invalid(what: &str) -> ServiceError {
    ServiceError::new(400, "InvalidParameterValue", format!("The value of '{what}' is invalid"))
}

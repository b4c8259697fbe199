//! The types of parameters.

use cfnkit_schema::nearest;

use super::pattern;

/// AWS's types of which every value has one shape: the name, what a value is called, and a pattern.
const SHAPES: [(&str, &str, &str); 9] = [
    (ZONE, "a zone name, such as us-east-1a", "[a-z]{2,}(-[a-z0-9]+){2,}"),
    (INSTANCE_TYPE, "an instance type, such as m7g.large", INSTANCE_TYPE_SHAPE),
    ("AWS::EC2::Image::Id", "an image id, such as ami-0a1b2c3d", "ami-[0-9a-f]+"),
    ("AWS::EC2::Instance::Id", "an instance id, such as i-0a1b2c3d", "i-[0-9a-f]+"),
    ("AWS::EC2::SecurityGroup::Id", "a security group id, such as sg-0a1b2c3d", "sg-[0-9a-f]+"),
    ("AWS::EC2::Subnet::Id", "a subnet id, such as subnet-0a1b2c3d", "subnet-[0-9a-f]+"),
    ("AWS::EC2::Volume::Id", "a volume id, such as vol-0a1b2c3d", "vol-[0-9a-f]+"),
    ("AWS::EC2::VPC::Id", "a VPC id, such as vpc-0a1b2c3d", "vpc-[0-9a-f]+"),
    ("AWS::Route53::HostedZone::Id", "a hosted zone id, such as Z0A1B2C3D", "Z[0-9A-Z]+"),
];
/// The other types that a value, or each item of a `List<…>`, can have.
const SHAPELESS: [&str; 5] = [
    "String",
    "Number",
    "AWS::EC2::KeyPair::KeyName",
    "AWS::EC2::SecurityGroup::GroupName",
    "AWS::SSM::Parameter::Name",
];
const INSTANCE_TYPE_SHAPE: &str = r"[a-z0-9-]+\.[a-z0-9-]+";
/// The longest name that the provider takes.
const MAX_INSTANCE_TYPE_LENGTH: usize = 64;
const NUMBER: &str = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?";
const ZONE: &str = "AWS::EC2::AvailabilityZone::Name";
const INSTANCE_TYPE: &str = "AWS::EC2::InstanceType";

/// A parameter's `Type`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Type {
    /// As written, such as `List<AWS::EC2::Subnet::Id>`.
    pub(super) name: String,
    /// What the value is, or each item of a list.
    pub item: Item,
    /// Whether the value is items joined by commas.
    pub is_list: bool,
}

/// What one value is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Item {
    /// Any text.
    #[default]
    Text,
    /// A whole or decimal number.
    Number,
    /// The name of one of the region's zones.
    Zone,
    /// An instance type that the region offers.
    InstanceType,
    /// The id or name of anything else that exists in the account.
    Existing,
    /// The name of an SSM parameter, which holds the value.
    SsmName,
}

impl Type {
    pub(super) fn named(name: &str) -> Self {
        let item = match item_name(name) {
            "Number" => Item::Number,
            ZONE => Item::Zone,
            INSTANCE_TYPE => Item::InstanceType,
            other if other.starts_with("AWS::SSM::Parameter::Value<") => Item::SsmName,
            other if other.starts_with("AWS::") => Item::Existing,
            _ => Item::Text,
        };
        Self { name: name.into(), item, is_list: name == "CommaDelimitedList" || name.starts_with("List<") }
    }

    /// Whether it is one that CloudFormation documents, or an instance type. SSM may hold a value of any type.
    pub(super) fn is_known(&self) -> bool {
        self.name == "CommaDelimitedList"
            || self.item == Item::SsmName && self.name.ends_with('>')
            || item_names().any(|name| name == item_name(&self.name))
    }

    /// The known type that this one is most likely a slip for.
    pub(super) fn nearest_known(&self) -> Option<String> {
        match self.name.strip_prefix("List<") {
            Some(item) => nearest(item.trim_end_matches('>'), item_names()).map(|it| format!("List<{it}>")),
            None => nearest(&self.name, item_names().chain(["CommaDelimitedList"])).map(str::to_owned),
        }
    }

    /// The items of a list, or the one value of anything else.
    pub fn items<'v>(&self, value: &'v str) -> Vec<&'v str> {
        if self.is_list { value.split(',').map(str::trim).collect() } else { vec![value] }
    }

    /// Whether `value` is empty, or a list of empty items.
    pub(super) fn is_blank(&self, value: &str) -> bool {
        self.items(value).iter().all(|item| item.is_empty())
    }

    /// What an item is called, and the pattern that every item matches.
    pub(super) fn shape(&self) -> Option<(&'static str, &'static str)> {
        let known = SHAPES.iter().find(|(name, ..)| *name == item_name(&self.name));
        let number = (self.item == Item::Number).then_some(("a number", NUMBER));
        known.map(|&(_, noun, pattern)| (noun, pattern)).or(number)
    }
}

/// Whether `name` is written as an instance type is, such as `m7g.large`.
pub fn is_instance_type(name: &str) -> bool {
    name.len() <= MAX_INSTANCE_TYPE_LENGTH && pattern::matches(INSTANCE_TYPE_SHAPE, name) == Some(true)
}

fn item_names<'n>() -> impl Iterator<Item = &'n str> {
    SHAPES.into_iter().map(|(name, ..)| name).chain(SHAPELESS)
}

fn item_name(name: &str) -> &str {
    name.strip_prefix("List<").and_then(|rest| rest.strip_suffix('>')).unwrap_or(name)
}

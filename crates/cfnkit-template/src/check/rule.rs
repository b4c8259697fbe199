//! Findings, and the rules that they come under.

use std::collections::BTreeSet;
use std::fmt;

use crate::Diagnostic;

/// The result of checking one template.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Everything that is wrong, from top to bottom.
    pub findings: Vec<Finding>,
    /// The types of the custom resources whose properties were not checked, as no catalog describes them.
    pub skipped_types: BTreeSet<String>,
}

/// One thing that `check` found.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    /// The kind of thing.
    pub rule: Rule,
    /// Where it is, and the fix.
    pub diagnostic: Diagnostic,
}

macro_rules! rules {
    ($($(#[$doc:meta])* $rule:ident = $name:literal,)*) => {
        /// A kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Rule {
            $($(#[$doc])* $rule,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            /// Its name on the command line and in reports.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)*
                }
            }
        }
    };
}

rules! {
    /// The template cannot be read or expanded.
    Template = "template",
    /// The file has no resources.
    NoResources = "no-resources",
    /// The template uses the language, and does not name the macro.
    MissingTransform = "missing-transform",
    /// A YAML alias or merge key would be refused before the macro runs.
    YamlAlias = "yaml-alias",
    /// The template is too large to go into the macro or to come out of it.
    MacroSize = "macro-size",
    /// A variable or a call is in a value that the SAM CLI reads before the macro runs.
    SamReadsFirst = "sam-reads-first",
    /// A function of cfnkit's is written as a YAML tag.
    ShortTag = "short-tag",
    /// The macro's name, a call or a deployment's mark is written so that cfnkit would not see it.
    Spelling = "spelling",
    /// SAM would make a function of a deployment before the macro sees it.
    TransformOrder = "transform-order",
    /// An extended parameter contradicts itself, its type or its condition.
    Parameter = "parameter",
    /// A type's name is misspelt, or its provider does not serve it.
    Type = "type",
    /// A property is unknown, missing or has the wrong kind of value.
    Property = "property",
    /// An attribute is unknown, or is text where a list belongs or the reverse.
    Attribute = "attribute",
    /// A `Ref` stands where a result was meant, and gives an id.
    OpaqueRef = "opaque-ref",
    /// A secret's dynamic reference stands where CloudFormation does not resolve it.
    SecretReference = "secret-reference",
    /// A password is deleted while something that uses it remains.
    PasswordLifetime = "password-lifetime",
    /// A notification may be made before S3 may send to its destination.
    Permission = "permission",
    /// A notification's prefix or suffix matches none of the keys that were meant.
    DeadFilter = "dead-filter",
    /// Two notifications match the same event on the same key.
    Overlap = "overlap",
    /// Something else in the template writes all the notifications of a notification's bucket.
    OwnNotifications = "own-notifications",
    /// A deployment's function lacks the tag that lets the provider in.
    Tag = "tag",
    /// Something else may publish `$LATEST` while it holds a deployment.
    OtherPublisher = "other-publisher",
    /// A trigger would run a deployment's code while `$LATEST` holds it.
    LatestTraffic = "latest-traffic",
    /// The two versions of a weighted alias have different dead-letter queues.
    DeadLetterQueue = "dead-letter-queue",
    /// The two deployments of a weighted alias are the same.
    SameDeployment = "same-deployment",
    /// SAM builds two deployments of one function from the same source.
    SharedCode = "shared-code",
    /// A deployment's code is a path that nothing uploads.
    LocalCode = "local-code",
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

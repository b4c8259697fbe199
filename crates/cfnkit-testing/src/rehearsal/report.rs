//! What a rehearsal found.

use serde::{Deserialize, Serialize};

use super::Scenario;

/// The result of a rehearsal. It prints as a table, and serializes as `cfnkit rehearse --json` does.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[must_use = "call `assert_passed`, or look at the rows"]
#[non_exhaustive]
pub struct Report {
    /// The type that was rehearsed.
    pub resource_type: String,
    passed: bool,
    /// One for each scenario.
    #[serde(rename = "Scenarios")]
    pub rows: Vec<Row>,
    /// What is wrong with the logs of all the scenarios together.
    pub log_findings: Vec<Finding>,
    /// Whether the provider was seen to change anything. If not, only its replies were put to the test.
    pub changed_world: bool,
}

/// How one scenario went.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Row {
    /// What was played.
    pub scenario: Scenario,
    /// The result.
    pub verdict: Verdict,
    /// What the stack would have suffered: the first finding of each harm, in order.
    pub findings: Vec<Finding>,
    /// What else is worth knowing, such as why it was skipped.
    pub notes: Vec<String>,
    /// All that the provider wrote to stdout and stderr.
    #[serde(skip)]
    pub logs: String,
    #[serde(skip)]
    pub(super) leaked_url: bool,
    #[serde(skip)]
    pub(super) changed_world: bool,
}

/// The result of one scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Verdict {
    /// The replies and the world were right.
    Passed,
    /// The replies were right, and the world could not be observed.
    Unobserved,
    /// There are findings.
    Failed,
    /// It was not played.
    Skipped,
}

/// One thing that a stack would have suffered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub harm: Harm,
    /// The harm in plain words.
    pub consequence: &'static str,
    /// The evidence.
    pub detail: String,
}

/// A kind of harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Harm {
    /// A request got no reply.
    Hang,
    /// A reply broke the protocol.
    BadReply,
    /// A Create or Update with good properties failed.
    DeploymentFails,
    /// A request of a rollback failed.
    RollbackFails,
    /// The Delete of a resource that the stack no longer uses failed three times.
    CleanupFails,
    /// The Delete of the live resource failed.
    DeletionFails,
    /// Two deliveries of one request succeeded with different physical ids.
    TwoIds,
    /// Something outlived the stack.
    Orphan,
    /// Something that the stack still uses is gone.
    LiveDeleted,
    /// A rollback succeeded and left the change in place.
    NotRestored,
    /// Something that was there before the stack is changed or gone.
    NeighbourHarmed,
    /// An Update left out an attribute.
    AttributeLost,
    /// The invalid properties got `SUCCESS`.
    InvalidAccepted,
    /// A `ResponseURL`'s signature was logged.
    UrlLeaked,
}

impl Finding {
    pub(super) fn new(harm: Harm, detail: &str) -> Self {
        let consequence = match harm {
            Harm::Hang => "the stack hangs until ServiceTimeout",
            Harm::BadReply => "the reply breaks CloudFormation's protocol",
            Harm::DeploymentFails => "a good deployment fails",
            Harm::RollbackFails => "rollback fails",
            Harm::CleanupFails => "cleanup fails, and the stack abandons the resource",
            Harm::DeletionFails => "the stack cannot be deleted",
            Harm::TwoIds => "one request gets two ids, and the stack deletes only one",
            Harm::Orphan => "orphan left",
            Harm::LiveDeleted => "the live resource is deleted",
            Harm::NotRestored => "rollback leaves the change in place",
            Harm::NeighbourHarmed => "something that was there before is harmed",
            Harm::AttributeLost => "Fn::GetAtt fails",
            Harm::InvalidAccepted => "invalid properties are deployed",
            Harm::UrlLeaked => "signed URL in the logs",
        };
        Self { harm, consequence, detail: escape_controls(detail) }
    }
}

impl Row {
    pub(super) fn new(scenario: Scenario, verdict: Verdict) -> Self {
        Self {
            scenario,
            verdict,
            findings: Vec::new(),
            notes: Vec::new(),
            logs: String::new(),
            leaked_url: false,
            changed_world: false,
        }
    }

    /// Keeps only the first finding of each harm.
    pub(super) fn find(&mut self, finding: Finding) {
        self.verdict = Verdict::Failed;
        if self.findings.iter().all(|earlier| earlier.harm != finding.harm) {
            self.findings.push(finding);
        }
    }

    pub(super) fn note(&mut self, note: &str) {
        let note = escape_controls(note);
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

/// Spells out the control characters in a script's or a provider's text, which could otherwise drive a terminal.
pub(super) fn escape_controls(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

impl Report {
    pub(super) fn new(resource_type: String, rows: Vec<Row>) -> Self {
        let leak = rows.iter().find(|row| row.leaked_url).map(|row| {
            let detail =
                format!("first in {}; whoever reads it can answer for the resource", row.scenario.name());
            Finding::new(Harm::UrlLeaked, &detail)
        });
        Self {
            resource_type,
            passed: leak.is_none() && rows.iter().all(|row| row.findings.is_empty()),
            changed_world: rows.iter().any(|row| row.changed_world),
            log_findings: leak.into_iter().collect(),
            rows,
        }
    }

    /// Whether nothing was found. Scenarios may have been skipped or unobserved.
    pub fn passed(&self) -> bool {
        self.passed
    }

    /// Panics with the table if anything was found.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed, "the rehearsal failed\n\n{self}");
    }

    /// Like [`assert_passed`](Self::assert_passed), and also panics if a scenario was skipped or unobserved.
    #[track_caller]
    pub fn assert_complete(&self) {
        self.assert_passed();
        let is_complete = self.rows.iter().all(|row| row.verdict == Verdict::Passed);
        assert!(is_complete, "the rehearsal was not complete\n\n{self}");
    }
}

//! Plays one scenario, once for each of its variations, and sums the plays up in a row.

use std::io;

use futures_util::stream::{self, StreamExt, TryStreamExt};

use super::scenario::Variations;
use super::script::Script;
use super::stack::{self, Stack};
use super::{Rehearsal, Row, Scenario, Verdict};

/// A provider that polls can make any number of calls.
const MAX_INTERRUPTED_CALLS: usize = 50;
/// Most of an interrupted play is spent waiting, so a few at once do not make each other late.
const PARALLEL_PLAYS: usize = 4;

/// What one stack went through.
pub(super) struct Play {
    pub(super) row: Row,
    /// Why the provider's effects could not all be seen.
    pub(super) blind_spot: Option<String>,
    /// The most calls that any one request could have been interrupted at.
    pub(super) max_calls: usize,
}

impl Rehearsal<'_> {
    pub(super) async fn row(&self, scenario: Scenario, script: &Script) -> io::Result<Row> {
        if let Some(key) = scenario.lacks(script) {
            let notes = vec![format!("the script has no {key}")];
            return Ok(Row { notes, ..Row::new(scenario, Verdict::Skipped) });
        }
        let mut first = self.play(scenario, script, 0).await?;
        let last = match scenario.variations(script) {
            Variations::Count(count) => count - 1,
            // Each interruption would only repeat what the undisturbed play found.
            Variations::EachCall if !first.row.findings.is_empty() => 0,
            Variations::EachCall if first.max_calls > MAX_INTERRUPTED_CALLS => {
                let calls = first.max_calls;
                first.row.note(&format!(
                    "only the first {MAX_INTERRUPTED_CALLS} of {calls} calls were interrupted"
                ));
                MAX_INTERRUPTED_CALLS
            }
            Variations::EachCall => first.max_calls,
        };
        let others = stream::iter(1..=last).map(|variation| self.play(scenario, script, variation));
        let mut plays = vec![first];
        let parallel = if self.endpoint.is_some() { 1 } else { PARALLEL_PLAYS };
        plays.extend(others.buffered(parallel).try_collect::<Vec<_>>().await?);
        Ok(sum_up(scenario, plays))
    }

    async fn play(&self, scenario: Scenario, script: &Script, variation: usize) -> io::Result<Play> {
        let unique = &uuid::Uuid::new_v4().simple().to_string()[..8];
        let script = script.with_unique(unique);
        let mut stack =
            Stack::new(self, scenario, &script, format!("{}{unique}", stack::NAME_PREFIX)).await?;
        let ending = scenario.play(&mut stack, &script, variation).await;
        stack.into_play(ending)
    }
}

fn sum_up(scenario: Scenario, plays: Vec<Play>) -> Row {
    let is_observed = plays.iter().all(|play| play.blind_spot.is_none());
    let mut sum = Row::new(scenario, if is_observed { Verdict::Passed } else { Verdict::Unobserved });
    for Play { row, blind_spot, .. } in plays {
        row.findings.into_iter().for_each(|finding| sum.find(finding));
        row.notes.iter().chain(&blind_spot).for_each(|note| sum.note(note));
        sum.logs += &row.logs;
        sum.leaked_url |= row.leaked_url;
        sum.changed_world |= row.changed_world;
    }
    sum
}

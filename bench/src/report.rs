//! The two Markdown tables: the figures, and each target beside its result.

use crate::provider::Provider;
use crate::sample::{Metric, Sample};
use crate::suite::{Benchmark, Target, memory_size};

pub struct Results {
    pub benchmark: &'static Benchmark,
    pub medians: Vec<(Provider, Sample)>,
}

impl Results {
    fn metrics(&self) -> Vec<Metric> {
        Metric::ALL.into_iter().filter(|&metric| self.medians[0].1.get(metric).is_some()).collect()
    }

    fn figure(&self, provider: Provider, metric: Metric) -> f64 {
        let median = self.medians.iter().find(|(measured, _)| *measured == provider);
        median.and_then(|(_, sample)| sample.get(metric)).expect("a target is about something measured")
    }

    /// The cells for one target: the measure, the result, the target and whether it is met.
    fn judge(&self, target: &Target) -> [String; 4] {
        let (measure, result, target, met) = match *target {
            Target::Beats(peer, metric, times) => {
                let ratio = self.figure(peer, metric) / self.figure(Provider::Cfnkit, metric);
                let measure = format!("{}, {} / cfnkit", metric.name(), peer.name());
                (measure, format!("{ratio:.1}x"), format!("at least {times}x"), ratio >= times)
            }
            Target::FitsMemorySize => return self.judge(&Target::AtMost(Metric::Memory, memory_size())),
            Target::AtMost(metric, limit) => {
                let figure = self.figure(Provider::Cfnkit, metric);
                let target = format!("at most {}", metric.show(limit));
                (metric.name().into(), metric.show(figure), target, figure <= limit)
            }
        };
        [measure, result, target, if met { "yes" } else { "**no**" }.into()]
    }
}

/// A table for each run of results that have the same metrics.
pub fn figures(results: &[Results]) -> String {
    results.chunk_by(|one, next| one.metrics() == next.metrics()).map(table).collect::<Vec<_>>().join("\n\n")
}

fn table(results: &[Results]) -> String {
    let metrics = results[0].metrics();
    let mut rows = Vec::new();
    for results in results {
        for (provider, sample) in &results.medians {
            let cell = |&metric| sample.get(metric).map_or_else(String::new, |figure| metric.show(figure));
            let cells: Vec<_> = metrics.iter().map(cell).collect();
            rows.push(format!(
                "| {} | {} | {} |",
                results.benchmark.title,
                provider.name(),
                cells.join(" | ")
            ));
        }
    }
    let headings = metrics.iter().map(|metric| metric.name()).collect::<Vec<_>>().join(" | ");
    let alignment = "--:|".repeat(metrics.len());
    format!("| Work | Provider | {headings} |\n|---|---|{alignment}\n{}", rows.join("\n"))
}

pub fn targets(results: &[Results]) -> String {
    let mut rows = Vec::new();
    for results in results {
        for target in results.benchmark.targets {
            rows.push(format!("| {} | {} |", results.benchmark.title, results.judge(target).join(" | ")));
        }
    }
    format!("| Work | Measure | Result | Target | Met |\n|---|---|--:|---|---|\n{}", rows.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::Provider::{Cdk, Cfnkit};
    use crate::sample::Metric::Time;
    use crate::suite::SUITE;

    #[test]
    fn a_target_is_met_up_to_its_limit_and_missed_past_it() {
        let time = |figure| Sample::default().with(Time, figure);
        let results =
            Results { benchmark: &SUITE[0], medians: vec![(Cfnkit, time(10.0)), (Cdk, time(250.0))] };
        let judge = |target| results.judge(&target);
        assert_eq!(
            judge(Target::Beats(Cdk, Time, 25.0)),
            ["Time, CDK / cfnkit", "25.0x", "at least 25x", "yes"]
        );
        assert_eq!(judge(Target::Beats(Cdk, Time, 26.0))[3], "**no**");
        assert_eq!(judge(Target::AtMost(Time, 10.0)), ["Time", "10.0 ms", "at most 10.0 ms", "yes"]);
        assert_eq!(judge(Target::AtMost(Time, 9.0))[3], "**no**");
    }
}

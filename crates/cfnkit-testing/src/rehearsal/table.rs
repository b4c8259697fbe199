//! A report as people read it.

use std::fmt::{self, Display, Formatter};

use super::{Finding, Report, Scenario, Verdict};

const MAX_CHARACTERS: usize = 500;
const VERDICTS: [Verdict; 4] = [Verdict::Passed, Verdict::Failed, Verdict::Unobserved, Verdict::Skipped];

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Unobserved => "unobserved",
            Self::Failed => "FAILED",
            Self::Skipped => "skipped",
        })
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let in_logs = if self.log_findings.is_empty() { Verdict::Passed } else { Verdict::Failed };
        let rows: Vec<_> = (self.rows.iter())
            .map(|row| (row.scenario.name(), row.verdict, lines(&row.findings, &row.notes)))
            .chain([("logs", in_logs, lines(&self.log_findings, &[]))])
            .collect();
        let name_width = Scenario::all().map(|scenario| scenario.name().len()).into_iter().max().unwrap_or(0);
        let verdict_width = rows.iter().map(|row| row.1.to_string().len()).max().unwrap_or(0);

        writeln!(f, "{}", self.resource_type)?;
        for (name, verdict, lines) in &rows {
            let mut margin = format!("  {name:name_width$}  {verdict:verdict_width$}");
            if lines.is_empty() {
                writeln!(f, "{}", margin.trim_end())?;
            }
            for line in lines {
                writeln!(f, "{margin}  {line}")?;
                margin = " ".repeat(margin.len());
            }
        }

        let counts = VERDICTS.into_iter().filter_map(|verdict| {
            let count = rows.iter().filter(|row| row.1 == verdict).count();
            (count > 0).then(|| format!("{count} {}", verdict.to_string().to_lowercase()))
        });
        write!(f, "{}.", counts.collect::<Vec<_>>().join(", "))?;
        if self.passed() && !self.changed_world {
            write!(f, " The provider was not seen to change anything, so only its replies were judged.")?;
        }
        writeln!(f)
    }
}

fn lines(findings: &[Finding], notes: &[String]) -> Vec<String> {
    let findings =
        findings.iter().flat_map(|it| [it.consequence.into(), format!("  {}", shorten(&it.detail))]);
    findings.chain(notes.iter().map(|note| shorten(note))).collect()
}

fn shorten(text: &str) -> String {
    text.chars().take(MAX_CHARACTERS).chain(text.chars().nth(MAX_CHARACTERS).map(|_| '…')).collect()
}

//! `Custom::InstanceTypes`.

use cfnkit::{Context, Error, Result};
use cfnkit_types::lookups::instance_types::{Attributes, Properties};

use super::distinct;
use super::ec2::Ec2;

pub(crate) async fn read(cx: &Context, properties: Properties) -> Result<Attributes> {
    let ec2 = Ec2::new(cx).await?;
    let mut offered = ec2.offered_types().await?;
    offered.sort_by(|a, b| rank(a).cmp(&rank(b)));
    let patterns = distinct(properties.candidates.iter().map(|pattern| &pattern.0));
    let found = patterns.iter().flat_map(|pattern| offered.iter().filter(|name| matches(pattern, name)));
    let available: Vec<_> = distinct(found).into_iter().map(str::to_owned).collect();
    let first = available.first().cloned().ok_or_else(|| {
        Error::new(format!("{} offers none of {}.", ec2.region(), patterns.join(", ")))
            .advise("Add to Candidates, or use another region.")
    })?;
    Ok(Attributes { available, first })
}

/// By family, then by size, with the bare-metal sizes last.
fn rank(name: &str) -> (&str, usize, &str) {
    const SMALL: [&str; 6] = ["nano", "micro", "small", "medium", "large", "xlarge"];
    let (family, size) = name.split_once('.').unwrap_or((name, ""));
    let multiple = || Some(SMALL.len() + size.strip_suffix("xlarge")?.parse::<usize>().ok()?);
    (family, SMALL.iter().position(|it| *it == size).or_else(multiple).unwrap_or(usize::MAX), size)
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    between
        .and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)))
        .is_some()
}

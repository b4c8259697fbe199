/// The candidate that `given` is most likely a slip for, if any is close.
pub fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing costs the product of the lengths, and nothing this long is a slip for a name.
    if given.len() > 128 {
        return None;
    }
    let given = given.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let abbreviates = given.len() >= 3 && candidate.contains(&given);
        strsim::normalized_damerau_levenshtein(&given, &candidate) + if abbreviates { 0.5 } else { 0.0 }
    };
    candidates
        .into_iter()
        .map(|candidate| (likeness(candidate), candidate))
        .filter(|(likeness, _)| *likeness >= 0.6)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, candidate)| candidate)
}

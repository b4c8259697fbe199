//! The least and the most of a number, a length or a count.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Bounds {
    pub min: Option<f64>,
    pub max: Option<f64>,
}

impl Bounds {
    pub fn is_set(self) -> bool {
        self != Self::default()
    }

    /// What is wanted, such as `2 to 3`, if `amount` is outside it.
    pub fn missed_by(self, amount: f64) -> Option<String> {
        if self.min.is_none_or(|min| amount >= min) && self.max.is_none_or(|max| amount <= max) {
            return None;
        }
        match (self.min, self.max) {
            (Some(min), Some(max)) if min == max => Some(format!("exactly {min}")),
            (Some(min), Some(max)) => Some(format!("{min} to {max}")),
            (Some(min), None) => Some(format!("at least {min}")),
            (None, max) => max.map(|max| format!("at most {max}")),
        }
    }

    /// The same, for a `count` of things that are each called `noun`.
    pub fn missed_count(self, count: usize, noun: &str) -> Option<String> {
        let plural = if self.max.or(self.min) == Some(1.0) { "" } else { "s" };
        self.missed_by(count as f64).map(|wanted| format!("{wanted} {noun}{plural}"))
    }
}

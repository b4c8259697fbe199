//! What a password is made of, and the draw.

use cfnkit::{Error, Problems, Result};
use serde_json::json;

use super::properties::Properties;

/// The only symbol that RDS, Redshift and ElastiCache all take. A shell needs no quotes around it.
const SYMBOLS: &str = "-";
const DEFAULT_LENGTH: usize = 30;
/// The defaults of the first release. A password that was made with them still meets its properties.
const FORMER_SYMBOLS: &str = "+-._";
const FORMER_DEFAULT_LENGTH: usize = 32;

pub(super) struct Recipe {
    length: usize,
    salt: String,
    classes: Vec<Class>,
    /// The digest that the same properties had under the former defaults.
    former_digest: Option<String>,
}

struct Class {
    property: &'static str,
    characters: Vec<char>,
    least: usize,
}

impl Recipe {
    pub(super) fn of(properties: &Properties) -> Self {
        let excludes_symbols = properties.exclude_characters.as_ref().is_some_and(|it| it.contains(SYMBOLS));
        let needs_other_symbols = excludes_symbols && properties.min_symbols > Some(0);
        let mut recipe = Self::with(
            properties,
            if needs_other_symbols { FORMER_SYMBOLS } else { SYMBOLS },
            DEFAULT_LENGTH,
        );
        recipe.former_digest = Some(Self::with(properties, FORMER_SYMBOLS, FORMER_DEFAULT_LENGTH).digest());
        recipe
    }

    /// Any change to a class would rotate every password at its next update.
    fn with(properties: &Properties, symbols: &str, default_length: usize) -> Self {
        let excluded = properties.exclude_characters.as_deref().unwrap_or_default();
        let class = |property, all: &str, least: Option<u16>| {
            let characters: Vec<_> = all.chars().filter(|c| !excluded.contains(*c)).collect();
            Class { property, least: least.map_or(characters.len().min(1), usize::from), characters }
        };
        let classes = vec![
            class("MinLower", "abcdefghijklmnopqrstuvwxyz", properties.min_lower),
            class("MinUpper", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", properties.min_upper),
            class("MinDigits", "0123456789", properties.min_digits),
            class("MinSymbols", symbols, properties.min_symbols),
        ];
        let least: usize = classes.iter().map(|class| class.least).sum();
        let length =
            properties.length.map_or(least.clamp(default_length, FORMER_DEFAULT_LENGTH), usize::from);
        Self { length, salt: properties.salt.clone().unwrap_or_default(), classes, former_digest: None }
    }

    /// Whether a password whose recipe has this `digest` is the one that the properties ask for.
    pub(super) fn made(&self, digest: &str) -> bool {
        self.digest() == digest || self.former_digest.as_deref() == Some(digest)
    }

    pub(super) fn check(&self, problems: &mut Problems) {
        for class in self.classes.iter().filter(|class| class.least > 0 && class.characters.is_empty()) {
            problems.add(class.property, "cannot be met, as ExcludeCharacters leaves no such character");
        }
        let least: usize = self.classes.iter().map(|class| class.least).sum();
        if least > self.length {
            problems.add("Length", format!("must be at least {least}, the sum of the minimums"));
        }
        if self.alphabet().len() < 2 {
            problems.add("ExcludeCharacters", "must leave at least two characters");
        }
    }

    /// Equal for properties that differ only in spelling, such as a default written out.
    pub(super) fn digest(&self) -> String {
        let class = |class: &Class| json!([String::from_iter(&class.characters), class.least]);
        cfnkit::state::digest(json!([
            self.length,
            self.salt,
            self.classes.iter().map(class).collect::<Vec<_>>()
        ]))
    }

    /// A new password, from the operating system's random source.
    pub(super) fn generate(&self) -> Result<String> {
        self.draw(&mut || getrandom::u32().map_err(|error| Error::new(format!("No randomness: {error}."))))
    }

    fn draw(&self, random: &mut impl FnMut() -> Result<u32>) -> Result<String> {
        let alphabet = self.alphabet();
        let required =
            self.classes.iter().flat_map(|class| std::iter::repeat_n(&class.characters, class.least));
        let mut password = Vec::new();
        for choices in required.chain(std::iter::repeat(&alphabet)).take(self.length) {
            password.push(choices[below(choices.len(), random)?]);
        }
        // A command would take a leading `-` for an option, and some databases want a letter first.
        let letters: Vec<_> = (0..self.length).filter(|at| password[*at].is_ascii_alphabetic()).collect();
        let fixed = letters.len().min(1);
        if fixed == 1 {
            password.swap(0, letters[below(letters.len(), random)?]);
        }
        for at in fixed..self.length {
            password.swap(at, at + below(self.length - at, random)?);
        }
        Ok(String::from_iter(password))
    }

    fn alphabet(&self) -> Vec<char> {
        self.classes.iter().flat_map(|class| &class.characters).copied().collect()
    }
}

/// Each number below `bound` is as likely as the others: a draw from the last, partial run is thrown away.
fn below(bound: usize, random: &mut impl FnMut() -> Result<u32>) -> Result<usize> {
    let bound = u32::try_from(bound)?;
    loop {
        let draw = random()?;
        if draw < u32::MAX - u32::MAX % bound {
            return Ok((draw % bound) as usize);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::Value;

    use super::*;

    fn draws(properties: Value, count: usize) -> Vec<String> {
        let recipe = Recipe::of(&serde_json::from_value(properties).unwrap());
        let mut seeded = fastrand::Rng::with_seed(7);
        (0..count).map(|_| recipe.draw(&mut || Ok(seeded.u32(..))).unwrap()).collect()
    }

    #[test]
    fn minimums_are_met_exclusions_win_and_a_letter_comes_first() {
        let properties = json!({"Length": 9, "MinDigits": 3, "MinSymbols": 3, "ExcludeCharacters": "0O1lI-"});
        for password in draws(properties, 2000) {
            let count = |is: fn(&char) -> bool| password.chars().filter(is).count();
            assert_eq!(password.len(), 9);
            assert!(count(char::is_ascii_digit) >= 3 && count(char::is_ascii_punctuation) >= 3, "{password}");
            assert!(
                count(char::is_ascii_lowercase) >= 1 && count(char::is_ascii_uppercase) >= 1,
                "{password}"
            );
            assert_eq!(count(|c| "0O1lI-".contains(*c)), 0, "{password}");
            assert!(password.starts_with(char::is_alphabetic), "{password}");
        }
    }

    #[test]
    fn no_character_is_favoured() {
        let free = json!({"Length": 1000, "MinLower": 0, "MinUpper": 0, "MinDigits": 0, "MinSymbols": 0});
        let mut counts = BTreeMap::new();
        draws(free, 252).concat().chars().for_each(|c| *counts.entry(c).or_insert(0) += 1);
        assert_eq!(counts.len(), 63);
        assert!(counts.values().all(|count| (3700..4300).contains(count)), "{counts:?}");
    }

    #[test]
    fn a_required_character_is_as_likely_in_any_place_after_the_first() {
        let mut counts = [0; 4];
        for password in draws(json!({"Length": 4}), 6000) {
            counts[password.find(char::is_numeric).unwrap()] += 1;
        }
        assert!(counts[1..].iter().all(|count| (1850..2150).contains(count)), "{counts:?}");
    }

    #[test]
    fn a_draw_that_would_favour_low_numbers_is_thrown_away() {
        let mut source = [u32::MAX, u32::MAX - 3, 65].into_iter();
        assert_eq!(below(66, &mut || Ok(source.next().unwrap())).unwrap(), 65);
    }
}

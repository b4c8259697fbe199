//! Values that look random but are derived, so that no state is needed to repeat them.
//!
//! **The derivation is permanent.** Stacks name resources with these values, and any change would replace
//! those resources. All integers in it are big-endian.
//!
//! 1. The key is the SHA-256 of these fields, each as UTF-8 after its length in 8 bytes: `cfnkit`, the
//!    function's name, the owner, `Refresh` (empty if absent) and, for `RandomStr`, `Length` in decimal and
//!    the alphabet, sorted by code point and without repeats.
//! 2. `Uuid` is the key's first 16 bytes, with the version and variant bits of a version 4 UUID.
//! 3. For `RandomStr`, draw `i` (from 0) is the first 4 bytes of the SHA-256 of the key and `i` in 8 bytes.
//!    With `n` characters in the alphabet, a draw below the largest multiple of `n` that is at most 2³²
//!    picks character `draw % n`, and any other is skipped.

use cfnkit_schema::{Problem, Problems};
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};

/// What tells one call from another with the same properties.
pub(super) struct Seed<'a> {
    pub owner: &'a str,
    pub refresh: &'a str,
}

impl Seed<'_> {
    fn key(&self, function: &str, inputs: &[&str]) -> [u8; 32] {
        let mut hash = Sha256::new();
        for field in ["cfnkit", function, self.owner, self.refresh].iter().chain(inputs) {
            hash.update((field.len() as u64).to_be_bytes());
            hash.update(field);
        }
        hash.finalize().into()
    }
}

/// Gives random-looking text that differs for each resource and stays the same until a property changes.
/// It is not a secret: anyone who knows the stack's id can compute it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct RandomStr {
    /// The number of characters.
    #[serde(default = "default_length")]
    #[schemars(range(min = 1, max = 1024))]
    length: usize,
    /// The characters to draw from, all written out: there are no ranges. Each is equally likely, even if
    /// it is repeated.
    #[serde(default = "default_alphabet")]
    #[schemars(length(min = 1, max = 1024))]
    alphabet: String,
}

fn default_length() -> usize {
    16
}

/// Valid in nearly every AWS name, a bucket's included.
fn default_alphabet() -> String {
    "abcdefghijklmnopqrstuvwxyz0123456789".to_owned()
}

pub(super) fn random_str(RandomStr { length, alphabet }: RandomStr, seed: Seed) -> Result<String, Problems> {
    if ["a-z", "A-Z", "0-9", "a-f", "A-F"].iter().any(|range| alphabet.contains(range)) {
        let message =
            "seems to hold a range, which is not expanded: write out every character, with any hyphen last";
        return Err(Problem::new("Alphabet", message).into());
    }
    let mut alphabet: Vec<char> = alphabet.chars().collect();
    alphabet.sort_unstable();
    alphabet.dedup();

    let key = seed.key("RandomStr", &[&length.to_string(), &String::from_iter(&alphabet)]);
    let draws = (0u64..).map(|index| {
        let block = Sha256::new().chain_update(key).chain_update(index.to_be_bytes()).finalize();
        u32::from_be_bytes([block[0], block[1], block[2], block[3]])
    });
    Ok(draws.filter_map(|draw| pick(&alphabet, draw)).take(length).collect())
}

/// Skips the highest draws, which would favour the start of the alphabet.
fn pick(alphabet: &[char], draw: u32) -> Option<char> {
    let (draw, size) = (u64::from(draw), alphabet.len() as u64);
    (draw < (1 << 32) / size * size).then(|| alphabet[(draw % size) as usize])
}

/// Gives a UUID, in the form of version 4, that differs for each resource and stays the same until `Refresh`
/// changes. It is not a secret: anyone who knows the stack's id can compute it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Uuid {}

pub(super) fn uuid(_: Uuid, seed: Seed) -> Result<String, Problems> {
    let key = seed.key("Uuid", &[]);
    Ok(uuid::Builder::from_random_bytes(std::array::from_fn(|index| key[index])).into_uuid().to_string())
}

#[cfg(test)]
mod tests {
    use super::pick;

    #[test]
    fn a_draw_past_the_last_whole_round_of_the_alphabet_is_skipped() {
        assert_eq!(pick(&['a', 'b', 'c'], u32::MAX - 1), Some('c'));
        assert_eq!(pick(&['a', 'b', 'c'], u32::MAX), None);
        assert_eq!(pick(&['a', 'b'], u32::MAX), Some('b'));
    }
}

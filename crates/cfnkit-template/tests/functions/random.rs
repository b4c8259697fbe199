use std::collections::HashSet;

use serde_json::json;

use crate::{call, function, refusal};

/// These came from a separate implementation of the documented derivation. They must never change.
#[test]
fn the_derivation_is_permanent() {
    assert_eq!(call("RandomStr", json!({})), "4n2juztgtrelf6uj");
    assert_eq!(
        call("RandomStr", json!({"Length": "40", "Alphabet": "XYé01", "Refresh": "2"})),
        "X0100X00X1YX110Y1Y001101Y000XY00Y11éXX1Y"
    );
    assert_eq!(call("Uuid", json!({})), "2c779594-c456-40f8-8fc8-3faf3ad8a017");
    assert_eq!(call("Uuid", json!({"Refresh": "2"})), "5d479c36-2bd0-4d85-bca9-ccacdb799b48");
}

#[test]
fn each_owner_and_refresh_has_its_own_value() {
    for name in ["RandomStr", "Uuid"] {
        let seeds = [("a", ""), ("b", ""), ("a", "bc"), ("ab", "c")];
        let values =
            seeds.map(|(owner, refresh)| function(name).call(&json!({"Refresh": refresh}), owner).unwrap());
        assert_eq!(HashSet::from(values).len(), seeds.len(), "{name}");
    }
}

#[test]
fn the_spelling_of_the_properties_does_not_change_the_value() {
    assert_eq!(
        call("RandomStr", json!({"Alphabet": "abc"})),
        call("RandomStr", json!({"Alphabet": "ccbaa", "Length": "16", "Refresh": ""})),
    );
}

#[test]
fn characters_are_equally_likely() {
    let draw = |refresh| call("RandomStr", json!({"Length": 1000, "Alphabet": "aaaabc", "Refresh": refresh}));
    let text: String = (0..30).map(|refresh| draw(refresh).as_str().unwrap().to_owned()).collect();
    for letter in ['a', 'b', 'c'] {
        assert!(text.matches(letter).count().abs_diff(10_000) < 300, "{letter}");
    }
}

#[test]
fn an_unusable_length_or_alphabet_is_refused() {
    for length in ["0", "-1", "1025", "1.5"] {
        assert!(refusal("RandomStr", json!({"Length": length})).starts_with("Length "));
    }
    for alphabet in ["", "a-z0-9"] {
        assert!(refusal("RandomStr", json!({"Alphabet": alphabet})).starts_with("Alphabet "));
    }
}

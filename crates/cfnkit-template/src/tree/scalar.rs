//! Scalars as they were written, and what CloudFormation's YAML 1.1 makes of them.

use std::borrow::Cow;

/// A value that is neither a map nor a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar<'a> {
    /// As written, without quotes and escapes: `1.10` stays `1.10`.
    pub raw: Cow<'a, str>,
    /// What it stands for.
    pub kind: Kind,
}

/// What a scalar stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `null`, `~` or nothing.
    Null,
    /// `true` or `false`; in YAML also `yes`, `no`, `on` and `off`.
    Bool,
    /// A number.
    Number,
    /// Text.
    Text,
    /// Text that YAML has without quotes, and gets back so: some readers see a date in `2010-09-09`.
    Bare,
}

impl<'a> Scalar<'a> {
    /// Text, whatever it looks like.
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self { raw: text.into(), kind: Kind::Text }
    }

    /// What YAML makes of `raw` without quotes.
    pub(crate) fn unquoted(raw: Cow<'a, str>) -> Self {
        let kind = match &*raw {
            "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
            word if boolean(word).is_some() => Kind::Bool,
            word if decimal(word).is_some() => Kind::Number,
            _ => Kind::Bare,
        };
        Self { raw, kind }
    }

    /// As JSON spells it, which is also the text that a resource is sent: `yes` is `true`, `0x10` is `16`.
    pub fn canonical(&self) -> Cow<'_, str> {
        match self.kind {
            Kind::Null => "null".into(),
            Kind::Bool if boolean(&self.raw) == Some(true) => "true".into(),
            Kind::Bool => "false".into(),
            Kind::Number => decimal(&self.raw).map_or(Cow::Borrowed(&self.raw), Cow::Owned),
            Kind::Text | Kind::Bare => Cow::Borrowed(&self.raw),
        }
    }
}

fn boolean(word: &str) -> Option<bool> {
    match word {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// A YAML 1.1 number in JSON's notation, with every digit of a decimal kept.
fn decimal(word: &str) -> Option<String> {
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    // Read as octal, one account id in thirty would become another.
    let is_account_id = word.len() == 12 && word.starts_with('0') && is_digits(word);
    if is_account_id
        || !(starts_with_digit(unsigned) || word.strip_prefix('.').is_some_and(starts_with_digit))
    {
        return None;
    }
    let digits = without_underscores(unsigned)?;
    let magnitude = match digits.split_once('.') {
        Some((whole, fraction)) => float(whole, fraction)?,
        None => integer(&digits)?,
    };
    Some(if word.starts_with('-') { format!("-{magnitude}") } else { magnitude })
}

/// Underscores may group digits, but not those of an exponent or of base 60, and may not split a `0x`.
fn without_underscores(word: &str) -> Option<String> {
    let digits = word.replace('_', "");
    if ["0x", "0b"].iter().any(|prefix| digits.starts_with(prefix)) {
        return (!word.starts_with("0_")).then_some(digits);
    }
    let (whole, fraction) = word.split_once('.').unwrap_or((word, ""));
    let tails = [whole.split_once(':'), fraction.split_once(['e', 'E'])];
    (!tails.iter().flatten().any(|(_, tail)| tail.contains('_'))).then_some(digits)
}

fn integer(digits: &str) -> Option<String> {
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => return base_ten(digits),
    };
    let number = u128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    Some(number.to_string())
}

fn float(whole: &str, tail: &str) -> Option<String> {
    let (fraction, exponent) = tail.split_at(tail.find(['e', 'E']).unwrap_or(tail.len()));
    let signed_exponent =
        exponent.get(1..).filter(|_| !whole.contains(':')).and_then(|rest| rest.strip_prefix(['-', '+']));
    let fraction = if fraction.is_empty() { "0" } else { fraction };
    if !is_digits(fraction) || !(exponent.is_empty() || signed_exponent.is_some_and(is_digits)) {
        return None;
    }
    let whole = whole.trim_start_matches('0');
    let whole =
        if whole.starts_with(|c| c != ':') { base_ten(whole) } else { base_ten(&format!("0{whole}")) };
    Some(format!("{}.{fraction}{exponent}", whole?))
}

/// Digits as they are, or base 60: `1:30` is 90.
fn base_ten(digits: &str) -> Option<String> {
    let Some((first, rest)) = digits.split_once(':') else {
        return is_digits(digits).then(|| digits.to_owned());
    };
    let total = rest.split(':').try_fold(first.parse::<u128>().ok()?, |total, part| {
        let part = part.parse().ok().filter(|value| *value < 60 && part.len() <= 2 && is_digits(part))?;
        total.checked_mul(60)?.checked_add(part)
    });
    Some(total?.to_string())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

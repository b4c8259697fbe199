//! Functions that put values in order.

use cfnkit_schema::Problems;
use schemars::JsonSchema;
use serde::Deserialize;

use super::decimal::Decimal;

/// Sorts a list. Every item is kept, spelt as it was; items that are equal stay in their order.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Sort {
    /// The list to sort.
    values: Vec<String>,
    /// The direction: `ascending` unless given.
    order: Option<Order>,
    /// Whether to sort as exact decimal numbers, which every item must then be. Otherwise items sort as
    /// text, by Unicode code point: `10` before `9`, and `Z` before `a`.
    #[serde(default)]
    numeric: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Order {
    Ascending,
    Descending,
}

pub(super) fn sort(Sort { values, order, numeric }: Sort) -> Result<Vec<String>, Problems> {
    let order = order.unwrap_or(Order::Ascending);
    if !numeric {
        return Ok(sorted(&values, &values, order));
    }
    let paths = (0..).map(|index| format!("Values[{index}]"));
    let keys = numbers(paths.zip(&values), "remove it, or leave Numeric out to sort as text")?;
    Ok(sorted(&values, &keys, order))
}

fn sorted<K: Ord>(values: &[String], keys: &[K], order: Order) -> Vec<String> {
    let mut pairs: Vec<_> = keys.iter().zip(values).collect();
    pairs.sort_by(|(left, _), (right, _)| match order {
        Order::Ascending => left.cmp(right),
        Order::Descending => right.cmp(left),
    });
    pairs.into_iter().map(|(_, value)| value.clone()).collect()
}

/// Compares two decimal numbers of any size exactly, giving `true` or `false`. Anything else is refused,
/// never compared as text; and a version such as `1.10` is the number 1.1.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Compare {
    /// A number, such as `12`, `-0.5` or `1e3`. Quote one of more than 15 digits, which a JSON or YAML
    /// reader may round.
    left: String,
    /// How `Left` must relate to `Right`.
    operator: Operator,
    /// A number, written as for `Left`.
    right: String,
}

#[derive(Deserialize, JsonSchema)]
enum Operator {
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = ">=")]
    AtLeast,
}

pub(super) fn compare(Compare { left, operator, right }: Compare) -> Result<String, Problems> {
    let sides = [("Left".to_owned(), &left), ("Right".to_owned(), &right)];
    let sides = numbers(sides, "to order text, use Sort")?;
    let ordering = sides[0].cmp(&sides[1]);
    let holds = match operator {
        Operator::Less => ordering.is_lt(),
        Operator::AtMost => ordering.is_le(),
        Operator::Greater => ordering.is_gt(),
        Operator::AtLeast => ordering.is_ge(),
    };
    Ok(holds.to_string())
}

/// Reads each text as a number, or names the path of every one that is not.
fn numbers<'a>(
    texts: impl IntoIterator<Item = (String, &'a String)>,
    advice: &str,
) -> Result<Vec<Decimal>, Problems> {
    let (mut numbers, mut problems) = (Vec::new(), Problems::default());
    for (path, text) in texts {
        match Decimal::parse(text) {
            Some(number) => numbers.push(number),
            None => problems.add(path, format!("must be a number such as 12 or -0.5: {advice}")),
        }
    }
    problems.into_result().map(|()| numbers)
}

//! A JMESPath expression whose cost is known to be small before it runs.

use jmespath::ast::Ast;
use jmespath::{ErrorReason, Expression, Variable};
use serde_json::Value;

const MAX_LENGTH: usize = 256;
/// The parser recurses at each of these.
const OPENERS: [char; 5] = ['[', '(', '{', '!', '&'];
const MAX_OPENERS: usize = 32;
const MAX_SEPARATOR_LENGTH: usize = 8;
/// Cloud Control gives at most 256 KB, so this bounds both time and memory.
const MAX_GROWTH: f64 = 32.0;

pub struct Selection(Expression<'static>);

impl Selection {
    /// The error is the rest of a sentence.
    pub fn new(text: &str) -> Result<Self, String> {
        if text.chars().count() > MAX_LENGTH || text.matches(OPENERS).count() > MAX_OPENERS {
            return Err(format!("must have at most {MAX_LENGTH} characters and {MAX_OPENERS} brackets"));
        }
        let expression = jmespath::compile(text).map_err(|error| {
            format!("is not JMESPath at character {}: {}", error.offset + 1, error.reason)
        })?;
        if growth(expression.as_ast()) > MAX_GROWTH {
            return Err(format!(
                "could multiply the data more than {MAX_GROWTH} times; split it into several names, and give \
                 join a literal separator of at most {MAX_SEPARATOR_LENGTH} characters"
            ));
        }
        Ok(Self(expression))
    }

    /// The error is the rest of a sentence, and quotes none of `properties`.
    pub fn apply(&self, properties: &Value) -> Result<Value, String> {
        let text = self.0.as_str();
        let found = self.0.search(properties).map_err(|error| match error.reason {
            ErrorReason::Runtime(reason) => format!("({text}) failed: {reason}"),
            ErrorReason::Parse(_) => format!("({text}) gives no valid value"),
        })?;
        // A property may be an empty list, but a filter that leaves one has missed.
        let is_empty = found.as_array().is_some_and(Vec::is_empty);
        if found.is_null() || (is_empty && is_projection(self.0.as_ast())) {
            return Err(format!("({text}) matches nothing"));
        }
        serde_json::to_value(&*found).map_err(|error| format!("({text}) failed: {error}"))
    }
}

fn is_projection(node: &Ast) -> bool {
    match node {
        Ast::Subexpr { rhs, .. } => is_projection(rhs),
        _ => matches!(node, Ast::Projection { .. }),
    }
}

/// Roughly how many times larger than its input anything that `node` computes can be.
fn growth(node: &Ast) -> f64 {
    match node {
        Ast::Identity { .. } | Ast::Field { .. } | Ast::Index { .. } | Ast::Slice { .. } => 1.0,
        Ast::Literal { value, .. } => leaves(value),
        Ast::Expref { ast: node, .. }
        | Ast::Flatten { node, .. }
        | Ast::Not { node, .. }
        | Ast::ObjectValues { node, .. } => growth(node),
        Ast::And { lhs, rhs, .. }
        | Ast::Or { lhs, rhs, .. }
        | Ast::Comparison { lhs, rhs, .. }
        | Ast::Condition { predicate: lhs, then: rhs, .. } => growth(lhs).max(growth(rhs)),
        Ast::Subexpr { lhs, rhs, .. } | Ast::Projection { lhs, rhs, .. } => growth(lhs) * growth(rhs),
        Ast::MultiList { elements, .. } => elements.iter().map(growth).sum::<f64>().max(1.0),
        Ast::MultiHash { elements, .. } => {
            elements.iter().map(|pair| growth(&pair.value)).sum::<f64>().max(1.0)
        }
        Ast::Function { name, args, .. } => {
            let own = match (name.as_str(), args.first()) {
                ("join", Some(Ast::Literal { value, .. }))
                    if value.as_string().is_some_and(|it| it.len() <= MAX_SEPARATOR_LENGTH) =>
                {
                    2.0
                }
                ("join", _) => f64::INFINITY,
                // Each pass doubles the backslashes.
                ("to_string", _) => 2.0,
                ("merge", _) => args.len().max(1) as f64,
                _ => 1.0,
            };
            own * args.iter().map(growth).product::<f64>()
        }
    }
}

fn leaves(literal: &Variable) -> f64 {
    let count: f64 = match literal {
        Variable::Array(items) => items.iter().map(|item| leaves(item)).sum(),
        Variable::Object(fields) => fields.values().map(|field| leaves(field)).sum(),
        _ => 1.0,
    };
    count.max(1.0)
}

//! Extended parameters: what they accept, what they become, and what is refused.

mod answers;
mod compiling;
mod given;
mod mistakes;

use cfnkit_template::evaluate::Inputs;
use cfnkit_template::{Node, read, to_json};
use cfnkit_types::LANGUAGE;
use serde_json::Value;

const EXAMPLE: &str = include_str!("../../../../examples/bring-your-own-vpc/template.yaml");

/// A template whose parameter `P` is `declaration`. `Simple` suits a rule, and `Mapped` does not.
fn around(declaration: &str) -> String {
    format!(
        "Parameters:
  Mode: {{Type: String, Default: lazy}}
  P: {declaration}
Mappings: {{Modes: {{busy: {{Kind: big}}, lazy: {{Kind: small}}}}}}
Conditions:
  Busy: !Equals [!Ref Mode, busy]
  Simple: !Not [!Not [!Condition Busy]]
  Mapped: !Equals [!FindInMap [Modes, !Ref Mode, Kind], big]
Resources: {{Queue: {{Type: AWS::SQS::Queue}}}}
"
    )
}

fn inputs(values: &[(&str, &str)]) -> Inputs {
    let values = values.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Inputs { values, ..Inputs::default() }
}

fn compiled(source: &str) -> Node<'_> {
    let mut template = read(source).unwrap();
    LANGUAGE.compile_parameters(&mut template).unwrap();
    template
}

fn json(node: &Node) -> Value {
    serde_json::from_str(&to_json(node)).unwrap()
}

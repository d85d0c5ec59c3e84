//! Lets `verify` search the pack, by the meaning that `meaning.rules` states.

use treewright::verify::Inputs;
use treewright::{Host, Tree};

use crate::rules::{self, Outcome, Value, ValueKind};

pub fn host() -> Host {
    Host::new().with_evaluation(evaluate)
}

fn evaluate(value: &Value, inputs: &Inputs) -> Result<Outcome, String> {
    let mut leaves = Vec::new();
    value.for_each(|part: &Value| {
        if let ValueKind::Leaf { origin, .. } = part.kind() {
            leaves.push((*origin, inputs.int(format_args!("#{}", origin.0))));
        }
    });
    let outcome = rules::evaluate(value, &leaves.into_iter().collect()).map_err(|fault| fault.to_string())?;
    outcome.ok_or_else(|| "widths do not fit, or an operand traps".into())
}

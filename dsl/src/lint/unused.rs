//! Variables and functions that nothing reads.

use std::collections::HashSet;

use super::{Declaration, Lints};
use crate::program::{FunctionId, FunctionKind, Span, Symbol};

impl Lints<'_> {
    pub(super) fn unused_variables(&mut self, body: &Declaration<'_>) {
        let names = &self.program.names;
        let named = body.locals.iter().skip(usize::from(body.matches_its_parameter));
        for local in named.filter(|local| names.uses(Symbol::Local(local.span)).next().is_none()) {
            let name = &local.name;
            if !name.starts_with('_') {
                self.warn(local.span, format!("`{name}` is never used"), format!("write `_` or `_{name}`"));
            }
        }
    }

    /// A function is used if it is `pub`, or if calls lead to it from something that is used.
    pub(super) fn unused_functions(&mut self) {
        let program = self.program;
        let public = program.functions.iter().map(|function| &function.header).filter(|header| header.public);
        let roots = public
            .chain(program.rules.iter().map(|rule| &rule.header))
            .chain(program.lowering_rules.iter().map(|rule| &rule.header))
            .chain(program.batches.iter().map(|batch| &batch.header))
            .chain(program.contexts.iter().map(|context| &context.header))
            .chain(program.inferences.iter().map(|inference| &inference.header));
        let meanings = program.functions.iter().filter(|function| function.is_meaning());
        let roots = roots.chain(meanings.map(|meaning| &meaning.header)).map(|header| header.span);
        let mut pending: Vec<Span> =
            roots.chain(program.promises.iter().map(|promise| promise.span)).collect();
        let mut used = HashSet::new();
        while let Some(item) = pending.pop() {
            for mention in program.names.within(item) {
                if let Symbol::Function(id) = mention.symbol
                    && used.insert(id)
                {
                    pending.push(program[id].header.span);
                }
            }
        }
        for (id, function) in FunctionId::all(program) {
            let header = &function.header;
            if header.pack == program.root() && !used.contains(&id) {
                let noun = match function.kind {
                    FunctionKind::Plain | FunctionKind::Extern => "function",
                    FunctionKind::Const => "constant",
                    FunctionKind::Param => "parameter",
                    FunctionKind::Pattern => "pattern",
                    FunctionKind::Lowering | FunctionKind::Meaning { .. } => continue,
                    FunctionKind::Property | FunctionKind::EagerProperty => "property",
                };
                let message = format!("the {noun} `{}` is never used", header.name);
                self.warn(header.name_span, message, "remove it, or make it `pub`");
            }
        }
    }
}

//! Texts that tell whether a declaration in a loaded file is the one that was compiled. The macro embeds
//! them, and the interpreter uses the compiled item only where its own text is the same.

use std::collections::BTreeMap;

use crate::core::Expr;
use crate::program::{Function, FunctionKind, Program, TypeDef};
use crate::text::{TokenKind, tokens};

/// What the Rust type of a declared type depends on.
pub fn layout(program: &Program, definition: &TypeDef) -> String {
    let variants = definition.variants.iter().map(|variant| {
        let fields = variant.fields.iter().map(|field| program.type_name(&field.ty));
        format!(" {}({}) {}", variant.name, fields.collect::<Vec<_>>().join(", "), variant.compared().len())
    });
    // The forms of a mirror are compiled too.
    let declaration = if definition.foreign.is_some() { program.text(definition.header.span) } else { "" };
    let forms = tokens(declaration).into_iter().filter(|token| token.kind != TokenKind::Comment);
    let forms = forms.map(|token| format!(" {}", token.text));
    format!("{:?}{}", definition.shape, variants.chain(forms).collect::<String>())
}

/// The types that a function takes and returns.
pub fn signature(program: &Program, function: &Function) -> String {
    let params: Vec<String> = function.params().iter().map(|param| program.type_name(&param.ty)).collect();
    format!("({}) -> {}", params.join(", "), program.type_name(&function.result))
}

/// The source of the root pack's eager properties, and of all that they call in that pack.
pub fn eager_source(program: &Program) -> String {
    let mut pending: Vec<&Function> =
        program.functions.iter().filter(|function| function.kind == FunctionKind::EagerProperty).collect();
    let mut texts = BTreeMap::new();
    while let Some(Function { header, body, .. }) = pending.pop() {
        if header.pack == program.root() && texts.insert(&header.name, program.text(header.span)).is_none() {
            let callees = body.iter().flat_map(Expr::descendants).filter_map(Expr::callee);
            pending.extend(callees.map(|callee| &program[callee]));
        }
    }
    texts.into_values().collect()
}

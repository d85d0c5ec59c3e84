//! A pack's interface: its `pub` items without their bodies, in the language's own syntax. An importing
//! crate parses this in place of the pack, which is many times longer.

use std::fmt::Write;

use crate::program::{Effects, Function, FunctionKind, Header, Program, Shape};

/// What a function of an interface has for a body, with its effects as arguments.
pub(crate) const IMPORTED: &str = "imported";

const UNORDERED: &str = " unordered";

/// The interface of the program's root pack.
pub fn interface(program: &Program) -> String {
    let exported = |header: &Header| header.public && header.pack == program.root();
    let mut lines: Vec<String> = Vec::new();
    for definition in program.types.iter().filter(|definition| exported(&definition.header)) {
        let lines_of = program.text(definition.header.span).lines().map(str::trim);
        match definition.shape {
            Shape::Id | Shape::Extern => lines.push(program.text(definition.header.span).to_owned()),
            _ => lines.extend(lines_of.filter(|line| !line.starts_with("///")).map(str::to_owned)),
        }
    }
    let functions = program.functions.iter().filter(|function| exported(&function.header));
    lines.extend(functions.map(|function| with_effects(program, function)));
    for inference in program.inferences.iter().filter(|inference| exported(&inference.header)) {
        let by = inference.by.map(|by| format!("by {}", program[by].header.name)).unwrap_or_default();
        lines.push(format!(
            "pub inference {} over {} {by} {{}}",
            inference.header.name,
            program.type_name(&inference.fact)
        ));
    }
    for context in program.contexts.iter().filter(|context| exported(&context.header)) {
        let (ty, tree) = (program.type_name(&context.ty), program.type_name(&context.tree));
        lines.push(format!("pub context {}: {ty} = {IMPORTED} over {tree} {{}}", context.header.name));
    }
    let mut named = |headers: Vec<&Header>, keyword: &str, rest: &str| {
        let headers = headers.into_iter().filter(|header| exported(header));
        lines.extend(headers.map(|header| format!("pub {keyword} {}{rest}", header.name)));
    };
    named(program.rules.iter().map(|rule| &rule.header).collect(), "rule", " { _ => 0 }");
    named(program.batches.iter().map(|batch| &batch.header).collect(), "batch", ": once {}");
    named(program.pipelines.iter().map(|pipeline| &pipeline.header).collect(), "pipeline", " {}");
    lines.join("\n")
}

fn with_effects(program: &Program, function: &Function) -> String {
    let mut line = signature(program, function);
    let body = match function.kind {
        FunctionKind::Extern => return line,
        FunctionKind::Pattern => "_ if ",
        // An importer only calls it.
        FunctionKind::Lowering => {
            line = line.replacen("lowering", "fn", 1);
            ""
        }
        FunctionKind::Meaning { .. } => {
            line = line.replacen("meaning", "fn", 1).trim_end_matches(UNORDERED).to_owned();
            ""
        }
        FunctionKind::Plain | FunctionKind::Const | FunctionKind::Param => "",
        FunctionKind::Property | FunctionKind::EagerProperty => "",
    };
    let Effects { fresh, fallible, builds, charges, reads_param, .. } = function.effects;
    let _ = write!(line, " = {body}{IMPORTED}({fresh}, {fallible}, {builds}, {charges}, {reads_param})");
    line
}

/// The declaration of a function without its body.
pub fn signature(program: &Program, function: &Function) -> String {
    let name = &function.header.name;
    let public = if function.header.public { "pub " } else { "" };
    let (params, result) = match function.params() {
        [matched] if function.kind == FunctionKind::Pattern => (&function.fields[..], &matched.ty),
        params => (params, &function.result),
    };
    let params = params.iter().map(|param| format!("{}: {}", param.name, program.type_name(&param.ty)));
    let (params, result) = (params.collect::<Vec<_>>().join(", "), program.type_name(result));
    let keyword = match function.kind {
        FunctionKind::Const => return format!("{public}const {name}: {result}"),
        FunctionKind::Param => return format!("{public}param {name}: {result}"),
        FunctionKind::Plain => "fn",
        FunctionKind::Extern => "extern fn",
        FunctionKind::Property => "property",
        FunctionKind::EagerProperty => "eager property",
        FunctionKind::Pattern => "pattern",
        FunctionKind::Lowering => "lowering",
        FunctionKind::Meaning { unordered: false } => "meaning",
        FunctionKind::Meaning { unordered: true } => {
            return format!("{public}meaning {name}({params}) -> {result}{UNORDERED}");
        }
    };
    format!("{public}{keyword} {name}({params}) -> {result}")
}

//! Ties the declarations of a checked program to compiled trees and functions, by name.

use std::path::Path;

use treewright_dsl::fingerprint::{eager_source, layout, signature};
use treewright_dsl::program::{FunctionKind, Header, Program, Shape, TypeDef};
use treewright_dsl::{Diagnostic, Diagnostics};

use super::{CompiledPack, Reflection};
use crate::interpret::machine::Bindings;
use crate::interpret::value::NO_RUST;

pub(super) struct Bound {
    pub(super) bindings: Bindings,
    /// By pack, the compiled one that it is.
    pub(super) compiled: Vec<Option<&'static CompiledPack>>,
    /// The pack of which the root is a copy.
    pub(super) original: Option<&'static CompiledPack>,
}

/// Binds each pack that is one of `known`. A root pack that is none, but declares the types of one as that
/// does, is a copy of it: it works on the same nodes and calls the same externs.
pub(super) fn bind(
    program: &mut Program,
    known: &[&'static CompiledPack],
    is_lenient: bool,
) -> Result<Bound, Diagnostics> {
    let with_key = |key: &str| known.iter().copied().find(|known| known.reflection.key == key);
    let packs: Vec<Option<&CompiledPack>> = program.packs.iter().map(|pack| with_key(&pack.key)).collect();
    let is_imported =
        |known: &CompiledPack| program.packs.iter().any(|pack| pack.key == known.reflection.key);
    let lookalike =
        known.iter().copied().find(|known| !is_imported(known) && resembles(program, &known.reflection));
    let edited = lookalike.and_then(|original| differing_type(program, &original.reflection));
    let original = lookalike.filter(|_| edited.is_none());
    let host = |header: &Header| {
        packs[header.pack.0]
            .or(original.filter(|_| header.pack == program.root()))
            .map(|pack| &pack.reflection)
    };

    let types = program.types.iter().map(|TypeDef { header, .. }| {
        host(header)?.types.iter().find(|compiled| compiled.name == header.name)
    });
    let types: Vec<_> = types.collect();
    let same_properties =
        original.is_some_and(|original| original.reflection.eager_source == eager_source(program));
    let functions = program.functions.iter().map(|function| {
        let header = &function.header;
        let usable = match function.kind {
            FunctionKind::EagerProperty => same_properties || packs[header.pack.0].is_some(),
            kind => kind == FunctionKind::Extern,
        };
        let compiled =
            host(header).filter(|_| usable)?.functions.iter().find(|known| known.name == header.name);
        compiled.filter(|compiled| compiled.signature == signature(program, function))
    });
    let functions: Vec<_> = functions.collect();
    // A copy's rules are interpreted, and so are its parameters.
    let params = program.functions.iter().map(|function| {
        let header = &function.header;
        packs[header.pack.0]?.reflection.params.iter().find(|known| known.name == header.name)
    });
    let params: Vec<_> = params.collect();
    let trees: Vec<_> = types.iter().map(|compiled| (*compiled)?.tree.as_ref()).collect();

    let extern_types = program
        .types
        .iter()
        .zip(&types)
        .filter(|(ty, compiled)| ty.shape == Shape::Extern && compiled.is_none());
    let extern_functions = program
        .functions
        .iter()
        .zip(&functions)
        .filter(|(function, compiled)| function.kind == FunctionKind::Extern && compiled.is_none());
    let mut unbound =
        extern_types.map(|(ty, _)| &ty.header).chain(extern_functions.map(|(function, _)| &function.header));
    if let Some(header) = unbound.next().filter(|_| !is_lenient || edited.is_some()) {
        return Err(Diagnostics(vec![match edited {
            Some(edited) => error(program, edited, "differs from the compiled type of that name", REBUILD),
            None => error(program, header, NO_RUST, COMPILE),
        }]));
    }
    let mixed = program.types.iter().zip(&trees).find(|(ty, compiled)| {
        let mut fields = ty.variants.iter().flat_map(|variant| &variant.fields);
        ty.shape == Shape::Tree
            && compiled.is_none()
            && fields.any(|field| program.holds(&field.ty, |held| trees[held.0].is_some()))
    });
    if let Some((tree, _)) = mixed {
        let cause = "holds nodes of a compiled tree, which a tree of a loaded file cannot";
        return Err(Diagnostics(vec![error(program, &tree.header, cause, COMPILE)]));
    }

    for (definition, compiled) in program.types.iter_mut().zip(&trees) {
        definition.first_kind = compiled.map_or(definition.first_kind, |compiled| compiled.first_kind);
    }
    Ok(Bound { bindings: Bindings { trees, functions, params }, compiled: packs, original })
}

/// The pack of a program that is this compiled one, or a copy of it.
#[cfg(feature = "commands")]
pub(crate) fn counterpart(
    program: &Program,
    compiled: &CompiledPack,
) -> Option<treewright_dsl::program::PackId> {
    let compiled = &compiled.reflection;
    let imported =
        program.packs.iter().position(|pack| pack.key == compiled.key).map(treewright_dsl::program::PackId);
    let is_copy = || resembles(program, compiled) && differing_type(program, compiled).is_none();
    imported.or_else(|| is_copy().then(|| program.root()))
}

const REBUILD: &str = "the pack's `extern` items work on the compiled types, so compile it again";
const COMPILE: &str = "compile the pack with `rules!`; its examples then run under `cargo test`";

fn error(program: &Program, header: &Header, cause: &str, help: &str) -> Diagnostic {
    let error = program.error(header.name_span, format!("`{}` {cause}", header.name));
    Diagnostic { help: Some(help.to_owned()), ..error }
}

fn own_type<'p>(program: &'p Program, name: &str) -> Option<&'p TypeDef> {
    program.types.iter().find(|own| own.header.pack == program.root() && own.header.name == name)
}

/// Whether the root pack imports what a compiled pack does, and has trees of the same names. A pack without
/// trees is known by its externs, or by the name of its root file.
fn resembles(program: &Program, compiled: &Reflection) -> bool {
    let imports = &program[program.root()].imports;
    let imported = |key: &str| imports.iter().any(|(_, import)| program[*import].key == key);
    let mut trees = compiled.types.iter().filter(|ty| ty.tree.is_some()).peekable();
    let shares_extern = program.functions.iter().any(|own| {
        own.header.pack == program.root()
            && compiled.functions.iter().any(|known| known.name == own.header.name)
    });
    let paths = || program[program.root()].files.iter().map(|file| Path::new(&program[*file].path));
    let shares_root = compiled
        .files
        .first()
        .is_some_and(|(root, _)| paths().any(|path| path.file_name() == Path::new(root).file_name()));
    (trees.peek().is_some() || shares_extern || shares_root)
        && trees.all(|tree| own_type(program, tree.name).is_some())
        && compiled.imports.iter().all(|(_, import)| imported(import.reflection.key))
}

fn differing_type<'p>(program: &'p Program, compiled: &Reflection) -> Option<&'p Header> {
    compiled.types.iter().find_map(|compiled| {
        own_type(program, compiled.name)
            .filter(|own| layout(program, own) != compiled.layout)
            .map(|own| &own.header)
    })
}

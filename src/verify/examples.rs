//! A rule's examples, from which the search starts.

use super::Example;
use super::target::Target;
use crate::LoadedPack;
use crate::authoring::examples::{prepared, read_facts};
use crate::authoring::settings::split_settings;
use crate::interpret::machine::named;

/// Those that can be read.
pub(super) fn examples(pack: &LoadedPack, target: Target) -> impl Iterator<Item = Example<'_>> {
    target.examples(pack).iter().filter_map(move |example| {
        let (program, text) = (pack.program(), split_settings(&example.input).1);
        let one = |tree| Some(vec![prepared(pack, &[named(tree)], text).ok()?.node]);
        let nodes = match target {
            Target::Rule(id) => one(&program[id].tree)?,
            Target::Property(id) => one(&program[id].params().first()?.ty)?,
            Target::Law(id) if pack.law(id).premises.len() == 1 => one(&program[id.inference].fact)?,
            Target::Law(id) => read_facts(pack, named(&program[id.inference].fact), text).ok()?.0,
        };
        Some(Example { text, nodes })
    })
}

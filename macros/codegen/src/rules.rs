//! Rules, batches and pipelines.
//!
//! A rule is a function that tries it and one that describes it. A batch also gets a `match` on the node's
//! kind over its own pack's rules, which the executor calls for as long as those stay neighbours. Rules
//! that have none go through the executor's decision tree.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{
    BatchEntry, BatchId, Direction, FunctionKind, PipelineId, Repetition, RuleId, RuleKind, Stage,
};

use crate::Generator;
use crate::body::{BodyWriter, leave};
use crate::names::{hash, ident, preamble};

const RULES_PER_MODULE: usize = 128;

fn rules_among(entries: &[BatchEntry]) -> impl Iterator<Item = RuleId> {
    entries.iter().filter_map(|entry| if let BatchEntry::Rule(rule) = *entry { Some(rule) } else { None })
}

impl Generator<'_> {
    /// The module that has the function which tries a rule. After an edit rustc compiles a module again as a whole, so
    /// a large pack has several. They go by a hash, so that a new rule moves no other.
    fn module_of(self, id: RuleId) -> Ident {
        let modules = self.program.rules.len().div_ceil(RULES_PER_MODULE).next_power_of_two() as u64;
        format_ident!("__rules{}", hash(&[&self.program[id].header.name]) % modules)
    }

    fn attempt_name(self, id: RuleId) -> Ident {
        format_ident!("__try_{}", self.program[id].header.name)
    }

    pub(crate) fn attempt(self, id: RuleId) -> TokenStream {
        let (module, name) = (self.module_of(id), self.attempt_name(id));
        quote!(#module::#name)
    }

    pub(crate) fn rules(self, ids: impl Iterator<Item = RuleId>) -> TokenStream {
        let (mut descriptors, mut modules) = (Vec::new(), BTreeMap::<Ident, Vec<TokenStream>>::new());
        for id in ids {
            descriptors.push(self.descriptor(id));
            modules.entry(self.module_of(id)).or_default().push(self.attempt_function(id));
        }
        let modules =
            modules.iter().map(|(name, functions)| quote!(mod #name { use super::*; #(#functions)* }));
        quote!(#(#descriptors)* #(#modules)*)
    }

    fn descriptor(self, id: RuleId) -> TokenStream {
        let program = self.program;
        let rule = &self.program[id];
        let header = &rule.header;
        let kind = format_ident!("{}", format!("{:?}", rule.kind));
        let attempt = self.attempt(id);
        let name = ident(&header.name);
        let text = &header.name;
        let preamble = preamble(header);
        let key = self.key(header);
        let file = &program[header.span.file].path;
        let line = program[header.span.file].line_of(header.span.start) as u32;
        let (roots, needs) = program.rule_kinds(id);
        let (shapes, outline) = (program.rule_shapes(id), program.rule_outline(id));
        let contexts = rule.contexts.iter().map(|context| self.path(&program[*context].header));
        quote! {
            #preamble fn #name() -> rt::Rule {
                rt::Compiled {
                    key: #key, name: #text, file: #file, line: #line, kind: rt::RuleKind::#kind, roots: #roots, needs: #needs,
                    shapes: #shapes, outline: #outline, contexts: &[#(self::#contexts),*],
                }
                .rule(#attempt)
            }
        }
    }

    fn attempt_function(self, id: RuleId) -> TokenStream {
        let (program, rule) = (self.program, &self.program[id]);
        let (name, tree) = (self.attempt_name(id), self.ty(&rule.tree));
        let reads = rule.contexts.iter().map(|id| {
            let name = format_ident!("__context{}", id.0);
            let ty = self.ty(&program[*id].ty);
            let key = self.key(&program[*id].header);
            quote!(let #name = __scope.context::<#ty>(#key)?;)
        });
        let arms = BodyWriter::new(self, &rule.locals).arms(&rule.arms, &format_ident!("__node"), &|value| {
            leave(match rule.kind {
                RuleKind::Lint => quote!(__scope.report(#value); return Ok(None)),
                RuleKind::Plain | RuleKind::Early | RuleKind::Altering => quote!(return Ok(Some(#value))),
            })
        });
        quote! {
            #[inline]
            pub(super) fn #name(__node: &#tree, __scope: &rt::Scope) -> rt::Outcome<Option<#tree>> {
                #(#reads)*
                #arms
                Ok(None)
            }
        }
    }

    /// A batch's entries, with the batches of its own pack spelled out.
    fn entries(self, id: BatchId) -> Vec<BatchEntry> {
        let entries = self.program[id].entries.iter().flat_map(|entry| match *entry {
            BatchEntry::Batch(inner) if self.program[inner].header.pack == self.program.root() => {
                treewright_dsl::grow(|| self.entries(inner))
            }
            other => vec![other],
        });
        entries.collect()
    }

    pub(crate) fn batch(self, id: BatchId) -> TokenStream {
        let program = self.program;
        let batch = &self.program[id];
        let name = ident(&batch.header.name);
        let text = &batch.header.name;
        let preamble = preamble(&batch.header);
        let mut groups: Vec<Vec<RuleId>> = Vec::new();
        let entries = self.entries(id);
        let fuses = batch.repetition != Repetition::Search
            && !self.is_crowded(&Vec::from_iter(rules_among(&entries)));
        // A table and not a statement for each, which rustc would take quadratic time to check.
        let additions =
            entries.chunk_by(|one, next| matches!([one, next], [BatchEntry::Rule(_), BatchEntry::Rule(_)]));
        let additions = additions.map(|entries| {
            if let [BatchEntry::Batch(inner)] = *entries {
                let path = self.path(&program[inner].header);
                return quote!(rules.extend_from_slice(#path().rules()););
            }
            let rows = rules_among(entries).map(|rule| {
                let path = self.path(&program[rule].header);
                if !fuses
                    || program[rule].header.pack != program.root()
                    || program[rule].kind == RuleKind::Lint
                {
                    return quote!(self::#path);
                }
                let open = groups.iter().position(|group| program[group[0]].tree == program[rule].tree);
                let group = open.unwrap_or_else(|| {
                    groups.push(Vec::new());
                    groups.len() - 1
                });
                let position = groups[group].len() as u32;
                let function = format_ident!("__fused{group}");
                let key = hash(&[&program[program.root()].key, text, &group.to_string()]);
                groups[group].push(rule);
                quote!(|| self::#path().fused(#key, #position, #function))
            });
            quote!({
                const __RULES: &[fn() -> rt::Rule] = &[#(#rows),*];
                for __rule in __RULES { rules.push(__rule()); }
            })
        });
        let additions: Vec<TokenStream> = additions.collect();
        let functions = groups
            .iter()
            .enumerate()
            .map(|(number, group)| self.fused(&format_ident!("__fused{number}"), group));
        let repetition = match batch.repetition {
            Repetition::Once => quote!(once),
            Repetition::Fixpoint => quote!(fixpoint),
            Repetition::Search => quote!(search),
        };
        let cost = batch.cost.map(|cost| {
            let property = &program[cost];
            let (path, tree) = (self.path(&property.header), self.ty(&property.locals[0].ty));
            let cost = match property.kind {
                FunctionKind::EagerProperty => quote!(Ok(*self::#path(node))),
                _ if self.has_slot(property) => quote!(self::#path(node).copied()),
                _ => quote!(self::#path(node)),
            };
            quote!(.by(|node: &#tree| #cost))
        });
        let direction = (batch.direction == Direction::BottomUp).then(|| quote!(.bottom_up()));
        quote! {
            #preamble fn #name() -> rt::Batch {
                #(#functions)*
                let mut rules = ::std::vec::Vec::new();
                #(#additions)*
                rt::Batch::#repetition(#text, rules) #direction #cost
            }
        }
    }

    pub(crate) fn pipeline(self, id: PipelineId) -> TokenStream {
        let pipeline = &self.program[id];
        let name = ident(&pipeline.header.name);
        let preamble = preamble(&pipeline.header);
        let stages = self.stages(&pipeline.stages);
        quote!(#preamble fn #name() -> rt::Executor { #stages })
    }

    fn stages(self, stages: &[Stage]) -> TokenStream {
        let stages = stages.iter().map(|stage| {
            let path = match stage {
                Stage::Batch(batch) => self.path(&self.program[*batch].header),
                Stage::Pipeline(pipeline) => self.path(&self.program[*pipeline].header),
                Stage::Repeat(rounds, inner) => {
                    let inner = self.stages(inner);
                    return quote!(#inner.repeat(#rounds));
                }
            };
            quote!(#path())
        });
        // Not a chain of calls, which would nest as deep as the pipeline is long.
        quote!(({ let mut __executor = rt::Executor::new(); #(__executor = __executor.then(#stages);)* __executor }))
    }
}

//! Rules, batches and pipelines.
//!
//! A rule is a function that tries it and one that describes it. A batch also gets a `match` on the node's
//! kind over its own pack's rules, which the executor calls for as long as those stay neighbours. Rules
//! that have none go through the executor's decision tree.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{
    BatchEntry, BatchId, Direction, FunctionKind, PipelineId, Repetition, RuleId, RuleKind, Stage, Type,
};

use crate::Generator;
use crate::body::{BodyWriter, leave};
use crate::names::{hash, ident, preamble};

/// How many rules one fused function holds: a bit of a `u64` each.
const FUSED: usize = 64;

/// With more rules than this on one variant, a batch's decision tree is quicker than trying them in turn.
const CROWDED: usize = 24;

fn rules_among(entries: &[BatchEntry]) -> impl Iterator<Item = RuleId> {
    entries.iter().filter_map(|entry| if let BatchEntry::Rule(rule) = *entry { Some(rule) } else { None })
}

impl Generator<'_> {
    fn attempt(self, id: RuleId) -> Ident {
        format_ident!("__try_{}", self.program[id].header.name)
    }

    pub(crate) fn rule(self, id: RuleId) -> TokenStream {
        let program = self.program;
        let rule = &self.program[id];
        let header = &rule.header;
        let kind = format_ident!("{}", format!("{:?}", rule.kind));
        let tree = self.ty(&rule.tree);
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
            #preamble fn #name() -> rt::Rule {
                rt::Compiled {
                    key: #key, name: #text, file: #file, line: #line, kind: rt::RuleKind::#kind, roots: #roots, needs: #needs,
                    shapes: #shapes, outline: #outline, contexts: &[#(self::#contexts),*],
                }
                .rule(#attempt)
            }

            #[inline]
            fn #attempt(__node: &#tree, __scope: &rt::Scope) -> rt::Outcome<Option<#tree>> {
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
        let fuses = batch.repetition != Repetition::Search && !self.is_crowded(&entries);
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
                let open = groups
                    .iter()
                    .position(|group| group.len() < FUSED && program[group[0]].tree == program[rule].tree);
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

    fn is_crowded(self, entries: &[BatchEntry]) -> bool {
        let mut counts: HashMap<(&Type, usize), usize> = HashMap::new();
        for rule in rules_among(entries).map(|rule| &self.program[rule]) {
            let variants = rule.arms.iter().flat_map(|arm| arm.pattern.variants().into_iter().flatten());
            for variant in HashSet::<usize>::from_iter(variants) {
                *counts.entry((&rule.tree, variant)).or_default() += 1;
            }
        }
        counts.into_values().any(|count| count > CROWDED)
    }

    fn fused(self, name: &Ident, rules: &[RuleId]) -> TokenStream {
        let ty = &self.program[rules[0]].tree;
        let Type::Named(tree) = *ty else { return TokenStream::new() };
        let arms = (0..self.program[tree].variants.len()).filter_map(|variant| {
            let matches = |rule: RuleId| {
                self.program[rule].arms.iter().any(|arm| arm.pattern.variants().is_none_or(|variants| variants.contains(&variant)))
            };
            let tries = (0_u32..).zip(rules).filter(|(_, rule)| matches(**rule)).map(|(position, rule)| {
                let attempt = self.attempt(*rule);
                quote! {
                    if enabled & (1 << #position) != 0 {
                        if let Some(result) = rt::firing(node, #attempt(node, scope)) { return Some((#position, result)); }
                    }
                }
            });
            let path = self.variant_path(tree, variant);
            let tries: TokenStream = tries.collect();
            (!tries.is_empty()).then(|| quote!(#path { .. } => { #tries }))
        });
        let ty = self.ty(ty);
        quote! {
            fn #name(node: &#ty, enabled: u64, scope: &rt::Scope) -> Option<(u32, rt::Outcome<#ty>)> {
                match node.kind() { #(#arms)* _ => {} }
                None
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

//! Reads declarations.

use super::Rule;
use super::ast::{
    Arm, Claim, Conclusion, Direction, Example, Expected, Expr, ExprKind, Field, FunctionForm, Item,
    ItemKind, Law, Name, Path, Repetition, RuleKind, Stage, Type, TypeKind, Variant,
};
use super::reader::{Pair, Parts, Read, Reader};
use crate::text::Diagnostic;

impl<'a> Reader<'a> {
    pub(super) fn item(&self, pair: Pair<'a>) -> Read<Item> {
        let (doc, mut whole) = (self.doc(&pair), self.range(&pair));
        let mut outer = self.parts(pair);
        let public = outer.find(Rule::kw_pub).is_some();
        let form = outer.next()?;
        let (rule, mut parts) = (form.as_rule(), self.parts(form));
        let own_name = match rule {
            Rule::use_file => {
                let path = parts.take(Rule::string)?;
                Name { text: self.string(&path)?, range: self.range(&path) }
            }
            Rule::use_pack => self.name(&parts.take(Rule::rust_path)?),
            _ => self.name(&parts.clone().take(Rule::name)?),
        };
        let examples = self.examples(&parts)?;
        if rule == Rule::foreign_item {
            let (kind, foreign) = self.foreign(parts, &doc)?;
            return Ok(Item {
                name: own_name,
                range: whole,
                public,
                doc,
                kind,
                foreign: Some(foreign),
                examples,
                damage: None,
            });
        }
        let kind = match rule {
            Rule::use_file => ItemKind::UseFile,
            Rule::use_pack => ItemKind::UsePack,
            Rule::id_item => ItemKind::Id,
            Rule::extern_item if parts.has(Rule::kw_type) => ItemKind::ExternType,
            Rule::extern_item => self.function(FunctionForm::Extern, parts)?,
            Rule::fn_item => self.function(FunctionForm::Plain, parts)?,
            Rule::property_item => {
                self.function(FunctionForm::Property { eager: parts.has(Rule::kw_eager) }, parts)?
            }
            Rule::lowering_item => self.function(FunctionForm::Lowering, parts)?,
            Rule::meaning_item => {
                self.function(FunctionForm::Meaning { unordered: parts.has(Rule::kw_unordered) }, parts)?
            }
            Rule::ensures_item => {
                ItemKind::Ensures(parts.all(Rule::claim).map(|claim| self.claim(claim)).collect::<Read<_>>()?)
            }
            Rule::pattern_item => self.named_pattern(parts)?,
            Rule::const_item => self.constant(FunctionForm::Const, parts)?,
            Rule::param_item => self.constant(FunctionForm::Param, parts)?,
            Rule::tree_item => {
                let mut variants = self.variants(parts.clone())?;
                self.add_carried(&parts, &mut variants)?;
                ItemKind::Tree(variants)
            }
            Rule::enum_item => ItemKind::Enum(self.variants(parts)?),
            Rule::record_item => ItemKind::Record(self.variant(parts, doc.clone())?),
            Rule::rule_item => self.rule(&parts, self.arms(&parts)?)?,
            Rule::context_item => ItemKind::Context {
                ty: self.ty(parts.take(Rule::type_expr)?)?,
                root: Some(self.expr(parts.take(Rule::expr)?)?),
                over: self.ty(parts.take(Rule::type_expr)?)?,
                arms: self.arms(&self.parts(parts.take(Rule::arms)?))?,
            },
            Rule::inference_item => self.inference(parts)?,
            Rule::batch_item => self.batch(parts)?,
            _ => ItemKind::Pipeline(self.stages(&parts)?),
        };
        if let ItemKind::Function { result, body, .. } = &kind {
            whole.end = body.as_ref().map_or(result.range.end, |body| body.range.end);
        } else if let ItemKind::Pattern { body: Some((pattern, clauses)), .. } = &kind {
            whole.end = clauses.last().map_or(pattern.range.end, |last| last.range.end);
        }
        Ok(Item { name: own_name, range: whole, public, doc, kind, foreign: None, examples, damage: None })
    }

    /// The parameters and the result of an item whose examples are calls.
    fn signature(&self, parts: &mut Parts<'a>) -> Read<(Vec<Field>, Type)> {
        let mut signature = self.parts(parts.take(Rule::signature)?);
        let mut outcomes = parts.all(Rule::example).flat_map(Pair::into_inner);
        if let Some(unchanged) = outcomes.find(|part| part.as_rule() == Rule::kw_unchanged) {
            let message = "a function rewrites nothing, so its example cannot be `unchanged`";
            let help = r#"give the result, as in `example "1, 2" => "3"`"#;
            return Err(Diagnostic::error(self.file, self.range(&unchanged), message).with_help(help));
        }
        Ok((self.fields(&mut signature)?, self.ty(signature.take(Rule::type_expr)?)?))
    }

    pub(super) fn function(&self, form: FunctionForm, mut parts: Parts<'a>) -> Read<ItemKind> {
        let (params, result) = self.signature(&mut parts)?;
        let body = parts.rest().find(|pair| matches!(pair.as_rule(), Rule::expr | Rule::block));
        Ok(ItemKind::Function { form, params, result, body: body.map(|body| self.expr(body)).transpose()? })
    }

    pub(super) fn constant(&self, form: FunctionForm, mut parts: Parts<'a>) -> Read<ItemKind> {
        let result = self.ty(parts.take(Rule::type_expr)?)?;
        let body = parts.find(Rule::expr).map(|body| self.expr(body)).transpose()?;
        Ok(ItemKind::Function { form, params: Vec::new(), result, body })
    }

    pub(super) fn named_pattern(&self, mut parts: Parts<'a>) -> Read<ItemKind> {
        let (params, ty) = self.signature(&mut parts)?;
        let body = parts.find(Rule::pattern).map(|pattern| {
            self.nested(&pattern, parts.rest().count(), || {
                Ok((self.pattern(pattern.clone())?, self.clauses(&parts)?))
            })
        });
        Ok(ItemKind::Pattern { params, ty, body: body.transpose()? })
    }

    pub(super) fn rule(&self, parts: &Parts<'a>, arms: Vec<Arm>) -> Read<ItemKind> {
        let marks = [
            (Rule::kw_early, RuleKind::Early),
            (Rule::kw_altering, RuleKind::Altering),
            (Rule::kw_lint, RuleKind::Lint),
        ];
        let kind = marks.iter().find(|(word, _)| parts.has(*word)).map_or(RuleKind::Plain, |(_, kind)| *kind);
        match parts.clone().find(Rule::lowers) {
            None => Ok(ItemKind::Rule { kind, arms }),
            Some(lowers) if kind == RuleKind::Plain => Ok(ItemKind::LoweringRule {
                lowering: self.path(self.parts(lowers).take(Rule::path)?)?,
                arms,
            }),
            Some(lowers) => self.error(self.range(&lowers), "only a plain `rule` can be for a lowering"),
        }
    }

    /// Gives each variant of a tree the fields that the tree carries, each as an option that is `None` by default.
    pub(super) fn add_carried(&self, tree: &Parts<'a>, variants: &mut [Variant]) -> Read<()> {
        for carried in tree.all(Rule::carries).flat_map(|carries| self.parts(carries).all(Rule::carried)) {
            for variant in &mut *variants {
                let mut parts = self.parts(carried.clone());
                let (name, ty) = (self.name(&parts.next()?), self.ty(parts.take(Rule::type_expr)?)?);
                let range = ty.range.clone();
                let word = |text: &str| Path {
                    qualifier: None,
                    name: Name { text: text.to_owned(), range: range.clone() },
                };
                variant.fields.push(Field {
                    name,
                    doc: self.doc(&carried),
                    ty: Type { range: range.clone(), kind: TypeKind::Named(word("Option"), vec![ty]) },
                    default: Some(Expr { range: range.clone(), kind: ExprKind::Name(word("None")) }),
                    carried: true,
                });
            }
        }
        Ok(())
    }

    fn variants(&self, mut parts: Parts<'a>) -> Read<Vec<Variant>> {
        let variants = self.parts(parts.take(Rule::variants)?).all(Rule::variant);
        variants.map(|pair| self.variant(self.parts(pair.clone()), self.doc(&pair))).collect()
    }

    pub(super) fn variant(&self, mut parts: Parts<'a>, doc: String) -> Read<Variant> {
        Ok(Variant {
            name: self.name(&parts.take(Rule::name)?),
            doc,
            fields: self.fields(&mut parts)?,
            commutative: parts.has(Rule::kw_commutative),
            constant: parts.has(Rule::kw_constant),
        })
    }

    fn fields(&self, parts: &mut Parts<'a>) -> Read<Vec<Field>> {
        let fields =
            parts.find(Rule::fields).into_iter().flat_map(|fields| self.parts(fields).all(Rule::field));
        let fields = fields.map(|pair| {
            let (doc, mut parts) = (self.doc(&pair), self.parts(pair));
            Ok(Field {
                name: self.name(&parts.take(Rule::name)?),
                doc,
                ty: self.ty(parts.take(Rule::type_expr)?)?,
                default: parts.find(Rule::expr).map(|default| self.expr(default)).transpose()?,
                carried: false,
            })
        });
        fields.collect()
    }

    fn examples(&self, parts: &Parts<'a>) -> Read<Vec<Example>> {
        let examples = parts.all(Rule::example).map(|pair| {
            let (start, mut parts) = (self.range(&pair).start, self.parts(pair));
            let input = parts.take(Rule::string)?;
            let last = parts.rest().next_back();
            let expected = match &last {
                None => Expected::Pending,
                Some(last) if last.as_rule() == Rule::string => Expected::Text(self.string(last)?),
                Some(_) => Expected::Unchanged,
            };
            let input_end = self.range(&input).end;
            let (expected_start, end) =
                last.map_or((input_end, input_end), |last| (self.range(&last).start, self.range(&last).end));
            Ok(Example {
                input: self.string(&input)?,
                expected,
                range: start..end,
                input_end,
                expected_start,
            })
        });
        examples.collect()
    }

    pub(super) fn inference(&self, mut parts: Parts<'a>) -> Read<ItemKind> {
        let over = self.ty(parts.take(Rule::type_expr)?)?;
        let by = parts.clone().find(Rule::path).map(|by| self.path(by)).transpose()?;
        let holds = parts.clone().find(Rule::holds);
        let holds = holds.map(|holds| self.path(self.parts(holds).take(Rule::path)?)).transpose()?;
        let laws =
            parts.rest().filter(|pair| matches!(pair.as_rule(), Rule::infer | Rule::subsumes | Rule::spell));
        Ok(ItemKind::Inference { over, by, holds, laws: laws.map(|law| self.law(law)).collect::<Read<_>>()? })
    }

    fn claim(&self, pair: Pair<'a>) -> Read<Claim> {
        let parts = self.parts(pair.clone());
        let arbitrary = parts.all(Rule::arbitrary).map(|one| {
            let mut parts = self.parts(one);
            Ok((self.name(&parts.take(Rule::name)?), self.ty(parts.take(Rule::type_expr)?)?))
        });
        let arbitrary = arbitrary.collect::<Read<_>>()?;
        self.nested(&pair, parts.rest().count(), || {
            let mut values = parts.all(Rule::expr).map(|value| self.expr(value));
            let value = values.next().ok_or_else(|| parts.malformed())??;
            let model = values.next().transpose()?;
            let range = self.range(&pair).start..model.as_ref().unwrap_or(&value).range.end;
            Ok(Claim { range, arbitrary, clauses: self.clauses(&parts)?, value, model })
        })
    }

    fn law(&self, pair: Pair<'a>) -> Read<Law> {
        let (rule, doc, range, mut parts) =
            (pair.as_rule(), self.doc(&pair), self.range(&pair), self.parts(pair));
        let (own_name, premises) = if rule == Rule::spell {
            (
                self.name(&parts.next()?),
                parts.all(Rule::name).map(|atom| Self::variable(self.name(&atom))).collect(),
            )
        } else {
            let own_name = self.name(&parts.take(Rule::name)?);
            let premises = parts.take(Rule::premises)?;
            self.nested(&premises, self.parts(premises.clone()).all(Rule::typed_pattern).count(), || Ok(()))?;
            let premises = self.parts(premises).all(Rule::typed_pattern);
            (own_name, premises.map(|premise| self.pattern(premise)).collect::<Read<_>>()?)
        };
        let mut values = parts.all(Rule::expr).map(|value| self.expr(value));
        let conclusion = match (values.next().transpose()?, values.next().transpose()?) {
            (Some(fact), _) if rule == Rule::spell => Conclusion::Spelling(fact),
            (Some(left), Some(right)) => Conclusion::Equivalence(left, right),
            (Some(fact), None) => Conclusion::Fact(fact),
            (None, _) => Conclusion::Subsumes,
        };
        let (clauses, examples) = (self.clauses(&parts)?, self.examples(&parts)?);
        Ok(Law { name: own_name, range, doc, premises, clauses, conclusion, examples })
    }

    fn batch(&self, mut parts: Parts<'a>) -> Read<ItemKind> {
        let repetition = match parts.find(Rule::repetition).map(|word| word.as_str()) {
            Some("once") => Repetition::Once,
            Some(_) => Repetition::Fixpoint,
            None => Repetition::Search,
        };
        let cost =
            parts.find(Rule::cost).map(|cost| self.path(self.parts(cost).take(Rule::path)?)).transpose()?;
        let bottom_up =
            parts.find(Rule::direction).is_some_and(|direction| direction.as_str() == "bottom_up");
        Ok(ItemKind::Batch {
            repetition,
            cost,
            direction: if bottom_up { Direction::BottomUp } else { Direction::TopDown },
            entries: parts.all(Rule::path).map(|entry| self.path(entry)).collect::<Read<_>>()?,
        })
    }

    fn stages(&self, parts: &Parts<'a>) -> Read<Vec<Stage>> {
        let stages = parts.rest().filter(|pair| matches!(pair.as_rule(), Rule::path | Rule::repeat));
        let stages = stages.map(|pair| {
            if pair.as_rule() == Rule::path {
                return Ok(Stage::Named(self.path(pair)?));
            }
            let mut parts = self.parts(pair.clone());
            Ok(Stage::Repeat(
                self.integer(&parts.take(Rule::integer)?)?,
                self.nested_declaration(&pair, || self.stages(&parts))?,
            ))
        });
        stages.collect()
    }
}

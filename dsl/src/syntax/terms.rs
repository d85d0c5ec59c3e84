//! Reads patterns, clauses and expressions. pest lets a pair run on over the blanks and comments after it,
//! so a range that does not end in a bracket is taken from the last thing in it.

use std::iter::Peekable;

use pest::iterators::Pairs;

use super::Rule;
use super::ast::{Argument, Brackets, Clause, ClauseKind, Expr, ExprKind, Name, Path, Pattern, PatternKind};
use super::reader::{Pair, Parts, Read, Reader};
use crate::grow;

/// How tightly an operator binds.
fn precedence(operator: &str) -> u8 {
    match operator {
        "||" => 1,
        "&&" => 2,
        "??" => 4,
        "|" => 5,
        "^" => 6,
        "<<" | ">>" => 7,
        "+" | "-" => 8,
        "*" | "/" | "%" | "&" => 9,
        _ => COMPARISON,
    }
}

const COMPARISON: u8 = 3;

/// A chain of `&&` or `||` with more operands is halved. That changes no result, and keeps any chain shallow.
const MAX_RUN: usize = 32;

/// More than the levels that halved chains of `||` and of `&&` can have in a file of any size.
const CONNECTIVE_LEVELS: usize = 2 * (MAX_RUN + 24);

fn joined(operator: Name, left: Expr, right: Expr) -> Expr {
    let range = left.range.start..right.range.end;
    Expr { range, kind: ExprKind::Binary(operator, Box::new(left), Box::new(right)) }
}

/// `first`, and each further operand after its `&&` or `||`.
fn connected(first: Expr, mut rest: Vec<(Name, Expr)>) -> Expr {
    if rest.len() < MAX_RUN {
        return rest.into_iter().fold(first, |left, (operator, right)| joined(operator, left, right));
    }
    let mut later = rest.split_off(rest.len() / 2);
    let (operator, middle) = later.remove(0);
    joined(operator, connected(first, rest), connected(middle, later))
}

/// The levels of the operators between an expression's operands.
fn operator_levels(pair: &Pair<'_>) -> usize {
    let (mut connectives, mut run, mut longest) = (0, 0, 0);
    for operator in pair.clone().into_inner().filter(|part| part.as_rule() == Rule::operator) {
        let connects = precedence(operator.as_str()) < COMPARISON;
        (connectives, run) = if connects { (connectives + 1, 0) } else { (connectives, run + 1) };
        longest = longest.max(run);
    }
    longest + CONNECTIVE_LEVELS.min(connectives)
}

/// How many levels a form puts above its parts: one for itself, or one for each link if it is a chain.
pub(super) fn levels(pair: &Pair<'_>) -> usize {
    let parts = pair.clone().into_inner().map(|part| match part.as_rule() {
        Rule::prefix | Rule::update | Rule::index | Rule::member => 1,
        Rule::condition | Rule::let_clause | Rule::for_clause => 1,
        Rule::comprehension | Rule::arguments => levels(&part),
        _ => 0,
    });
    let is_bracket = matches!(
        pair.as_rule(),
        Rule::arguments | Rule::list | Rule::tuple | Rule::braces | Rule::walk | Rule::partition
    );
    parts.sum::<usize>() + operator_levels(pair) + usize::from(is_bracket)
}

impl<'a> Reader<'a> {
    pub(super) fn clauses(&self, parts: &Parts<'a>) -> Read<Vec<Clause>> {
        parts.rest().filter_map(|pair| self.clause(pair).transpose()).collect()
    }

    fn clause(&self, pair: Pair<'a>) -> Read<Option<Clause>> {
        let (rule, start, mut parts) = (pair.as_rule(), self.range(&pair).start, self.parts(pair));
        let kind = match rule {
            Rule::condition if parts.has(Rule::kw_let) => {
                ClauseKind::IfLet(self.pattern(parts.take(Rule::pattern)?)?)
            }
            Rule::condition => ClauseKind::If,
            Rule::let_clause => ClauseKind::Let(self.pattern(parts.take(Rule::typed_pattern)?)?),
            Rule::for_clause => ClauseKind::For(self.pattern(parts.take(Rule::pattern)?)?),
            _ => return Ok(None),
        };
        let value = self.expr(parts.take(Rule::expr)?)?;
        Ok(Some(Clause { range: start..value.range.end, kind, value }))
    }

    pub(super) fn variable(name: Name) -> Pattern {
        Pattern { range: name.range.clone(), kind: PatternKind::Named(Path { qualifier: None, name }, None) }
    }

    pub(super) fn pattern(&self, pair: Pair<'a>) -> Read<Pattern> {
        grow(|| {
            let (rule, mut whole, mut parts) = (pair.as_rule(), self.range(&pair), self.parts(pair.clone()));
            let kind = match rule {
                Rule::typed_pattern => {
                    let pattern = self.pattern(parts.next()?)?;
                    let Some(ty) = parts.find(Rule::type_expr) else { return Ok(pattern) };
                    let ty = self.ty(ty)?;
                    whole.end = ty.range.end;
                    PatternKind::Typed(Box::new(pattern), ty)
                }
                Rule::pattern | Rule::tuple_pattern => {
                    let inner = match <[Pattern; 1]>::try_from(self.patterns(&parts)?) {
                        Ok([only]) => return Ok(only),
                        Err(several) => several,
                    };
                    if rule == Rule::tuple_pattern {
                        PatternKind::Tuple(inner)
                    } else {
                        whole.end = inner.last().map_or(whole.end, |last| last.range.end);
                        PatternKind::Or(inner)
                    }
                }
                Rule::binding => {
                    let (variable, inner) = (self.name(&parts.next()?), self.pattern(parts.next()?)?);
                    whole.end = whole.start + pair.as_str().trim_end().len();
                    PatternKind::Binding(variable, Box::new(inner))
                }
                Rule::range_pattern => self.range_pattern(&pair)?,
                Rule::list_pattern => PatternKind::List(self.patterns(&parts)?),
                Rule::rest => PatternKind::Rest(parts.find(Rule::name).map(|variable| self.name(&variable))),
                Rule::named_pattern => {
                    let path = parts.take(Rule::path)?;
                    let fields = parts.find(Rule::field_patterns).map(|fields| self.field_patterns(fields));
                    if fields.is_none() {
                        whole.end = self.range(&path).end;
                    }
                    PatternKind::Named(self.path(path)?, fields.transpose()?)
                }
                _ => PatternKind::Literal(self.literal(&pair)?),
            };
            Ok(Pattern { range: whole, kind })
        })
    }

    fn range_pattern(&self, pair: &Pair<'a>) -> Read<PatternKind> {
        let (mut low, mut high, mut inclusive) = (None, None, false);
        for part in pair.clone().into_inner() {
            let range = self.range(&part);
            let side = if range.start == self.range(pair).start { &mut low } else { &mut high };
            let kind = match part.as_rule() {
                Rule::integer => ExprKind::Literal(self.literal(&part)?),
                Rule::path => ExprKind::Name(self.path(part)?),
                _ => {
                    inclusive = true;
                    continue;
                }
            };
            *side = Some(Box::new(Expr { range, kind }));
        }
        Ok(PatternKind::Range { low, high, inclusive })
    }

    fn patterns(&self, parts: &Parts<'a>) -> Read<Vec<Pattern>> {
        let punctuation = [Rule::comma, Rule::close_paren, Rule::close_bracket];
        parts
            .rest()
            .filter(|pair| !punctuation.contains(&pair.as_rule()))
            .map(|pair| self.pattern(pair))
            .collect()
    }

    fn field_patterns(&self, pair: Pair<'a>) -> Read<Vec<(Option<Name>, Pattern)>> {
        let fields = self.parts(pair).all(Rule::field_pattern).map(|field| {
            let mut parts = self.parts(field);
            Ok((self.label(&mut parts)?, self.pattern(parts.next()?)?))
        });
        fields.collect()
    }

    fn label(&self, parts: &mut Parts<'a>) -> Read<Option<Name>> {
        parts.find(Rule::label).map(|label| Ok(self.name(&self.parts(label).next()?))).transpose()
    }

    /// Reads an `expr`, or any of the forms that one is made of.
    pub(super) fn expr(&self, pair: Pair<'a>) -> Read<Expr> {
        self.nested(&pair, levels(&pair), || {
            let (whole, mut parts) = (self.range(&pair), self.parts(pair.clone()));
            let kind = match pair.as_rule() {
                Rule::expr => return self.binary(&mut parts.rest().peekable(), 0),
                Rule::operand => return self.operand(parts),
                Rule::chain => return self.chain(parts),
                Rule::call => self.call(parts)?,
                Rule::list => {
                    ExprKind::Collection(Brackets::List, self.exprs(&parts)?, self.comprehension(parts)?)
                }
                Rule::tuple => match <[Expr; 1]>::try_from(self.exprs(&parts)?) {
                    Ok([mut only]) => only.take_kind(),
                    Err(several) => ExprKind::Tuple(several),
                },
                Rule::braces => match parts.find(Rule::block) {
                    Some(block) => return self.expr(block),
                    None => self.set_or_map(parts)?,
                },
                Rule::block => ExprKind::Block(self.clauses(&parts)?, self.boxed(&mut parts)?),
                Rule::if_expr => self.conditional(&parts)?,
                Rule::walk => {
                    let form = parts.next()?;
                    let (subject, arms) =
                        (self.boxed(&mut parts)?, self.arms(&self.parts(parts.take(Rule::arms)?))?);
                    match form.as_str() {
                        "match" => ExprKind::Match(subject, arms),
                        "transform" => ExprKind::Transform(subject, arms),
                        _ => ExprKind::Collect(subject, arms),
                    }
                }
                Rule::partition => {
                    let pattern = Box::new(self.pattern(parts.take(Rule::pattern)?)?);
                    ExprKind::Partition(pattern, self.boxed(&mut parts)?, self.boxed(&mut parts)?)
                }
                _ => ExprKind::Literal(self.literal(&pair)?),
            };
            Ok(Expr { range: whole, kind })
        })
    }

    fn boxed(&self, parts: &mut Parts<'a>) -> Read<Box<Expr>> {
        self.expr(parts.take(Rule::expr)?).map(Box::new)
    }

    fn exprs(&self, parts: &Parts<'a>) -> Read<Vec<Expr>> {
        parts.all(Rule::expr).map(|pair| self.expr(pair)).collect()
    }

    fn binary(&self, rest: &mut Peekable<Pairs<'a, Rule>>, weakest: u8) -> Read<Expr> {
        let Some(first) = rest.next() else { return self.error(0..0, "an operand is missing") };
        let (mut left, mut compared) = (self.expr(first)?, false);
        while let Some(operator) = rest.next_if(|operator| precedence(operator.as_str()) >= weakest) {
            let (strength, mut operator) = (precedence(operator.as_str()), self.name(&operator));
            if std::mem::replace(&mut compared, strength == COMPARISON) && compared {
                return self.error(operator.range, "comparisons do not chain; join them with `&&`");
            }
            if operator.text.starts_with("not") {
                "not in".clone_into(&mut operator.text);
            }
            // `a ?? b ?? c` tries each in turn, so it groups to the right.
            let right = grow(|| self.binary(rest, strength + u8::from(operator.text != "??")))?;
            if strength >= COMPARISON {
                left = joined(operator, left, right);
                continue;
            }
            let mut chain = vec![(operator, right)];
            while let Some(same) = rest.next_if(|next| precedence(next.as_str()) == strength) {
                chain.push((self.name(&same), self.binary(rest, strength + 1)?));
            }
            left = connected(left, chain);
        }
        Ok(left)
    }

    fn operand(&self, mut parts: Parts<'a>) -> Read<Expr> {
        let prefixes: Vec<Pair<'a>> = parts.all(Rule::prefix).collect();
        let mut value = self.expr(parts.take(Rule::chain)?)?;
        for update in parts.all(Rule::update) {
            let range = value.range.start..self.range(&update).end;
            value =
                Expr { range, kind: ExprKind::With(Box::new(value), self.arguments(&self.parts(update))?) };
        }
        Ok(prefixes.iter().rev().fold(value, |value, prefix| Expr {
            range: self.range(prefix).start..value.range.end,
            kind: ExprKind::Prefix(if prefix.as_str() == "!" { '!' } else { '-' }, Box::new(value)),
        }))
    }

    fn chain(&self, mut parts: Parts<'a>) -> Read<Expr> {
        let first = self.expr(parts.next()?)?;
        parts.rest().try_fold(first, |subject, link| {
            let (rule, range, mut parts) =
                (link.as_rule(), subject.range.start..self.range(&link).end, self.parts(link));
            let kind = match rule {
                Rule::index => ExprKind::Index(Box::new(subject), self.boxed(&mut parts)?),
                _ => ExprKind::Member(Box::new(subject), self.name(&parts.next()?)),
            };
            Ok(Expr { range, kind })
        })
    }

    fn call(&self, mut parts: Parts<'a>) -> Read<ExprKind> {
        let path = self.path(parts.take(Rule::path)?)?;
        let Some(parts) = parts.find(Rule::arguments).map(|pair| self.parts(pair)) else {
            return Ok(ExprKind::Name(path));
        };
        let mut arguments = self.arguments(&parts)?;
        let clauses = self.comprehension(parts)?;
        Ok(match arguments.pop_if(|_| !clauses.is_empty()) {
            Some((_, value)) => ExprKind::Reduce(path, Box::new(value), clauses),
            None => ExprKind::Call(path, arguments),
        })
    }

    fn arguments(&self, parts: &Parts<'a>) -> Read<Vec<Argument>> {
        let arguments = parts.all(Rule::argument).map(|argument| {
            let mut parts = self.parts(argument);
            Ok((self.label(&mut parts)?, *self.boxed(&mut parts)?))
        });
        arguments.collect()
    }

    fn comprehension(&self, mut parts: Parts<'a>) -> Read<Vec<Clause>> {
        parts.find(Rule::comprehension).map_or(Ok(Vec::new()), |clauses| self.clauses(&self.parts(clauses)))
    }

    fn set_or_map(&self, parts: Parts<'a>) -> Read<ExprKind> {
        let (mut brackets, mut elements) = (None, Vec::new());
        for entry in parts.all(Rule::entry) {
            let mut values = self.exprs(&self.parts(entry.clone()))?;
            let own = if values.len() == 2 { Brackets::Map } else { Brackets::Set };
            let range = self.range(&entry).start..values.last().map_or(0, |last| last.range.end);
            if *brackets.get_or_insert(own) != own {
                return self.error(range, "either every entry is `key: value`, or none is");
            }
            let only = values.pop_if(|_| own == Brackets::Set);
            elements.push(only.unwrap_or(Expr { range, kind: ExprKind::Tuple(values) }));
        }
        Ok(ExprKind::Collection(brackets.unwrap_or(Brackets::Set), elements, self.comprehension(parts)?))
    }

    fn conditional(&self, parts: &Parts<'a>) -> Read<ExprKind> {
        let (mut branches, mut conditions) = (Vec::new(), Vec::new());
        for pair in parts.rest() {
            if pair.as_rule() == Rule::block {
                branches.push((std::mem::take(&mut conditions), self.expr(pair)?));
            } else {
                conditions.extend(self.clause(pair)?);
            }
        }
        let (_, otherwise) = branches.pop().ok_or_else(|| parts.malformed())?;
        Ok(ExprKind::If(branches, Box::new(otherwise)))
    }
}

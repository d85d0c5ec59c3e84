//! Writes assertions in SMT-LIB. Of a user's text, only letters, digits and escaped strings get into it.

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::terms::{Node, Numbers, Op, Sort, Term, Terms};

/// SMT-LIB's strings end short of Unicode. Those past this one must be free to stand for all the rest.
const LAST_CHARACTER: char = '\u{1ffff}';

pub(super) struct Script<'t> {
    terms: &'t Terms,
    /// All that the assertions hold, parts first.
    within: Vec<Term>,
    pub has_quantifiers: bool,
    /// Whether strings are taken apart. If not, each is a number, and the literals come first.
    has_strings: bool,
    literals: Vec<Term>,
    /// Whether every sort can be a bit-vector. Finitely many terms need no more values than those have.
    pub is_all_bits: bool,
}

impl<'t> Script<'t> {
    pub fn new(terms: &'t Terms, roots: &[Term]) -> Self {
        let within = terms.within(roots);
        let has = |test: &dyn Fn(Term) -> bool| within.iter().any(|term| test(*term));
        let has_quantifiers = has(&|term| matches!(terms.node(term), Node::Forall(..)));
        let has_strings = has(&|term| match terms.node(term) {
            Node::Op(Op::Concat | Op::Contains | Op::Length, _) => true,
            Node::Op(Op::Less, parts) => terms.sort(parts[0]) == Sort::Text,
            _ => false,
        });
        let is_all_bits = terms.numbers == Numbers::Bits
            && !(has_quantifiers || has_strings || has(&|term| terms.sort(term) == Sort::Position));
        let literals =
            within.iter().copied().filter(|term| matches!(terms.node(*term), Node::Text(_))).collect();
        Self { terms, within, has_quantifiers, has_strings, literals, is_all_bits }
    }

    /// The literal that a number stands for, in a model without strings.
    pub fn literal(&self, number: i128) -> Option<Term> {
        self.literals.get(usize::try_from(number).ok()?).copied()
    }

    pub fn has_floats(&self) -> bool {
        self.within.iter().any(|term| self.terms.sort(*term) == Sort::Float)
    }

    /// The declarations and the assertions. `None` if a string cannot be written.
    pub fn text(&self, assertions: &[Term]) -> Option<String> {
        let terms = self.terms;
        let mut text = String::new();
        let sorts: BTreeSet<Sort> = self.within.iter().map(|term| terms.sort(*term)).collect();
        for sort in sorts.into_iter().filter(|sort| matches!(sort, Sort::Opaque(_)) && !self.is_all_bits) {
            let _ = writeln!(text, "(declare-sort {} 0)", self.sort(sort));
        }
        let (mut declared, mut helpers) = (FxHashSet::default(), FxHashSet::default());
        for &term in &self.within {
            match terms.node(term) {
                Node::Apply(symbol, arguments) if declared.insert(*symbol) => {
                    let sorts: Vec<String> =
                        arguments.iter().map(|one| self.sort(terms.sort(*one))).collect();
                    let (name, result) = (self.name(term), self.sort(terms.sort(term)));
                    let _ = writeln!(text, "(declare-fun {name} ({}) {result})", sorts.join(" "));
                }
                Node::Op(op, _) if helpers.insert(*op) => text.extend(helper(*op, terms.numbers)),
                Node::Text(literal) if self.has_strings && literal.chars().any(|c| c > LAST_CHARACTER) => {
                    return None;
                }
                _ => {}
            }
        }
        let mut uses = FxHashMap::<Term, usize>::default();
        let parts = self.within.iter().flat_map(|term| terms.parts(*term));
        parts.chain(assertions).for_each(|part| *uses.entry(*part).or_default() += 1);
        // What is long, or stands in several places, gets a name.
        let mut written = FxHashMap::<Term, String>::default();
        for &term in &self.within {
            let mut own = self.term(term, &written);
            if own.len() > 400 || (own.len() > 40 && uses.get(&term).is_some_and(|count| *count > 1)) {
                let (variables, sort) = (terms.variables(term), self.sort(terms.sort(term)));
                let _ = writeln!(text, "(define-fun t{} ({}) {sort} {own})", term.0, self.binders(variables));
                own = call(&format!("t{}", term.0), variables.iter().map(|variable| self.name(*variable)));
            }
            written.insert(term, own);
        }
        text.extend(assertions.iter().map(|assertion| format!("(assert {})\n", written[assertion])));
        Some(text)
    }

    /// The name of a variable, or of an unknown function.
    pub fn name(&self, term: Term) -> String {
        let Node::Apply(symbol, _) = self.terms.node(term) else { return format!("v{}", term.0) };
        let hint = self.terms.symbols[symbol.0 as usize].hint.chars();
        let hint: String = hint.filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(24).collect();
        format!("u{}_{hint}", symbol.0)
    }

    fn binders(&self, variables: &[Term]) -> String {
        variables
            .iter()
            .map(|one| format!("({} {})", self.name(*one), self.sort(self.terms.sort(*one))))
            .collect()
    }

    fn width(&self, sort: Sort) -> Option<u32> {
        match sort {
            Sort::Number => (self.terms.numbers == Numbers::Bits).then_some(64),
            Sort::Tag | Sort::Id | Sort::Text | Sort::Opaque(_) => self.is_all_bits.then_some(32),
            Sort::Bool | Sort::Position | Sort::Float => None,
        }
    }

    fn sort(&self, sort: Sort) -> String {
        match (sort, self.width(sort)) {
            (_, Some(width)) => format!("(_ BitVec {width})"),
            (Sort::Bool, _) => "Bool".to_owned(),
            (Sort::Float, _) => "(_ FloatingPoint 11 53)".to_owned(),
            (Sort::Text, _) if self.has_strings => "String".to_owned(),
            (Sort::Opaque(number), _) => format!("S{number}"),
            (Sort::Number | Sort::Position | Sort::Tag | Sort::Id | Sort::Text, None) => "Int".to_owned(),
        }
    }

    fn number(&self, sort: Sort, value: i128) -> String {
        match self.width(sort) {
            Some(width) => format!("(_ bv{} {width})", value as u64),
            None if value < 0 => format!("(- {})", value.unsigned_abs()),
            None => value.to_string(),
        }
    }

    fn term(&self, term: Term, written: &FxHashMap<Term, String>) -> String {
        let parts = self.terms.parts(term).iter().map(|part| written[part].clone());
        match self.terms.node(term) {
            Node::Bool(truth) => truth.to_string(),
            Node::Number(sort, value) => self.number(*sort, *value),
            Node::Float(bits) => format!("((_ to_fp 11 53) #x{bits:016x})"),
            Node::Text(text) if self.has_strings => {
                format!(
                    "\"{}\"",
                    text.chars().map(|c| format!("\\u{{{:x}}}", u32::from(c))).collect::<String>()
                )
            }
            Node::Text(_) => {
                self.number(Sort::Text, self.literals.partition_point(|other| *other < term) as i128)
            }
            Node::Free(..) | Node::Bound(..) | Node::Apply(..) => call(&self.name(term), parts),
            Node::Op(op, operands) => call(self.operator(*op, self.terms.sort(operands[0])), parts),
            Node::Forall(variables, own) => {
                let mut body = written[&own[0]].clone();
                if self.is_trigger(variables, &own[1..]) {
                    body = format!("(! {body} :pattern ({}))", parts.skip(1).collect::<Vec<_>>().join(" "));
                }
                format!("(forall ({}) {body})", self.binders(variables))
            }
        }
    }

    /// A solver can look only for calls of unknown functions, which between them must hold every variable.
    fn is_trigger(&self, variables: &[Term], calls: &[Term]) -> bool {
        let (terms, within) = (self.terms, self.terms.within(calls));
        calls.iter().all(|call| terms.symbol_of(*call).is_some() && !terms.is_ground(*call))
            && variables.iter().all(|variable| within.contains(variable))
            && !within.iter().any(|part| matches!(terms.node(*part), Node::Op(..) | Node::Forall(..)))
    }

    fn operator(&self, op: Op, operand: Sort) -> &'static str {
        let by_sort =
            |on_bits, on_integers| if self.width(operand).is_some() { on_bits } else { on_integers };
        match op {
            Op::Not => "not",
            Op::And | Op::Group => "and",
            Op::Or => "or",
            Op::Ite => "ite",
            Op::Equal => "=",
            Op::Less => match operand {
                Sort::Float => "fp.lt",
                Sort::Text => "str.<",
                _ => by_sort("bvslt", "<"),
            },
            Op::Add => by_sort("bvadd", "+"),
            Op::Subtract => by_sort("bvsub", "-"),
            Op::Multiply => by_sort("bvmul", "*"),
            Op::Divide => by_sort("bvsdiv", "quotient"),
            Op::Remainder => by_sort("bvsrem", "leftover"),
            Op::BitAnd => "bvand",
            Op::BitOr => "bvor",
            Op::BitXor => "bvxor",
            Op::BitNot => "bvnot",
            Op::ShiftLeft => "bvshl",
            Op::ShiftRight => "bvashr",
            Op::UnsignedShr => "bvlshr",
            Op::UnsignedDiv => "bvudiv",
            Op::UnsignedRem => "bvurem",
            Op::UnsignedLess => "bvult",
            Op::ProductOverflows => "product_overflows",
            Op::CountOnes => "count_ones",
            Op::LeadingZeros => "leading_zeros",
            Op::TrailingZeros => "trailing_zeros",
            Op::FloatAtMost => "fp.leq",
            Op::FloatAdd => "fp.add RNE",
            Op::FloatSubtract => "fp.sub RNE",
            Op::FloatMultiply => "fp.mul RNE",
            Op::FloatDivide => "fp.div RNE",
            Op::FloatNegate => "fp.neg",
            Op::ToFloat => "(_ to_fp 11 53) RNE",
            Op::ToInt => "(_ fp.to_sbv 64) RTZ",
            Op::Concat => "str.++",
            Op::Contains => "str.contains",
            Op::Length => "str.len",
        }
    }
}

fn call(function: &str, arguments: impl Iterator<Item = String>) -> String {
    let arguments: String = arguments.map(|argument| format!(" {argument}")).collect();
    if arguments.is_empty() { function.to_owned() } else { format!("({function}{arguments})") }
}

/// The definition of an operation that SMT-LIB lacks.
fn helper(op: Op, numbers: Numbers) -> Option<String> {
    const BITS: &str = "(_ BitVec 64)";
    let bit = |at: u32| format!("((_ extract {at} {at}) a)");
    let counting =
        |name: &str, body: String| format!("{name} ((a {BITS})) {BITS} ((_ zero_extend 57) {body})");
    let zeros_before = |place: &dyn Fn(u32) -> u32| {
        let tests = (0..64).map(|count| format!("(ite (= {} #b1) (_ bv{count} 7) ", bit(place(count))));
        format!("{}(_ bv64 7){}", tests.collect::<String>(), ")".repeat(64))
    };
    let definition = match (op, numbers) {
        (Op::Divide, Numbers::Integers) => {
            "quotient ((a Int) (b Int)) Int (ite (< a 0) (- (div (- a) b)) (div a b))".to_owned()
        }
        (Op::Remainder, Numbers::Integers) => {
            "leftover ((a Int) (b Int)) Int (ite (< a 0) (- (mod (- a) b)) (mod a b))".to_owned()
        }
        (Op::ProductOverflows, _) => format!(
            "product_overflows ((a {BITS}) (b {BITS})) Bool \
             (distinct (bvmul ((_ sign_extend 64) a) ((_ sign_extend 64) b)) ((_ sign_extend 64) (bvmul a b)))"
        ),
        (Op::CountOnes, _) => counting(
            "count_ones",
            call("bvadd", (0..64).map(|at| format!("((_ zero_extend 6) {})", bit(at)))),
        ),
        (Op::LeadingZeros, _) => counting("leading_zeros", zeros_before(&|count| 63 - count)),
        (Op::TrailingZeros, _) => counting("trailing_zeros", zeros_before(&|count| count)),
        _ => return None,
    };
    Some(format!("(define-fun {definition})\n"))
}

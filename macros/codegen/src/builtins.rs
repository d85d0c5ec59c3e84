//! Operators and built-in functions.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use treewright_dsl::builtins::Builtin;
use treewright_dsl::core::{Expr, ExprKind, Gather, Literal};
use treewright_dsl::program::Type;

use crate::body::BodyWriter;
use crate::declarations::field_value;
use crate::names::ident;

impl BodyWriter<'_> {
    pub(crate) fn builtin(&self, builtin: Builtin, operands: &[Expr], whole: &Expr) -> TokenStream {
        let program = self.generator.program;
        let scanned = program.scanned_operand(builtin, operands);
        let value = Operation { writer: self, builtin, operands, scanned, whole }.write();
        self.grown(program.pays_for_result(builtin, &whole.ty), value)
    }
}

/// One use of a built-in. Its operands are named by their positions.
struct Operation<'a> {
    writer: &'a BodyWriter<'a>,
    builtin: Builtin,
    operands: &'a [Expr],
    /// The operand that it pays for going through.
    scanned: Option<usize>,
    whole: &'a Expr,
}

impl Operation<'_> {
    fn write(&self) -> TokenStream {
        use Builtin as B;
        let generator = self.writer.generator;
        let ty = generator.ty(&self.whole.ty);
        // For the functions that Rust or the runtime has under the same name.
        let name = Some(self.builtin.name()).filter(|name| name.starts_with(char::is_alphabetic)).map(ident);
        match self.builtin {
            B::Not => {
                let value = self.owned(0);
                quote!((!#value))
            }
            B::Equal => self.equal(),
            B::Less | B::AtMost | B::Greater | B::AtLeast if self.operands[0].ty == Type::Float => {
                let (test, [left, right]) = (comparison(self.builtin), [0, 1].map(|at| self.owned(at)));
                quote!(#test(&#left.0, &#right.0))
            }
            B::Less | B::AtMost | B::Greater | B::AtLeast => {
                self.function(comparison(self.builtin), Self::borrowed)
            }
            B::BitAnd => self.function(quote!(::core::ops::BitAnd::bitand), Self::owned),
            B::BitOr => self.function(quote!(::core::ops::BitOr::bitor), Self::owned),
            B::BitXor => self.function(quote!(::core::ops::BitXor::bitxor), Self::owned),
            B::BitNot => self.function(quote!(::core::ops::Not::not), Self::owned),
            B::ShiftLeft => self.arithmetic(quote!(rt::shift_left)),
            B::ShiftRight => self.arithmetic(quote!(rt::shift_right)),
            B::UnsignedDiv | B::UnsignedRem | B::UnsignedShr => self.arithmetic(quote!(rt::#name)),
            B::UnsignedLess => self.function(quote!(rt::#name), Self::owned),
            B::WrappingAdd | B::WrappingSub | B::WrappingMul => {
                self.function(quote!(i64::#name), Self::owned)
            }
            B::CheckedAdd | B::CheckedSub | B::CheckedMul | B::CheckedDiv | B::CheckedRem => {
                self.function(quote!(i64::#name), Self::owned)
            }
            B::CountOnes | B::LeadingZeros | B::TrailingZeros => {
                let count = self.function(quote!(i64::#name), Self::owned);
                quote!(i64::from(#count))
            }
            B::FloatAdd => self.on_floats(quote!(Add::add)),
            B::FloatSubtract => self.on_floats(quote!(Sub::sub)),
            B::FloatMultiply => self.on_floats(quote!(Mul::mul)),
            B::FloatDivide => self.on_floats(quote!(Div::div)),
            B::FloatNegate => self.on_floats(quote!(Neg::neg)),
            B::ToFloat => self.unary(|int| quote!(rt::Float(*#int as f64))),
            B::ToInt => self.function(quote!(rt::Float::to_int), Self::owned),
            B::IntToStr | B::FloatToStr => {
                self.unary(|number| quote!(rt::Str::from(::std::string::ToString::to_string(#number))))
            }
            B::ParseInt => self.unary(|text| quote!(#text.parse::<i64>().ok())),
            B::Sorted => {
                let order =
                    self.whole.ty.element(generator.program).map(|element| generator.comparison(&element));
                self.unary(|items| quote!(rt::sorted(&#items[..], #order)))
            }
            B::Fail | B::Unlowered => {
                let fault = self.function(quote!(rt::#name::<#ty>), Self::borrowed);
                quote!(#fault?)
            }
            B::Locate => self.locate(),
            B::Add => self.arithmetic(quote!(i64::checked_add)),
            B::Subtract => self.arithmetic(quote!(i64::checked_sub)),
            B::Multiply => self.arithmetic(quote!(i64::checked_mul)),
            B::Divide => self.arithmetic(quote!(i64::checked_div)),
            B::Remainder => self.arithmetic(quote!(i64::checked_rem)),
            B::Min => self.function(quote!(::core::cmp::min), Self::owned),
            B::Max => self.function(quote!(::core::cmp::max), Self::owned),
            B::JoinLists if self.operands.iter().any(is_fresh_list) => self.writer.build(self.whole),
            // A list that exists already may be the result as it is, if the other is empty.
            B::JoinLists => self.method(quote!(concat)),
            B::JoinStrings => {
                let [left, right] = [0, 1].map(|at| self.borrowed(at));
                quote!(rt::Str::from([&**#left, &**#right].concat()))
            }
            B::UniteSets | B::UniteMaps => self.method(quote!(union)),
            B::Intersection => self.method(quote!(intersection)),
            B::Difference => self.method(quote!(difference)),
            B::Subset => self.method(quote!(is_subset)),
            B::Disjoint => self.method(quote!(is_disjoint)),
            B::InList | B::InSet => self.membership(quote!(__within.contains(__wanted))),
            B::InMap => self.membership(quote!(__within.get(__wanted).is_some())),
            B::InString => self.membership(quote!(__within.contains(&**__wanted))),
            B::ListElement => {
                let [items, index] = [self.readable(0), self.owned(1)];
                quote!(rt::element(#items, #index).cloned())
            }
            B::MapValue => {
                let value = self.method(quote!(get));
                quote!(#value.cloned())
            }
            B::ListLen | B::SetLen | B::MapLen => self.unary(|value| quote!((#value.len() as i64))),
            B::StringLen => self.unary(|text| quote!((#text.chars().count() as i64))),
            B::Zip => {
                let [left, right] = [0, 1].map(|at| self.readable(at));
                quote!(#left.iter().cloned().zip(#right.iter().cloned()).collect::<#ty>())
            }
            B::Indexed => self.unary(|items| quote!((0i64..).zip(#items.iter().cloned()).collect::<#ty>())),
            B::Reversed => self.unary(|items| quote!(#items.iter().rev().cloned().collect::<#ty>())),
            B::Distinct => self.method(quote!(distinct)),
            B::Take | B::Skip => {
                let adapter = format_ident!("{}", self.builtin.name());
                let [items, count] = [self.readable(0), self.owned(1)];
                quote!(#items.iter().#adapter(usize::try_from(#count).unwrap_or(0)).cloned().collect::<#ty>())
            }
            B::Size => self.unary(|node| quote!((rt::Tree::size(#node) as i64))),
            B::Depth => self.unary(|node| quote!((rt::Tree::depth(#node) as i64))),
            B::Children | B::ChildrenOfTree => {
                let tree = generator.element_type(&self.whole.ty);
                self.unary(
                    |node| quote!(rt::children::<_, #tree>(#node).into_iter().cloned().collect::<#ty>()),
                )
            }
            B::Fresh => quote!(__scope.fresh::<#ty>()?),
            B::AddFacts => self.on_facts(quote!(add), self.owned(0), &[self.readable(1)]),
            B::UniteFacts => self.on_facts(quote!(union), self.owned(0), &[self.borrowed(1)]),
            B::Entails => self.on_facts(quote!(entails), self.borrowed(0), &[self.borrowed(1)]),
            B::Restrict => self.on_facts(quote!(restrict), self.borrowed(0), &[self.borrowed(1)]),
            B::Spell => {
                let facts = generator.ty(&self.operands[0].ty);
                self.on_facts(
                    quote!(spell),
                    self.borrowed(0),
                    &[self.borrowed(1), quote!((&<#facts>::default()))],
                )
            }
            B::SpellBeyond => {
                self.on_facts(quote!(spell), self.borrowed(0), &[self.borrowed(1), self.borrowed(2)])
            }
        }
    }

    fn paid(&self, at: usize, operand: TokenStream) -> TokenStream {
        self.writer.scanned(self.scanned == Some(at), operand)
    }

    fn owned(&self, at: usize) -> TokenStream {
        self.writer.owned(&self.operands[at])
    }

    fn borrowed(&self, at: usize) -> TokenStream {
        self.paid(at, self.writer.borrowed(&self.operands[at]))
    }

    /// Borrowed, and a list in whichever form is cheapest to read.
    fn readable(&self, at: usize) -> TokenStream {
        let operand = &self.operands[at];
        if matches!(operand.ty, Type::List(_)) {
            self.paid(at, self.writer.items(operand))
        } else {
            self.borrowed(at)
        }
    }

    fn unary(&self, write: impl FnOnce(TokenStream) -> TokenStream) -> TokenStream {
        write(self.readable(0))
    }

    fn function(&self, path: TokenStream, operand: fn(&Self, usize) -> TokenStream) -> TokenStream {
        let operands = (0..self.operands.len()).map(|at| operand(self, at));
        quote!(#path(#(#operands),*))
    }

    fn method(&self, name: TokenStream) -> TokenStream {
        let receiver = self.borrowed(0);
        let others = (1..self.operands.len()).map(|at| self.borrowed(at));
        quote!(#receiver.#name(#(#others),*))
    }

    fn arithmetic(&self, checked: TokenStream) -> TokenStream {
        let [left, right] = [0, 1].map(|at| self.owned(at));
        let symbol = self.builtin.name();
        quote!(rt::arithmetic(#checked, #left, #symbol, #right)?)
    }

    fn on_floats(&self, operation: TokenStream) -> TokenStream {
        let operands = (0..self.operands.len()).map(|at| self.owned(at));
        quote!(rt::Float(::core::ops::#operation(#(#operands.0),*)))
    }

    fn locate(&self) -> TokenStream {
        let (generator, ty) = (self.writer.generator, &self.operands[0].ty);
        let count = |ty: &Type, part: &TokenStream| {
            let visit = generator.visit(ty, part);
            quote!({ let visitor = &mut rt::Count(0); #visit visitor.0 })
        };
        let [whole, position] = [self.readable(0), self.owned(1)];
        let Type::Named(id) = *ty else {
            let counts = ty.element(generator.program).map(|element| count(&element, &quote!(__part)));
            return quote!(rt::locate(#whole.iter().map(|__part| #counts), #position));
        };
        let arms = generator.program[id].variants.iter().enumerate().map(|(number, variant)| {
            let path = generator.variant_path(id, number);
            let names = variant.fields.iter().map(|field| ident(&field.name));
            let values: Vec<_> = (0..variant.fields.len()).map(field_value).collect();
            let counts =
                variant.fields.iter().zip(&values).map(|(field, value)| count(&field.ty, &quote!(#value)));
            quote!(#path { #(#names: #values,)* .. } => rt::locate([#(#counts),*], #position),)
        });
        let scrutinee = self.writer.scrutinee(id, &whole);
        quote!((match #scrutinee { #(#arms)* _ => None }))
    }

    fn on_facts(&self, method: TokenStream, facts: TokenStream, others: &[TokenStream]) -> TokenStream {
        let Type::Facts(inference) = self.operands[0].ty else { return quote!(rt::checked_elsewhere()) };
        let theory = self.writer.generator.theory(inference);
        quote!(#facts.#method(&#theory, #(#others),*)?)
    }

    fn equal(&self) -> TokenStream {
        let [left, right] = [0, 1].map(|at| &self.operands[at]);
        if matches!(right.kind, ExprKind::Empty | ExprKind::Literal(Literal::Str(_))) {
            self.writer.equals_constant(&self.readable(0), right)
        } else if matches!(left.kind, ExprKind::Empty) {
            self.writer.equals_constant(&self.readable(1), left)
        } else if matches!(left.ty, Type::List(_)) {
            let [left, right] = [0, 1].map(|at| self.readable(at));
            quote!((#left[..] == #right[..]))
        } else {
            let [left, right] = [0, 1].map(|at| self.paid(at, self.writer.argument(&self.operands[at])));
            quote!((#left == #right))
        }
    }

    fn membership(&self, test: TokenStream) -> TokenStream {
        let by_value = self.writer.generator.program.is_id_set(&self.operands[1].ty);
        let wanted = if by_value { self.owned(0) } else { self.borrowed(0) };
        let within = self.readable(1);
        // The element is evaluated first, as it is written.
        quote!((match (#wanted, #within) { (__wanted, __within) => #test }))
    }
}

/// The function for `<`, `<=`, `>` or `>=`. Given an operator, clippy would advise on the logic of the rule.
pub(crate) fn comparison(operator: Builtin) -> TokenStream {
    let names =
        [(Builtin::Less, "lt"), (Builtin::AtMost, "le"), (Builtin::Greater, "gt"), (Builtin::AtLeast, "ge")];
    let name = names.iter().find(|(own, _)| *own == operator).map(|(_, name)| ident(name));
    quote!(::core::cmp::PartialOrd::#name)
}

fn is_fresh_list(list: &Expr) -> bool {
    matches!(
        list.kind,
        ExprKind::Collection(_)
            | ExprKind::Gather(Gather::Collection, ..)
            | ExprKind::Builtin(Builtin::JoinLists, _)
    )
}

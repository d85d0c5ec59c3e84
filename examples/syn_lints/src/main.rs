//! `cargo run -- FILE.rs` reports what the lints find in a file, and prints the file with their fixes.

use std::error::Error;
use std::hash::Hash;

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident};
use treewright::{Executor, Lifted, LowerError, Traverse};

treewright::rules!(mod rules = "lints.rules");

fn integer(text: String) -> syn::Result<Expr> {
    syn::parse_str(&text)
}

fn method_call(receiver: Expr, method: String, args: Vec<Expr>) -> syn::Result<Expr> {
    let method: Ident = syn::parse_str(&method)?;
    // Put in afterwards, so that syn adds the brackets that the receiver may need.
    let mut call: syn::ExprMethodCall = syn::parse_quote!(receiver.#method(#(#args),*));
    *call.receiver = receiver;
    Ok(Expr::MethodCall(call))
}

/// Collects the outermost expressions.
struct Outermost<'a>(Vec<&'a Expr>);

impl<'a> Visit<'a> for Outermost<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0.push(expr);
    }
}

/// Replaces the outermost expressions, in the same order.
struct Replace(std::vec::IntoIter<Expr>);

impl VisitMut for Replace {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(replacement) = self.0.next() {
            *expr = replacement;
        }
    }
}

impl Traverse for rules::Expr {
    fn children(node: &Expr) -> Vec<&Expr> {
        let mut children = Outermost(Vec::new());
        visit::visit_expr(&mut children, node);
        children.0
    }

    fn with_children(mut node: Expr, children: Vec<Expr>) -> Result<Expr, LowerError> {
        visit_mut::visit_expr_mut(&mut Replace(children.into_iter()), &mut node);
        Ok(node)
    }

    fn identity(node: &Expr) -> Option<impl Eq + Hash> {
        Some(node)
    }
}

/// The findings, and the fixed source.
fn fix(source: &str) -> Result<(Vec<String>, String), Box<dyn Error>> {
    let executor = Executor::from(rules::lints()).with_trace(true);
    let mut file = syn::parse_file(source)?;
    let mut exprs = Outermost(Vec::new());
    exprs.visit_file(&file);

    let (mut findings, mut fixed) = (Vec::new(), Vec::new());
    for expr in exprs.0 {
        let lifted = Lifted::<rules::Expr>::new(expr);
        let run = executor.run(lifted.tree());
        for step in &run.steps {
            let Some((before, after)) = step.nodes::<rules::Expr>() else { continue };
            let (line, after) = (lifted.lower(before)?.span().start().line, lifted.lower(after)?);
            findings.push(format!("{line}: {}: write `{}`", step.rule.name(), after.to_token_stream()));
        }
        fixed.push(lifted.lower(&run.tree)?);
    }
    Replace(fixed.into_iter()).visit_file_mut(&mut file);
    Ok((findings, prettyplease::unparse(&file)))
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: syn-lints FILE.rs")?;
    let (findings, fixed) = fix(&std::fs::read_to_string(&path)?)?;
    findings.iter().for_each(|finding| eprintln!("{path}:{finding}"));
    print!("{fixed}");
    Ok(())
}

#[cfg(test)]
mod tests;

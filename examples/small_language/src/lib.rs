//! A compiler whose lints, simplifier and code generator are rules over its own syntax tree.

pub mod ast;
mod machine;
mod parse;

use ast::{Node, Span, Statement};
pub use machine::run;
pub use parse::parse;
use treewright::{Lifted, List, LowerError, Stop, Traverse};

treewright::rules!(pub mod rules = "language.rules");

/// A warning or an error, with its place in the source.
#[derive(Debug, PartialEq)]
pub struct Problem {
    pub message: String,
    pub span: Span,
}

impl Problem {
    fn new(message: impl ToString, span: Span) -> Self {
        Self { message: message.to_string(), span }
    }

    /// `line:column: message: text`
    pub fn describe(&self, source: &str) -> String {
        let (line, column) = self.span.position(source);
        let text = &source[self.span.start..self.span.end];
        format!("{line}:{column}: {}: `{text}`", self.message)
    }
}

/// Runs the lints and the simplifier. It gives the simpler program, and the warnings.
pub fn check_and_simplify<'a>(program: &Statement<'a>) -> Result<(Statement<'a>, Vec<Problem>), Problem> {
    let lifted = Lifted::<rules::Statement, _>::new(program);
    let run = rules::check_and_simplify().run(lifted.tree());
    if run.stop != Stop::Done {
        return Err(Problem::new(run.stop, program.span));
    }
    let warnings = run.reports.iter().map(|report| {
        let span = report.node::<rules::Expr>().and_then(rules::Expr::span);
        Problem::new(&report.message, *span.unwrap_or(&program.span))
    });
    let simpler = lifted.lower(&run.tree).map_err(|error| Problem::new(error, program.span))?;
    Ok((simpler, warnings.collect()))
}

/// Lowers a program to stack code.
pub fn compile(program: &Statement<'_>) -> Result<List<rules::Instruction>, Problem> {
    let lifted = Lifted::<rules::Statement, _>::new(program);
    rules::statement_code(lifted.tree()).map_err(|fault| Problem::new(fault, program.span))
}

// The rule file declares every variant, so there is nothing else to get through.

impl<'a> Traverse<Statement<'a>> for rules::Statement {
    fn children<'n>(_: &'n Statement<'a>) -> Vec<&'n Statement<'a>> {
        Vec::new()
    }

    fn with_children(node: Statement<'a>, _: Vec<Statement<'a>>) -> Result<Statement<'a>, LowerError> {
        Ok(node)
    }
}

impl<'a> Traverse<Node<'a>> for rules::Expr {
    fn children<'n>(_: &'n Node<'a>) -> Vec<&'n Node<'a>> {
        Vec::new()
    }

    fn with_children(node: Node<'a>, _: Vec<Node<'a>>) -> Result<Node<'a>, LowerError> {
        Ok(node)
    }
}

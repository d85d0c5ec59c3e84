//! An ordinary syntax tree, which knows nothing of rules.

/// A range of bytes in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// The line and the column where it starts. Both count from 1, and the column in characters.
    pub fn position(self, source: &str) -> (usize, usize) {
        let before = source[..self.start].trim_start_matches('\u{feff}');
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind<'a> {
    Print(Node<'a>),
    Assert(Node<'a>),
    Block(Vec<Statement<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node<'a> {
    pub kind: Kind<'a>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind<'a> {
    Number(i64),
    Name(&'a str),
    Binary(Operator, Box<Node<'a>>, Box<Node<'a>>),
    Let(&'a str, Box<Node<'a>>, Box<Node<'a>>),
    If(Box<Node<'a>>, Box<Node<'a>>, Box<Node<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Less,
    Equal,
}

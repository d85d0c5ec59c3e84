//! The one node type behind every tree that a loaded file declares.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;
use std::thread::LocalKey;

use smallvec::SmallVec;
use treewright_dsl::program::{Program, Type, TypeId};

use super::print::Printer;
use super::reflect::Fields;
use super::value::Value;
use crate::runtime::grow;
use crate::runtime::node::{Header, Kind, Node, Role};
use crate::runtime::notation::{Notate, TermWriter};
use crate::runtime::slabs::Spares;
use crate::runtime::tagged::Tagged;
use crate::runtime::walk::{Mapper, Visitor, Walk};
use crate::{Fault, List, Tree};

/// A node of a tree that is declared in a loaded rule file, and so has no Rust type of its own.
///
/// [`LoadedPack::term`](crate::LoadedPack::term) reads one, and it prints the same way: `Add(Num(0), Var("x"))`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Term(Node<TermKind>);

#[derive(Clone)]
pub struct TermKind {
    program: Arc<Program>,
    tree: TypeId,
    variant: usize,
    fields: List<Value>,
}

impl Term {
    pub(crate) fn build(program: &Arc<Program>, tree: TypeId, variant: usize, fields: List<Value>) -> Self {
        Self::new(TermKind { program: program.clone(), tree, variant, fields })
    }

    /// The name of the node's variant.
    pub fn name(&self) -> &str {
        let kind = self.0.kind();
        &kind.program[kind.tree].variants[kind.variant].name
    }

    /// The node on one line, with `_` for each node below it.
    pub fn label(&self) -> String {
        let own = |_: &Type, value: &Value| match value.as_tree::<Self>() {
            Some(node) if !node.ptr_eq(self) => Some("_".to_owned()),
            _ => None,
        };
        TermWriter::text_of(|writer| self.write(&own, writer))
    }

    /// The value of the eager property `key`, computed once.
    pub(crate) fn eager(
        &self,
        key: u64,
        compute: impl FnOnce() -> Result<Value, Fault>,
    ) -> Result<Value, Fault> {
        if let Some((_, known)) = self.0.cache().borrow().iter().find(|(own, _)| *own == key) {
            return Ok(known.clone());
        }
        compute().inspect(|value| self.0.cache().borrow_mut().push((key, value.clone())))
    }

    /// Whether the node is of this tree of this program.
    pub(crate) fn is_of(&self, program: &Arc<Program>, tree: TypeId) -> bool {
        Arc::ptr_eq(&self.0.kind().program, program) && self.0.kind().tree == tree
    }

    /// The tree that it is of, in the program that built it.
    pub(crate) fn tree(&self) -> TypeId {
        self.0.kind().tree
    }

    fn write(&self, special: &dyn Fn(&Type, &Value) -> Option<String>, writer: &mut TermWriter) {
        let kind = self.0.kind();
        Printer { program: &kind.program, special }.write(
            &Type::Named(kind.tree),
            &Value::tree(self.clone()),
            writer,
        );
    }
}

impl Notate for Term {
    fn notate(&self, writer: &mut TermWriter) {
        self.write(&|_, _| None, writer);
    }
}

impl Tree for Term {
    type Kind = TermKind;

    fn node(&self) -> &Node<TermKind> {
        &self.0
    }

    fn new(kind: TermKind) -> Self {
        let mut header = Header::new(kind.number());
        header.hash(&kind.compared());
        kind.fields.iter().for_each(|field| visit(field, &mut header));
        Self(Node::new(header, kind))
    }
}

impl Fields for Term {
    fn variant(&self) -> usize {
        self.0.kind().variant
    }

    fn field(&self, at: usize) -> Option<Value> {
        self.0.kind().fields.get(at).cloned()
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_term())
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl TermKind {
    /// The fields that are not carried.
    fn compared(&self) -> &[Value] {
        &self.fields[..self.program[self.tree].variants[self.variant].compared().len()]
    }
}

impl Tagged for TermKind {
    fn tag_at(&self, path: &[u8]) -> Option<i64> {
        match path.split_first() {
            None => Some(self.variant as i64),
            Some((at, rest)) => self.fields.get(usize::from(*at))?.tag_at(rest),
        }
    }
}

impl Tagged for Value {
    fn tag_at(&self, path: &[u8]) -> Option<i64> {
        match (self, path.split_first()) {
            (Self::Bool(flag), _) => flag.tag_at(path),
            (Self::Int(number), _) => number.tag_at(path),
            (Self::Str(text), _) => text.tag_at(path),
            (_, None) => Some(self.variant()? as i64),
            (_, Some((at, rest))) => self.field(usize::from(*at))?.tag_at(rest),
        }
    }
}

impl Kind for TermKind {
    #[inline]
    fn spares() -> Option<&'static LocalKey<Spares<Self>>> {
        thread_local!(static SPARES: Spares<TermKind> = const { Spares::NONE });
        Some(&SPARES)
    }

    type Cache = RefCell<SmallVec<[(u64, Value); 1]>>;
    const MANY_TREES: bool = true;

    fn number(&self) -> u32 {
        self.program[self.tree].first_kind + self.variant as u32
    }

    fn tree(&self) -> usize {
        self.tree.0
    }

    fn hides_parts(&self) -> bool {
        self.program.hides_parts(self.tree)
    }

    fn role(&self) -> Role {
        match &self.program[self.tree].variants[self.variant] {
            variant if variant.constant => Role::Constant,
            variant if variant.has_only_children(self.tree) => Role::Plain,
            _ => Role::Other,
        }
    }
}

impl PartialEq for TermKind {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.program, &other.program)
            && (self.tree, self.variant, self.compared()) == (other.tree, other.variant, other.compared())
    }
}

impl Eq for TermKind {}

impl fmt::Debug for TermKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Term::new(self.clone()).fmt(f)
    }
}

impl Walk for Term {
    fn visit<'a>(&'a self, visitor: &mut impl Visitor<'a>) {
        self.0.kind().fields.iter().for_each(|field| visit(field, visitor));
    }

    fn map(&self, mapper: &mut impl Mapper) -> Option<Self> {
        let kind = self.0.kind();
        let fields = kind.fields.map_items(|field| map(field, mapper))?;
        Some(Self::new(TermKind { program: kind.program.clone(), fields, ..*kind }))
    }
}

fn visit<'a>(value: &'a Value, visitor: &mut impl Visitor<'a>) {
    match value {
        Value::Node(_) => value.as_tree::<Term>().into_iter().for_each(|node| visitor.node(node)),
        Value::Id(id) => visitor.id(*id),
        Value::Ids(ids) => visitor.ids(ids),
        Value::Variant(_, parts) | Value::Tuple(parts) | Value::List(parts) => {
            grow(|| parts.iter().for_each(|part| visit(part, visitor)));
        }
        Value::Option(Some(inner)) => visit(inner, visitor),
        Value::Set(items) => items.iter().for_each(|item| visit(item, visitor)),
        Value::Map(entries) => {
            entries.iter().flat_map(|(key, item)| [key, item]).for_each(|part| visit(part, visitor));
        }
        _ => {}
    }
}

fn map(value: &Value, mapper: &mut impl Mapper) -> Option<Value> {
    let mut each = |parts: &List<Value>| grow(|| parts.map_items(|part| map(part, mapper)));
    Some(match value {
        Value::Node(_) => Value::tree(mapper.node(value.as_tree::<Term>()?)?),
        Value::Id(id) => Value::Id(mapper.id(*id)?),
        Value::Ids(ids) => Value::Ids(Rc::new(mapper.ids(ids)?)),
        Value::Variant(variant, fields) => Value::Variant(*variant, each(fields)?),
        Value::Tuple(parts) => Value::Tuple(each(parts)?),
        Value::List(items) => Value::List(each(items)?),
        Value::Option(Some(inner)) => Value::option(Some(map(inner, mapper)?)),
        Value::Set(_) => Value::Set(each(&value.elements().ok()?)?.iter().cloned().collect()),
        Value::Map(_) => {
            let pairs = each(&value.elements().ok()?)?;
            Value::Map(pairs.iter().filter_map(|pair| pair.field(0).zip(pair.field(1))).collect())
        }
        _ => return None,
    })
}

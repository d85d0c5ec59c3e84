//! A pack's trees to and from text: in a host's notation where there is one, and else as terms.

use std::ops::Range;

use treewright_dsl::program::{Type, TypeId};
use treewright_dsl::{Diagnostic, Diagnostics, File};

use super::notation::{AnyNotation, Labels, Print};
use super::terms::{Mistake, Reader};
use super::{LoadError, LoadedPack};
use crate::interpret::Value;
use crate::interpret::print::Printer;

/// A tree that was read.
pub(crate) struct Input {
    pub(crate) tree: TypeId,
    pub(crate) node: Value,
    /// What read it, unless it is a term.
    pub(crate) notation: Option<&'static dyn AnyNotation>,
    /// Writes what rules make of it, in the same way.
    pub(crate) print: Print<Value>,
    /// The bytes of the text that a node was read from, counted after any byte-order mark.
    #[cfg_attr(not(feature = "commands"), expect(dead_code))]
    pub(crate) place: Place,
}

type Place = Box<dyn Fn(&Value) -> Option<Range<usize>>>;

impl Input {
    pub(crate) fn read(tree: TypeId, notation: &'static dyn AnyNotation, text: &str) -> Result<Self, String> {
        let (node, print, places) = notation.read(text)?;
        let place = Box::new(move |node: &Value| places(node.as_any()?));
        Ok(Self { tree, node, notation: Some(notation), print, place })
    }
}

/// Gives a short form of the values that have one.
pub(crate) type Abridge = Box<dyn Fn(&Type, &Value) -> Option<String> + Send + Sync>;

impl LoadedPack {
    /// The input for rules over these trees. It may be of another tree, which holds such nodes.
    pub(crate) fn input(&self, trees: &[TypeId], text: &str) -> Result<Input, LoadError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).trim_end();
        let all: Vec<TypeId> = trees.iter().copied().chain(self.trees()).collect();
        let term = || {
            let ((tree, node), places) =
                self.read(text, |reader| reader.with_places(|reader| reader.only(&all)))?;
            let pack = self.clone();
            let place = Box::new(move |node: &Value| {
                places.get(&node.node().ok()?.address()).map(|(range, _)| range.clone())
            });
            let print = Box::new(move |node: &Value| Ok(pack.show(&Type::Named(tree), node)));
            Ok(Input { tree, node, notation: None, print, place })
        };
        let mut refusal: Option<String> = None;
        let mut tried = Vec::new();
        for tree in &all {
            let holds_one = || self.program().holds(&Type::Named(*tree), |held| trees.contains(&held));
            let is_wanted = trees.contains(tree) || (refusal.is_none() && holds_one());
            let Some(notation) = self.notation(*tree).filter(|_| is_wanted && !tried.contains(tree)) else {
                continue;
            };
            tried.push(*tree);
            match notation.recognizes(text).then(|| Input::read(*tree, notation, text)) {
                Some(Ok(input)) => return Ok(input),
                Some(Err(reason)) => _ = refusal.get_or_insert(reason),
                None => {}
            }
        }
        term().map_err(|error: LoadError| match (refusal, Reader::new(self, text).tree_among(trees)) {
            (Some(reason), None) => LoadError::refusal(reason),
            (Some(reason), Some(tree)) if tried.contains(&tree) => {
                LoadError::refusal(format!("{reason}\nas a term: {}", error.messages().collect::<String>()))
            }
            _ => error,
        })
    }

    /// Whether a text starts with a variant of one of the trees.
    #[cfg(feature = "commands")]
    pub(crate) fn starts_like_term(&self, text: &str) -> bool {
        Reader::new(self, text).tree_among(&self.trees_own_first()).is_some()
    }

    pub(crate) fn notation(&self, tree: TypeId) -> Option<&'static dyn AnyNotation> {
        let rust_type = (self.machine.bindings.trees[tree.0]?.adapter.rust_type)();
        let mut notations = self.hosts().flat_map(|(_, host)| &host.notations);
        notations.find(|notation| notation.rust_type() == rust_type).map(|notation| &**notation)
    }

    /// The labels for these nodes, which are of one tree.
    pub(crate) fn labels(&self, roots: &[&Value]) -> Option<Box<dyn Labels<Value>>> {
        self.notation(self.tree_of_node(roots.first()?)?)?.labels(roots)
    }

    /// How a message shows the values within this node.
    pub(crate) fn abridge(&self, root: &Value) -> Abridge {
        let (pack, labels) = (self.clone(), self.labels(&[root]));
        Box::new(move |ty, value| pack.label(labels.as_deref()?, ty, value))
    }

    pub(crate) fn label(&self, labels: &dyn Labels<Value>, ty: &Type, value: &Value) -> Option<String> {
        match value {
            Value::Id(number) => labels.id(&self.program().definition(ty)?.header.name, *number),
            _ => labels.brief(value.as_any()?),
        }
    }

    /// A value in term notation.
    pub(crate) fn show(&self, ty: &Type, value: &Value) -> String {
        Printer { program: self.program(), special: &|_, _| None }.show(ty, value)
    }

    /// Something in term notation.
    pub(crate) fn read<T>(
        &self,
        text: &str,
        read: impl FnOnce(&mut Reader<'_>) -> Result<T, Box<Mistake>>,
    ) -> Result<T, LoadError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        read(&mut Reader::new(self, text))
            .map_err(|mistake| term_error(text, mistake.range, mistake.message, mistake.help))
    }

    /// The value of an extern type that a text stands for, or a message with its advice.
    pub(super) fn extern_value(
        &self,
        type_name: &str,
        text: &str,
    ) -> Result<Value, (String, Option<String>)> {
        let mut parsers = self.hosts().flat_map(|(_, host)| &host.parsers);
        if let Some((_, parse)) = parsers.find(|(name, _)| name == type_name) {
            return parse(text).map_err(|reason| (format!("this is no `{type_name}`: {reason}"), None));
        }
        let samples = self.hosts().flat_map(|(_, host)| &host.samples).filter(|(name, _)| name == type_name);
        let samples: Vec<Value> = samples.flat_map(|(_, samples)| samples.all()).collect();
        let is_it = |value: &&Value| matches!(value, Value::Host(sample) if format!("{sample:?}") == text);
        samples.iter().find(is_it).cloned().ok_or_else(|| {
            let help = "the pack's `Host` can read one, by `with_parser`, or list it, by `with_samples`";
            let message = if samples.is_empty() {
                format!("a `{type_name}` cannot be written in a term")
            } else {
                format!("this is none of the samples of `{type_name}`")
            };
            (message, Some(help.to_owned()))
        })
    }
}

pub(super) fn term_error(
    text: &str,
    range: Range<usize>,
    message: String,
    help: Option<String>,
) -> LoadError {
    let error = Diagnostic::error(&File::new("<term>", text), range, message);
    Diagnostics(vec![Diagnostic { help, ..error }]).into()
}

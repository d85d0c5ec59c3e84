//! Values as text, in the language's own syntax: `Add(Num(0), Var("x"))`. An id is written `#3`.

use std::fmt::{Debug, Display, Write};

use rustc_hash::{FxHashMap, FxHashSet};

use super::collections::Id;
use super::grow;
use super::sharing::HUGE;

/// A node that holds a long string may stand at millions of places, and take little room until it is printed.
const MAX_PRINTED: usize = 256 << 20;
const CUT: &str = "<past the limit of 256 MiB of text>";

/// About how many bytes of a value a fault shows.
pub(crate) const BRIEF: usize = 100;

/// A declared type, which the macro has taught to write itself.
pub trait Notate {
    /// Writes the value.
    fn notate(&self, writer: &mut TermWriter);
}

/// Writes one value after another, with commas between them. Both back ends print through it.
#[derive(Default)]
pub struct TermWriter {
    text: String,
    needs_comma: bool,
    is_cut: bool,
    /// After how many bytes a text that is meant to be short ends.
    room: Option<usize>,
    /// Set within a huge tree.
    shared: Option<Shared>,
    /// The addresses of the nodes that are written as `_`.
    holes: FxHashSet<usize>,
}

/// The nodes that stand at several places. A first writing, which is thrown away, finds them.
enum Shared {
    /// By address, whether a node has come again.
    Sought(FxHashMap<usize, bool>),
    /// The same, and the number of each that has been written.
    Found(FxHashMap<usize, bool>, FxHashMap<usize, usize>),
}

impl TermWriter {
    /// All that `write` writes.
    pub fn text_of(write: impl FnOnce(&mut Self)) -> String {
        let mut writer = Self::default();
        write(&mut writer);
        writer.text
    }

    /// The same, with `..` for all that would start after so many bytes.
    pub(crate) fn start_of(room: usize, write: impl FnOnce(&mut Self)) -> String {
        Self::text_of(|writer| {
            writer.room = Some(room);
            write(writer);
        })
    }

    /// The start of it, with `_` for the nodes at these addresses.
    pub(crate) fn with_holes(holes: FxHashSet<usize>, write: impl FnOnce(&mut Self)) -> String {
        Self::start_of(BRIEF, |writer| {
            writer.holes = holes;
            write(writer);
        })
    }

    /// False if there is no room for another value.
    fn begin(&mut self) -> bool {
        if self.is_cut {
            return false;
        }
        if std::mem::replace(&mut self.needs_comma, true) {
            self.text.push_str(", ");
        }
        let (room, cut) = self.room.map_or((MAX_PRINTED, CUT), |room| (room, ".."));
        self.is_cut = self.text.len() > room;
        if self.is_cut {
            self.text.push_str(cut);
        }
        !self.is_cut
    }

    /// A value without parts.
    pub fn atom(&mut self, value: &dyn Display) {
        if self.begin() {
            let _ = write!(self.text, "{value}");
        }
    }

    /// A value of an extern type.
    pub fn opaque(&mut self, value: &dyn Debug) {
        self.atom(&format_args!("{value:?}"));
    }

    /// An id.
    pub fn id(&mut self, id: impl Id) {
        self.atom(&format_args!("#{}", id.number()));
    }

    /// A string.
    pub fn string(&mut self, content: &str) {
        if self.begin() {
            self.text += &quoted(content);
        }
    }

    /// A value with parts.
    pub fn group(&mut self, open: &str, close: &str, parts: &dyn Fn(&mut Self)) {
        if self.begin() {
            self.text.push_str(open);
            self.needs_comma = false;
            grow(|| parts(self));
            self.needs_comma = true;
            self.text.push_str(close);
        }
    }

    /// A node. In a huge tree, one that comes again is `n1 @ Add(..)` the first time, and then `n1`.
    pub fn node(&mut self, address: usize, size: usize, write: &dyn Fn(&mut Self)) {
        match &mut self.shared {
            _ if self.holes.contains(&address) => self.atom(&'_'),
            None if size > HUGE && self.room.is_none() => {
                let mut trial =
                    Self { shared: Some(Shared::Sought(FxHashMap::default())), ..Self::default() };
                write(&mut trial);
                if let Some(Shared::Sought(again)) = trial.shared {
                    self.shared = Some(Shared::Found(again, FxHashMap::default()));
                }
                write(self);
                self.shared = None;
            }
            Some(Shared::Sought(again)) if size > 1 => {
                if !*again.entry(address).and_modify(|again| *again = true).or_default() {
                    write(self);
                }
            }
            Some(Shared::Found(again, numbers)) if again.get(&address) == Some(&true) => {
                let next = numbers.len() + 1;
                match *numbers.entry(address).or_insert(next) {
                    number if number == next => self.group(&format!("n{number} @ "), "", write),
                    number => self.atom(&format_args!("n{number}")),
                }
            }
            _ => write(self),
        }
    }

    /// The name of the field that comes next.
    pub fn label(&mut self, field: &str) {
        self.atom(&field);
        self.colon();
    }

    /// What stands between a key and its value.
    pub fn colon(&mut self) {
        self.text.push_str(if self.is_cut { "" } else { ": " });
        self.needs_comma = false;
    }
}

/// Text as a string of the language.
pub(crate) fn quoted(content: &str) -> String {
    let mut text = String::from('"');
    for plain in content.chars() {
        match plain {
            '\\' | '"' => text.extend(['\\', plain]),
            '\n' => text.push_str("\\n"),
            '\r' => text.push_str("\\r"),
            '\t' => text.push_str("\\t"),
            _ => text.push(plain),
        }
    }
    text + "\""
}

/// A tree that is to be shown. Users implement `Display` for their trees, so the macro must not. Instead it calls
/// `(&Shown(tree)).displayed()`, for which rustc prefers [`ByDisplay`] wherever that applies.
pub struct Shown<'a, T>(pub &'a T);

/// See [`Shown`].
pub trait ByDisplay {
    /// The tree's own text.
    fn displayed(&self) -> Option<String>;
}

impl<T: Display> ByDisplay for Shown<'_, T> {
    fn displayed(&self) -> Option<String> {
        Some(self.0.to_string())
    }
}

/// See [`Shown`].
pub trait WithoutDisplay {
    /// Nothing.
    fn displayed(&self) -> Option<String> {
        None
    }
}

impl<T> WithoutDisplay for &Shown<'_, T> {}

//! SQL text under construction. A finished part is referred to and never copied, so that writing takes
//! time in proportion to the output however deeply queries nest.

use std::ops::{Index, IndexMut};

use crate::sql::print::expr::Gap;

/// Lines are indented no further, or the white space of a deep query would grow quadratically.
const MAX_INDENT: usize = 32;

/// A line that is wrapped ends before this many bytes, at the last of its widest gaps.
const WIDTH: usize = 100;

/// A text in [`Texts`].
#[derive(Clone, Copy)]
pub(super) struct TextId(usize);

/// A relation in [`Texts`].
#[derive(Clone, Copy)]
pub(super) struct SourceId(usize);

/// A relation in a `FROM` clause.
pub(super) struct Source {
    /// Its name, quoted if need be.
    pub(super) alias: String,
    /// Whether its columns are written with the alias. That is settled after they are first used.
    pub(super) qualified: bool,
    /// How many subquery expressions enclose it.
    pub(super) level: usize,
}

enum Piece {
    Words(String),
    Line,
    Gap(Gap),
    Part(TextId),
    Indented(TextId),
    Qualifier(SourceId),
}

#[derive(Default)]
pub(super) struct Text(Vec<Piece>);

impl Text {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn push(&mut self, words: &str) -> &mut Self {
        match self.0.last_mut() {
            Some(Piece::Words(last)) => last.push_str(words),
            _ => self.0.push(Piece::Words(words.to_owned())),
        }
        self
    }

    /// Starts a new line.
    pub(super) fn line(&mut self) -> &mut Self {
        self.piece(Piece::Line)
    }

    /// A space at which a long line may be broken.
    pub(super) fn gap(&mut self) -> &mut Self {
        self.gap_of(Gap::Item)
    }

    pub(super) fn gap_of(&mut self, gap: Gap) -> &mut Self {
        self.piece(Piece::Gap(gap))
    }

    pub(super) fn part(&mut self, part: TextId) -> &mut Self {
        self.piece(Piece::Part(part))
    }

    /// Adds `part` in parentheses, on indented lines of its own.
    pub(super) fn nested(&mut self, part: TextId) -> &mut Self {
        self.push("(").piece(Piece::Indented(part)).line().push(")")
    }

    /// Adds `alias.` if the source turns out to need it.
    pub(super) fn qualifier(&mut self, source: SourceId) -> &mut Self {
        self.piece(Piece::Qualifier(source))
    }

    fn piece(&mut self, piece: Piece) -> &mut Self {
        self.0.push(piece);
        self
    }
}

/// The finished parts and the relations of one statement.
#[derive(Default)]
pub(super) struct Texts {
    parts: Vec<Text>,
    sources: Vec<Source>,
}

impl Texts {
    pub(super) fn add(&mut self, text: Text) -> TextId {
        self.parts.push(text);
        TextId(self.parts.len() - 1)
    }

    pub(super) fn add_source(&mut self, source: Source) -> SourceId {
        self.sources.push(source);
        SourceId(self.sources.len() - 1)
    }

    pub(super) fn render(&self, root: TextId, wraps: bool) -> String {
        let mut out = Lines::default();
        let mut open = vec![(self.parts[root.0].0.iter(), 0)];
        while let Some((pieces, indent)) = open.last_mut() {
            let indent = *indent;
            match pieces.next() {
                None => drop(open.pop()),
                Some(Piece::Words(words)) => out.push(words),
                Some(Piece::Line) => out.start_line(indent),
                Some(&Piece::Gap(gap)) => {
                    let deeper = if gap == Gap::Item { 1 } else { 2 };
                    out.gaps[gap as usize] = wraps.then_some((out.text.len(), indent + deeper));
                    out.push(" ");
                }
                Some(Piece::Part(part)) => open.push((self.parts[part.0].0.iter(), indent)),
                Some(Piece::Indented(part)) => {
                    out.start_line(indent + 1);
                    open.push((self.parts[part.0].0.iter(), indent + 1));
                }
                Some(&Piece::Qualifier(source)) if self[source].qualified => {
                    out.push(&self[source].alias);
                    out.push(".");
                }
                Some(Piece::Qualifier(_)) => {}
            }
        }
        out.text
    }
}

#[derive(Default)]
struct Lines {
    text: String,
    /// Where the last line starts.
    start: usize,
    /// Its last gap of each kind, and the indentation of what would follow a break there.
    gaps: [Option<(usize, usize)>; Gap::Operand as usize + 1],
}

impl Lines {
    fn push(&mut self, words: &str) {
        self.text.push_str(words);
        while self.text.len() - self.start > WIDTH
            && let Some((at, indent)) = self.gaps.iter().flatten().next().copied()
        {
            let (rest, gaps) = (self.text.split_off(at), self.gaps);
            self.start_line(indent);
            let moved =
                |(own, indent): (usize, usize)| Some((self.text.len() + own.checked_sub(at + 1)?, indent));
            self.gaps = gaps.map(|gap| gap.and_then(moved));
            self.text.push_str(&rest[1..]);
        }
    }

    fn start_line(&mut self, indent: usize) {
        self.text.push('\n');
        (self.start, self.gaps) = (self.text.len(), Default::default());
        self.text.extend(std::iter::repeat_n("  ", indent.min(MAX_INDENT)));
    }
}

impl Index<SourceId> for Texts {
    type Output = Source;

    fn index(&self, id: SourceId) -> &Source {
        &self.sources[id.0]
    }
}

impl IndexMut<SourceId> for Texts {
    fn index_mut(&mut self, id: SourceId) -> &mut Source {
        &mut self.sources[id.0]
    }
}

//! What a search knows of a rule's patterns. The checker's `rule_outline` writes it, and describes the text.

/// The ways in which a rule can match. A rule that is written in Rust has one, which takes any row.
pub(crate) struct Outline {
    pub(super) ways: Vec<Vec<Part>>,
    /// The result, children first, if the outline says all that the rule does.
    pub(super) recipe: Option<Vec<Ingredient>>,
}

/// A node of a pattern. Parents come first.
pub(super) struct Part {
    pub(super) parent: usize,
    /// Its position among the parent's children, unless that may be any.
    pub(super) place: Option<usize>,
    pub(super) test: Test,
}

pub(super) enum Test {
    /// Any class, or at the root any row.
    Hole,
    /// The class of an earlier part.
    Same(usize),
    Variant {
        variant: u32,
        /// Two children that are offered the other way round too.
        swap: Option<[usize; 2]>,
        /// Paths into its other fields, with the tags there.
        tags: Vec<(Vec<u8>, i64)>,
    },
}

pub(super) enum Ingredient {
    /// The class of a part.
    Part(usize),
    /// A node with these earlier ingredients for its children.
    Node(Vec<usize>),
}

impl Outline {
    pub(crate) fn read(text: &str) -> Self {
        let (ways, recipe) = text.split_once('>').unzip();
        let ways = ways.unwrap_or(text).split('|').map(|way| way.split(' ').map(part).collect());
        let any_row = || vec![vec![Part { parent: 0, place: None, test: Test::Hole }]];
        Self {
            ways: ways.collect::<Option<_>>().unwrap_or_else(any_row),
            recipe: recipe.and_then(ingredients),
        }
    }
}

fn part(text: &str) -> Option<Part> {
    let mut words = text.split(',');
    let (parent, place, test) = (words.next()?.parse().ok()?, words.next()?.parse().ok(), words.next()?);
    let test = match test.split_at_checked(1)? {
        ("_", _) => Test::Hole,
        ("=", part) => Test::Same(part.parse().ok()?),
        _ => Test::Variant {
            variant: test.parse().ok()?,
            swap: words.next()?.split_once('~').and_then(|(a, b)| Some([a.parse().ok()?, b.parse().ok()?])),
            tags: words.map(crate::runtime::tagged::read_test).collect::<Option<_>>()?,
        },
    };
    Some(Part { parent, place, test })
}

fn ingredients(text: &str) -> Option<Vec<Ingredient>> {
    let mut unused: Vec<usize> = Vec::new();
    let each = text.split(' ').enumerate().map(|(at, word)| {
        let ingredient = match word.strip_prefix('+') {
            Some(count) => Ingredient::Node(unused.split_off(unused.len().checked_sub(count.parse().ok()?)?)),
            None => Ingredient::Part(word.parse().ok()?),
        };
        unused.push(at);
        Some(ingredient)
    });
    each.collect()
}

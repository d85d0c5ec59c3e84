//! An item that is being typed: where it lies, what may come next in it, and how to bring it to an end. The grammar
//! itself is asked, so none of this needs to know the constructs.

use std::ops::Range;
use std::sync::Arc;

use pest::error::{ErrorVariant, InputLocation};

use super::Rule;
use super::ast::Item;
use super::errors::ITEM_WORDS;
use super::piece::{Piece, code};
use super::recovery::is_cut;
use crate::text::File;

/// A character that no rule takes.
const STOP: &str = "§";

/// How many times an item is parsed in order to finish it.
const MAX_ROUNDS: usize = 64;

const VALUES: [Rule; 6] = [Rule::expr, Rule::operand, Rule::chain, Rule::argument, Rule::entry, Rule::prefix];
const PATTERNS: [Rule; 7] = [
    Rule::pattern,
    Rule::typed_pattern,
    Rule::arm,
    Rule::premises,
    Rule::field_pattern,
    Rule::list_pattern,
    Rule::tuple_pattern,
];

/// What to write if it is asked for. The earlier of two leads to the end sooner.
const ENDINGS: [(Rule, &str); 13] = [
    (Rule::close_paren, ")"),
    (Rule::close_bracket, "]"),
    (Rule::close_brace, "}"),
    (Rule::close_angle, ">"),
    (Rule::arrow, "=>"),
    (Rule::kw_else, "else"),
    (Rule::open_brace, "{"),
    (Rule::equals, "="),
    (Rule::kw_in, "in"),
    (Rule::returns, "->"),
    (Rule::kw_over, "over"),
    (Rule::colon, ":"),
    (Rule::string, "\"\""),
];

/// Where the items of any text start, as far as each starts a line.
pub(crate) fn item_starts(text: &str) -> Vec<usize> {
    let file = File::new("", text);
    let (tokens, mark) = (code(&file), text.len() - file.text.len());
    let whole = Piece::whole(&file, &tokens);
    (1..tokens.len()).filter(|at| is_cut(whole, *at)).map(|at| mark + tokens[at].start).collect()
}

/// From the start of the item before an offset to that of the next.
pub(crate) fn item_around(text: &str, offset: usize) -> Range<usize> {
    let starts = item_starts(text);
    let next = starts.partition_point(|start| *start < offset);
    starts[..next].last().copied().unwrap_or(0)..starts.get(next).copied().unwrap_or(text.len())
}

/// What may follow a text.
pub(crate) struct Next {
    pub(crate) keywords: Vec<String>,
    pub(crate) is_value: bool,
    pub(crate) is_pattern: bool,
    pub(crate) is_type: bool,
    /// The name of something that is declared.
    pub(crate) is_path: bool,
}

impl Next {
    /// `None` if the text has an error before its end.
    pub(crate) fn after(text: &str) -> Option<Self> {
        let Attempt::Stuck(at, rules) = attempt(&File::new("", &format!("{text}{STOP}")))? else {
            return None;
        };
        let has = |wanted: &[Rule]| rules.iter().any(|rule| wanted.contains(rule));
        let keywords = rules.iter().map(|rule| match rule {
            Rule::file | Rule::item | Rule::EOI => ITEM_WORDS.to_owned(),
            Rule::repetition => "once fixpoint".to_owned(),
            Rule::direction => "top_down bottom_up".to_owned(),
            Rule::operator => "in not".to_owned(),
            _ => format!("{rule:?}").strip_prefix("kw_").unwrap_or_default().to_owned(),
        });
        let keywords = keywords.collect::<Vec<_>>().join(" ");
        (at >= text.trim_end().len()).then(|| Self {
            keywords: keywords.split_whitespace().map(str::to_owned).collect(),
            is_value: has(&VALUES),
            is_pattern: has(&PATTERNS),
            is_type: has(&[Rule::type_expr]),
            is_path: has(&[Rule::path, Rule::name, Rule::family_row]),
        })
    }
}

/// The item that holds the text up to `kept`. What follows that is used as far as it parses.
pub(crate) fn finish(text: &str, kept: usize) -> Option<(Arc<File>, Item)> {
    finish_from(text, kept).or_else(|| finish_from(text.get(..kept).filter(|start| *start != text)?, kept))
}

fn finish_from(text: &str, kept: usize) -> Option<(Arc<File>, Item)> {
    let (mut file, mut reached) = (File::new("", text), kept);
    for _ in 0..MAX_ROUNDS {
        match attempt(&file)? {
            Attempt::Whole(items) => {
                return Some((file, items.into_iter().rfind(|item| item.range.start < kept)?));
            }
            Attempt::Stuck(at, rules) => {
                let ending =
                    ENDINGS.iter().find(|(rule, _)| rules.contains(rule)).map_or("_", |(_, ending)| *ending);
                file = File::new("", &format!("{} {ending}", file.text.get(..at).filter(|_| at >= reached)?));
                reached = file.text.len();
            }
        }
    }
    None
}

enum Attempt {
    Whole(Vec<Item>),
    /// At this position, where one of these had to come.
    Stuck(usize, Vec<Rule>),
}

/// `None` for an error that is not one of the grammar.
fn attempt(file: &Arc<File>) -> Option<Attempt> {
    let tokens = code(file);
    let piece = Piece::whole(file, &tokens);
    match piece.run(Rule::file).ok()? {
        Ok(pairs) => {
            let items = pairs.flat_map(|pair| pair.into_inner()).filter(|pair| pair.as_rule() == Rule::item);
            items.map(|pair| piece.reader().item(pair).ok()).collect::<Option<_>>().map(Attempt::Whole)
        }
        Err(error) => {
            let ErrorVariant::ParsingError { positives, .. } = error.variant else { return None };
            let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
            Some(Attempt::Stuck(at, positives))
        }
    }
}

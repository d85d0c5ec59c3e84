//! Reads the values in a solver's answer to `get-value`.

/// A value, without its sort.
#[derive(Debug, PartialEq)]
pub(super) enum Answer {
    Bool(bool),
    /// An integer, or the bits of a vector.
    Number(i128),
    Float(f64),
    Text(String),
}

/// How deep a value's brackets may go, and how long a string may be.
const DEEPEST: usize = 64;
const LONGEST: usize = 1 << 16;

enum Tree<'a> {
    Word(&'a str),
    List(Vec<Tree<'a>>),
}

/// The value of each pair in `((name value) ..)`. `None` if one cannot be read.
pub(super) fn values(reply: &str) -> Option<Vec<Answer>> {
    let mut open = vec![Vec::new()];
    for token in tokens(reply) {
        match token {
            "(" if open.len() < DEEPEST => open.push(Vec::new()),
            "(" => return None,
            ")" => {
                let list = Tree::List(open.pop()?);
                open.last_mut()?.push(list);
            }
            word => open.last_mut()?.push(Tree::Word(word)),
        }
    }
    let Some(Tree::List(pairs)) = open.first()?.first() else { return None };
    pairs.iter().map(|pair| if let Tree::List(pair) = pair { value(pair.get(1)?) } else { None }).collect()
}

fn value(tree: &Tree<'_>) -> Option<Answer> {
    let parts = match tree {
        Tree::Word(word) => return plain_value(&[word]),
        Tree::List(parts) => &parts[..],
    };
    let text = |part| if let Answer::Text(text) = value(part)? { Some(text) } else { None };
    match parts {
        [Tree::Word("str.++"), pieces @ ..] => {
            pieces.iter().map(text).collect::<Option<String>>().map(Answer::Text)
        }
        [Tree::Word("str.power"), piece, Tree::Word(count)] => {
            let (piece, count) = (text(piece)?, count.parse().ok()?);
            (piece.len().checked_mul(count)? <= LONGEST).then(|| Answer::Text(piece.repeat(count)))
        }
        _ => {
            let words = parts.iter().map(|part| if let Tree::Word(word) = part { Some(*word) } else { None });
            plain_value(&words.collect::<Option<Vec<_>>>()?)
        }
    }
}

fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let mut is_quoted = false;
        let ends = |c: char| {
            is_quoted ^= c == '"';
            !is_quoted && (c.is_whitespace() || c == '(' || c == ')')
        };
        let token;
        (token, text) = text.split_at_checked(text.find(ends).unwrap_or(text.len()).max(1))?;
        Some(token)
    })
}

fn plain_value(words: &[&str]) -> Option<Answer> {
    Some(match words {
        ["true"] => Answer::Bool(true),
        ["false"] => Answer::Bool(false),
        [quoted] if quoted.starts_with('"') => Answer::Text(unescaped(quoted.get(1..quoted.len() - 1)?)?),
        [digits] => Answer::Number(number(digits)?),
        ["-", digits] => Answer::Number(-number(digits)?),
        ["fp", sign, exponent, fraction] => Answer::Float(f64::from_bits(
            (number(sign)? << 63 | number(exponent)? << 52 | number(fraction)?) as u64,
        )),
        ["_", "+zero", ..] => Answer::Float(0.0),
        ["_", "-zero", ..] => Answer::Float(-0.0),
        ["_", "+oo", ..] => Answer::Float(f64::INFINITY),
        ["_", "-oo", ..] => Answer::Float(f64::NEG_INFINITY),
        ["_", "NaN", ..] => Answer::Float(f64::NAN),
        ["_", bits, _] => Answer::Number(number(bits.strip_prefix("bv")?)?),
        _ => return None,
    })
}

fn number(word: &str) -> Option<i128> {
    let (digits, radix) = match word.split_at_checked(2) {
        Some(("#x", digits)) => (digits, 16),
        Some(("#b", digits)) => (digits, 2),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(i128::from)
}

fn unescaped(written: &str) -> Option<String> {
    let written = written.replace("\"\"", "\"");
    let mut pieces = written.split("\\u{");
    let mut text = pieces.next()?.to_owned();
    for piece in pieces {
        let (code, rest) = piece.split_once('}')?;
        text.push(char::from_u32(u32::from_str_radix(code, 16).ok()?)?);
        text.push_str(rest);
    }
    Some(text)
}

//! What an editor is told. A `$` marks each place that is asked about.

use std::sync::Arc;

use treewright_dsl::ide::{Colour, Hint, Snapshot, fix, lay_out};
use treewright_dsl::program::{FileId, Span};
use treewright_dsl::{Edit, tokens};

use crate::{files, pack};

const TREES: &str = "\
/// Arithmetic.
tree Expr {
    Num(value: Int),
    /// The opposite.
    Neg(operand: Expr),
    Add(left: Expr, right: Expr) commutative,
    Div(left: Expr, right: Expr, exact: Bool = false),
}
enum Mode { Never, Always }
/// Whether it is small.
fn is_small(e: Expr, limit: Int) -> Bool = size(e) < limit
fn negated(e: Expr) -> Expr = Neg(e)
fn nodes(e: Expr) -> Int = size(e)";

/// A text that uses `TREES`, with its file and the offsets of its marks.
fn open(marked: &str) -> (Snapshot, FileId, Vec<usize>) {
    let text = format!("{}\nuse \"trees.rules\"", marked.replace('$', ""));
    let snapshot = Snapshot::new(Arc::new(pack(&[("a.rules", &text), ("trees.rules", TREES)])));
    let file = snapshot.program[snapshot.program.root()].files[0];
    (snapshot, file, marked.match_indices('$').enumerate().map(|(earlier, (at, _))| at - earlier).collect())
}

fn at_marks(marked: &str, answer: impl Fn(&Snapshot, FileId, usize) -> String) -> String {
    let (snapshot, file, marks) = open(marked);
    marks.into_iter().map(|offset| answer(&snapshot, file, offset)).collect::<Vec<_>>().join("\n")
}

fn hovers(marked: &str) -> String {
    at_marks(marked, |snapshot, file, offset| match snapshot.hover(file, offset) {
        Some(hover) if hover.doc.is_empty() => hover.code,
        Some(hover) => format!("{} -- {}", hover.code, hover.doc.trim()),
        None => "nothing".to_owned(),
    })
}

fn definitions(marked: &str) -> String {
    at_marks(marked, |snapshot, file, offset| {
        let place = |Span { file, start, .. }| {
            let file = &snapshot.program[file];
            format!(
                "{}:{}:{}",
                file.path,
                file.line_of(start),
                start - file.text[..start].rfind('\n').map_or(0, |at| at + 1)
            )
        };
        format!(
            "[{}]",
            snapshot.definitions(file, offset).into_iter().map(place).collect::<Vec<_>>().join(" ")
        )
    })
}

/// The first offers for each text.
fn offers(texts: &[&str]) -> String {
    let each = texts.iter().map(|marked| {
        let names = at_marks(marked, |snapshot, file, offset| {
            let completion = snapshot.complete(file, &snapshot.program[file].text, offset);
            completion.offers.iter().take(4).map(|offer| &*offer.name).collect::<Vec<_>>().join(" ")
        });
        format!("{marked}\n    {names}").trim_end().to_owned()
    });
    each.collect::<Vec<_>>().join("\n")
}

/// The lines that some edits change.
fn changed_lines(snapshot: &Snapshot, edits: &[Edit]) -> String {
    let each = snapshot.program.files.iter().flat_map(|file| {
        let mut text = file.text.clone();
        for edit in edits.iter().rev().filter(|edit| edit.file.path == file.path) {
            text.replace_range(edit.range.clone(), &edit.text);
        }
        let lines = text.lines().zip(file.text.lines()).filter(|(new, old)| new != old);
        lines.map(|(new, _)| new.trim().to_owned()).collect::<Vec<_>>()
    });
    each.collect::<Vec<_>>().join("\n")
}

fn renamed(marked: &str, new: &str) -> String {
    at_marks(marked, |snapshot, file, offset| {
        let symbol = snapshot.mentions_at(file, offset).last().unwrap().symbol;
        match snapshot.rename(&snapshot.namesakes(&[symbol]), new) {
            Ok(edits) => changed_lines(snapshot, &edits),
            Err(reason) => format!("refused: {reason}"),
        }
    })
}

#[test]
fn hover_gives_declarations_types_and_documentation() {
    let text = "\
const LIMIT: Int = 1 + 2
rule $shrink { e @ $Neg($Div($a, _, $exact: true)) if $is_small(a, $LIMIT) && $len([a]) > $ 0 => a }
fn mode() -> $Mode = $Never";
    insta::assert_snapshot!(hovers(text), @r"
    rule shrink
    Expr::Neg(operand: Expr) -- The opposite.
    Expr::Div(left: Expr, right: Expr, exact: Bool = false)
    a: Expr
    exact: Bool
    fn is_small(e: Expr, limit: Int) -> Bool -- Whether it is small.
    const LIMIT: Int = 1 + 2
    len(list: [T]) -> Int
    len(set: Set<T>) -> Int
    len(map: Map<T, U>) -> Int
    len(text: Str) -> Int -- The number of elements of a list.

    The number of elements of a set.

    The number of entries of a map.

    The number of characters of a string.
    nothing
    enum Mode { Never, Always }
    Mode::Never
    ");
}

#[test]
fn a_broken_item_still_has_hovers_and_definitions() {
    let text = "fn f(e: Expr) -> Int = match $e { $Add($a, Num(n)) if $is_small($a, $n) => ";
    insta::assert_snapshot!(format!("{}\n{}", hovers(text), definitions(text)), @r"
    e: Expr
    Expr::Add(left: Expr, right: Expr) commutative
    a: Expr
    fn is_small(e: Expr, limit: Int) -> Bool -- Whether it is small.
    a: Expr
    n: Int
    [a.rules:1:5]
    [trees.rules:6:4]
    [a.rules:1:37]
    [trees.rules:11:3]
    [a.rules:1:37]
    [a.rules:1:44]
    ");
}

#[test]
fn files_packs_and_the_terms_of_examples_lead_to_their_definitions() {
    let text = r#"use "$trees.rules"
use first::$library
rule r {
    Neg(x) => x
    example "$Neg(Div(Num(1), Num(2), $exact: true))" => "$Neg is no term"
}
rule s { Neg(x) => x example "-- after: $r\n$Num(1)" }"#;
    insta::assert_snapshot!(definitions(text), @r"
    [trees.rules:1:0]
    [library.rules:1:0]
    [trees.rules:5:4]
    [trees.rules:7:33]
    []
    [a.rules:3:5]
    [trees.rules:3:4]
    ");
}

#[test]
fn offers_follow_the_expected_type() {
    insta::assert_snapshot!(offers(&[
        "rule r { Neg(N$",
        "fn f(m: Mode) -> Int = match m { N$",
        "rule r { Add(next, Num(number)) => Add(n$",
        "rule r { Add(next, Num(number)) => Num(n$",
        "rule r { Add(next, Num(number)) if is_small(next, n$",
        "fn f(es: [Expr]) -> [Expr] = [n$ for node in es]",
        "fn f(e: Expr) -> Option<Int> = if let Num(n) = e { S$",
        "rule r { Neg(x) if isS$ => x }",
        "rule r { Add(whole @ N$",
        "fn f(m: Mode, e: Expr) -> Int = match (m, e) { (N$",
        "record Pen { width: Int }\nrecord Cup { weight: Int }\nfn f(pens: [Pen]) -> [Int] = [pen.w$",
        "fn f(e: Expr) -> Expr = transform e$",
        "fn f(e: Expr) -> Int = weight(e) + sum(1 for wing in [e])\nfn g() -> [Int] = [w$",
    ]), @r"
    rule r { Neg(N$
        Neg Num
    fn f(m: Mode) -> Int = match m { N$
        Never
    rule r { Add(next, Num(number)) => Add(n$
        next number negated nodes
    rule r { Add(next, Num(number)) => Num(n$
        number next nodes negated
    rule r { Add(next, Num(number)) if is_small(next, n$
        number next nodes negated
    fn f(es: [Expr]) -> [Expr] = [n$ for node in es]
        node negated nodes Neg
    fn f(e: Expr) -> Option<Int> = if let Num(n) = e { S$
        Some checked_sub is_small size
    rule r { Neg(x) if isS$ => x }
        is_small
    rule r { Add(whole @ N$
        Neg Num
    fn f(m: Mode, e: Expr) -> Int = match (m, e) { (N$
        Never
    record Pen { width: Int }
    record Cup { weight: Int }
    fn f(pens: [Pen]) -> [Int] = [pen.w$
        width weight
    fn f(e: Expr) -> Expr = transform e$
        e entails
    fn f(e: Expr) -> Int = weight(e) + sum(1 for wing in [e])
    fn g() -> [Int] = [w$
        weight wrapping_add wrapping_mul wrapping_sub
    ");
}

#[test]
fn offers_follow_the_grammar() {
    insta::assert_snapshot!(offers(&[
        "r$",
        "fn f(e: $",
        "fn f(e: Expr) -> Set<M$",
        "rule r { Neg(x) $",
        "rule r { Neg(x) => x\n    e$",
        "rule r { e @ Div(..) if e.$",
        "rule r { e @ Div(..) => e with { ex$",
        "rule r { Div(a, b, e$",
        "rule first { Neg(x) => x }\nbatch b: f$",
        "rule first { Neg(x) => x }\nbatch b: once { f$",
        "const M: Mode = Mode::$",
        "use first::library\nconst M: Expr = library::z$",
        "rule r { Neg(inner)) if i$",
        "// is_$",
    ]), @r"
    r$
        record rule
    fn f(e: $
        Bool Float Int Map
    fn f(e: Expr) -> Set<M$
        Map Mode
    rule r { Neg(x) $
        for if let
    rule r { Neg(x) => x
        e$
        example
    rule r { e @ Div(..) if e.$
        exact left right
    rule r { e @ Div(..) => e with { ex$
        exact
    rule r { Div(a, b, e$
        exact
    rule first { Neg(x) => x }
    batch b: f$
        fixpoint
    rule first { Neg(x) => x }
    batch b: once { f$
        first
    const M: Mode = Mode::$
        Always Never
    use first::library
    const M: Expr = library::z$
        zero add_zero
    rule r { Neg(inner)) if i$
        inner indexed is_small if
    // is_$
    ");
}

#[test]
fn signatures_mark_the_argument_that_is_being_written() {
    let text = "rule r { Div(a, $b, exact: $true) if is_small([a, $], $take(children(a, $";
    let signatures = at_marks(text, |snapshot, file, offset| {
        let first = snapshot.signatures(file, &snapshot.program[file].text, offset).remove(0);
        format!("{} <- {}", first.label, &first.label[first.params[first.active.unwrap()].1.clone()])
    });
    insta::assert_snapshot!(signatures, @r"
    Div(left: Expr, right: Expr, exact: Bool = false) <- right: Expr
    Div(left: Expr, right: Expr, exact: Bool = false) <- exact: Bool = false
    is_small(e: Expr, limit: Int) -> Bool <- e: Expr
    is_small(e: Expr, limit: Int) -> Bool <- limit: Int
    children(node: T, Tree) -> [U] <- Tree
    ");
}

#[test]
fn renaming_reaches_other_files_examples_and_broken_items() {
    let text = r#"rule r { $Neg(x) => x example "Neg(Num(1))" => "Num(1)" }
fn f(e: Expr) -> Expr = Neg(e
    example "Neg(Num(2))"
fn g(text: Str) -> Str = text example "\"Neg\"" => "\"Neg\"""#;
    insta::assert_snapshot!(renamed(text, "Minus"), @r#"
    rule r { Minus(x) => x example "Minus(Num(1))" => "Num(1)" }
    fn f(e: Expr) -> Expr = Minus(e
    example "Minus(Num(2))"
    Minus(operand: Expr),
    fn negated(e: Expr) -> Expr = Minus(e)
    "#);
}

#[test]
fn renaming_keeps_fields_together_and_spells_out_short_forms() {
    let text = "rule r { e @ (Add(..) | Div(..)) let $left = e.$left => e with { left } }";
    insta::assert_snapshot!(renamed(text, "first"), @r"
    rule r { e @ (Add(..) | Div(..)) let first = e.left => e with { left: first } }
    rule r { e @ (Add(..) | Div(..)) let left = e.first => e with { first: left } }
    Add(first: Expr, right: Expr) commutative,
    Div(first: Expr, right: Expr, exact: Bool = false),
    ");
    let text = "extern tree T = ast::T { Pair($one: T, $two: T) = Both { one, second: box two } }";
    insta::assert_snapshot!(renamed(text, "part"), @r"
    extern tree T = ast::T { Pair(part: T, two: T) = Both { one: part, second: box two } }
    extern tree T = ast::T { Pair(one: T, part: T) = Both { one, second: box part } }
    ");
}

#[test]
fn renaming_is_refused_with_the_reason() {
    let text = r#"use first::$library
extern type $Date
extern fn $today() -> Date
extern record Point = geo::Point { $x: Int }
extern tree T = ast::T { $Leaf(n: Int) }
rule r { $Other(_, [t]) => t }"#;
    let refusals = [
        renamed(text, "other"),
        renamed("rule r { Add($a, b) => a }", "b"),
        renamed("rule r { Add($a, b) => a }", "if"),
        renamed("rule r { Add($a, b) => a }", "a b"),
        renamed("rule r { Neg(a) => $negated(a) }", "nodes"),
        renamed("fn $count(e: Expr) -> Int = 1", "size"),
        renamed("fn f(e: Expr) -> Int = e.value +\nconst ONE: Expr = Num($value: 1)", "n"),
    ];
    insta::assert_snapshot!(refusals.join("\n"), @r"
    refused: a pack is named by the Rust path of its module
    refused: `Date` is an `extern type`, and must have the name of its Rust type
    refused: `today` is an `extern fn`, and must have the name of its Rust function
    refused: `x` must have the name of the Rust field that it mirrors
    refused: `Leaf` must have the name of the Rust variant that it mirrors, unless a form after `=` names that
    refused: `Other` is part of every `extern tree`
    refused: `b` is in use, and a name would come to mean something else
    refused: `if` would be an error: expected a pattern or `)`, found `if`
    refused: `a b` is no name
    refused: `nodes` would be an error: `nodes` is declared twice
    refused: `size` is in use, and a name would come to mean something else
    refused: an error hides what the `value` at a.rules:1 means; mend that first
    ");
}

#[test]
fn the_newer_items_and_families_have_answers() {
    let text = "\
/// A number below a bound.
pattern small(n: Int) -> Expr = Num(n) if n < $bound
param bound: Int = 10
lowering emit(e: Expr) -> Str
rule emit_small for $emit { $small($value) => \"n\" }
lint twice { for $Op in [Add, Div] $Op(x, x) => \"twice\" }";
    let answers = [
        hovers(text),
        renamed(&text.replace('$', "").replace("for Op", "for $Op"), "Binary"),
        renamed(&text.replace('$', "").replace("small(n: Int", "small($n: Int"), "number"),
        offers(&[&format!("{}\nrule r {{ Neg(s$", text.replace('$', ""))]).lines().last().unwrap().to_owned(),
    ];
    insta::assert_snapshot!(answers.join("\n"), @r#"
    param bound: Int = 10
    lowering emit(e: Expr) -> Str
    pattern small(n: Int) -> Expr -- A number below a bound.
    value: Int
    Op
    Op
    lint twice { for Binary in [Add, Div] Binary(x, x) => "twice" }
    pattern small(number: Int) -> Expr = Num(number) if number < bound
        small
    "#);
}

#[test]
fn hints_give_the_types_of_plain_variables_and_the_names_of_literals() {
    let (snapshot, file, _) = open(
        "rule r { Neg(x) let (n, m) = (1, [x]) for y in m if let Some(z) = m[n] let k: Int = 1 => Div(y, z, true) }",
    );
    let mut text = snapshot.program[file].text.lines().next().unwrap().to_owned();
    for hint in snapshot.hints(file).into_iter().rev() {
        match hint {
            Hint::Type(offset, ty) => text.insert_str(offset, &format!("«: {ty}»")),
            Hint::Argument(offset, name) => text.insert_str(offset, &format!("«{name}: »")),
        }
    }
    insta::assert_snapshot!(text, @"rule r { Neg(x) let (n«: Int», m«: [Expr]») = (1, [x]) for y«: Expr» in m if let Some(z«: Expr») = m[n] let k: Int = 1 => Div(y, z, «exact: »true) }");
}

#[test]
fn a_keyword_is_one_only_in_its_place() {
    let (snapshot, file, _) = open("fn rule(with: Int) -> Int = min(with, 1) // x\nrule broken { Neg(x) if");
    let each = snapshot.colours(file).into_iter().map(|(range, colour)| match colour {
        Colour::Word(kind, _) => format!("{}:{kind:?}", &snapshot.program[file].text[range]),
        other => format!("{}:{other:?}", &snapshot.program[file].text[range]),
    });
    insta::assert_snapshot!(each.collect::<Vec<_>>().join(" "), @r#"fn:Keyword rule:Function with:Variable Int:BuiltIn(Type) Int:BuiltIn(Type) min:BuiltIn(Function) with:Variable 1:Number // x:Comment rule:Keyword broken:Rule Neg:Variant x:Variable if:Keyword use:Keyword "trees.rules":String"#);
}

#[test]
fn an_outline_has_broken_items_too() {
    let (snapshot, file, _) =
        open("record Pen { width: Int }\nrule broken { Neg(\nextern tree T = a::T { Leaf }");
    let each = snapshot.outline(file).into_iter().map(|item| {
        let members: Vec<&str> = snapshot.members(item.symbol).iter().map(|member| member.name).collect();
        format!("{:?} {} {members:?}", item.kind, item.name)
    });
    insta::assert_snapshot!(each.collect::<Vec<_>>().join("\n"), @r#"
    Type Pen ["width"]
    Rule broken []
    Enum T ["Leaf"]
    "#);
}

#[test]
fn errors_come_with_their_mends() {
    let mended = [
        "rule r { Nge(x) => x }",
        "rul r { Neg(x) => x }",
        "rule r { Neg(x) if let Neg(x) = negated(x) => x }",
    ]
    .map(|text| {
        let (snapshot, ..) = open(text);
        let (title, edits) = fix(&snapshot.errors[0]).unwrap();
        format!("{title}: {}", changed_lines(&snapshot, &edits))
    });
    insta::assert_snapshot!(mended.join("\n"), @r"
    Change to `Neg`: rule r { Neg(x) => x }
    Change to `rule`: rule r { Neg(x) => x }
    Fix this, and keep what the rule does now: rule r { Neg(x) if let Neg(x2) = negated(x) => x2 }
    ");
}

#[test]
fn layout_leaves_a_broken_item_as_it_is() {
    let text =
        "\u{feff}const  A:Int=1\r\n\r\n/// Broken.\r\nfn  f( ->Int\r\n\r\nrule r {\r\nNeg(x)=>x\r\n}\r\n";
    let expected = "\u{feff}const A: Int = 1\r\n\r\n/// Broken.\r\nfn  f( ->Int\r\n\r\nrule r {\r\n    Neg(x) => x\r\n}\r\n";
    assert_eq!(lay_out(text), expected);
}

/// The benchmark does the same to the standard pack, key by key.
#[test]
fn every_answer_about_a_text_that_breaks_off_lies_within_it() {
    let mut random = fastrand::Rng::with_seed(1);
    for (_, whole) in ["accepted", "recovery", "syntax", "check"].into_iter().flat_map(files) {
        let all = tokens(&whole);
        for _ in 0..8 {
            let token = all[random.usize(..all.len())];
            let text = &whole[..whole.floor_char_boundary(random.usize(token.start..=token.end()))];
            let snapshot = Snapshot::new(Arc::new(pack(&[("a.rules", text)])));
            let file = snapshot.program[snapshot.program.root()].files[0];
            for offset in [text.len(), text.floor_char_boundary(random.usize(..=text.len()))] {
                let hover = snapshot.hover(file, offset).map(|hover| hover.span.range());
                let ranges = hover.into_iter().chain([snapshot.complete(file, text, offset).range]);
                ranges.for_each(|range| assert!(text.get(range).is_some(), "{text}"));
                for signature in snapshot.signatures(file, text, offset) {
                    assert!(signature.active.is_none_or(|active| active < signature.params.len()));
                }
                let symbols: Vec<_> =
                    snapshot.mentions_at(file, offset).iter().map(|one| one.symbol).take(1).collect();
                let edits = snapshot.rename(&symbols, "renamed").unwrap_or_default();
                assert!(edits.iter().all(|edit| edit.file.text.get(edit.range.clone()).is_some()));
            }
            assert!(snapshot.colours(file).is_sorted_by(|(one, _), (other, _)| one.end <= other.start));
            assert!(snapshot.hints(file).len() <= text.len());
            assert_eq!(tokens(&lay_out(text)).len(), tokens(text).len(), "{text}");
        }
    }
}

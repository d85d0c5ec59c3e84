//! Where names are defined and used.

use std::collections::BTreeSet;

use treewright_dsl::program::{FileId, Program, Span, Symbol};
use treewright_dsl::{TokenKind, Unit, analyze, check, tokens};

use crate::{files, pack, standard_pack};

fn place(program: &Program, span: Span) -> String {
    let file = &program[span.file];
    let column = file.text[..span.start].chars().rev().take_while(|c| *c != '\n').count() + 1;
    format!("{}:{}:{column}", file.path.trim_end_matches(".rules"), file.line_of(span.start))
}

/// For each `$` in the root, what the name there stands for: its sort, its definition and its uses.
fn at_cursors(root: &str, others: &[(&str, &str)]) -> String {
    let text = root.replace('$', "");
    let program = analyze(&pack(&[&[("a.rules", &*text)], others].concat())).program;
    let (file, names) = (program[program.root()].files[0], &program.names);
    let mut lines = Vec::new();
    for (earlier, (at, _)) in root.trim_start_matches('\u{feff}').match_indices('$').enumerate() {
        let found = names.at(file, at - earlier);
        lines.extend(found.is_empty().then(|| "nothing".to_owned()));
        for mention in found {
            let sort: String = format!("{:?}", mention.symbol).chars().take_while(|c| *c != '(').collect();
            let defined = place(&program, names.definition(mention.symbol).unwrap());
            let uses: Vec<String> = names.uses(mention.symbol).map(|span| place(&program, span)).collect();
            lines.push(format!(
                "{sort} `{}` of {defined}, used at [{}]",
                program.text(mention.span),
                uses.join(" ")
            ));
        }
    }
    lines.join("\n")
}

#[test]
fn types_variants_and_fields() {
    let text = "\
enum Shape { Dot(size: Int), Box(size: Int) }
record Pen { width: Int }
fn f(s: $Shape) -> $Int = s.$size + $Pen($width: 1).width
fn g(s: Shape, width: Int) -> Pen = match s { Shape::$Dot(_) => Pen(0) with { $width }, _ => Pen(1) }";
    insta::assert_snapshot!(at_cursors(text, &[]), @r"
    Type `Shape` of a:1:6, used at [a:3:9 a:4:9 a:4:47]
    nothing
    Field `size` of a:1:18, used at [a:3:27]
    Field `size` of a:1:34, used at [a:3:27]
    Type `Pen` of a:2:8, used at [a:3:34 a:4:31 a:4:64 a:4:92]
    Field `width` of a:2:14, used at [a:3:38 a:3:48 a:4:78]
    Variant `Dot` of a:1:14, used at [a:4:54]
    Field `width` of a:2:14, used at [a:3:38 a:3:48 a:4:78]
    Local `width` of a:4:16, used at [a:4:78]
    ");
}

#[test]
fn variables_by_their_scopes() {
    let text = "\
fn f(n: Int, pair: (Int, Int)) -> Int {
    let n = $n + 1
    match pair { (x, 0) | (0, $x) => x + n$, (y, $y) => 0, _ => $ 1 }
}";
    insta::assert_snapshot!(at_cursors(text, &[]), @r"
    Local `n` of a:1:6, used at [a:2:13]
    Local `x` of a:3:19, used at [a:3:37]
    Local `n` of a:2:9, used at [a:3:41]
    Local `y` of a:3:45, used at [a:3:48]
    nothing
    ");
}

#[test]
fn items_across_files() {
    let text = "\
use \"b.rules\"
rule $mark { Leaf(v) if $deep && $LIMIT > 0 && entails($Known([]), Leaf(v)) => Leaf(v) }
batch all: once { mark }
pipeline $run { repeat(2) { $all } }
inference Known over Node by $vars { infer $same { Leaf(v) => Leaf(v) } }";
    let other = "\
id Var
tree Node { Leaf(var: Var) }
const LIMIT: Int = 1
context deep: Bool = false over Node { _ => !deep }
eager property vars(node: Node) -> Set<Var> = {node.var}";
    insta::assert_snapshot!(at_cursors(text, &[("b.rules", other)]), @r"
    Rule `mark` of a:2:6, used at [a:3:19]
    Context `deep` of b:4:9, used at [a:2:24 b:4:46]
    Function `LIMIT` of b:3:7, used at [a:2:32]
    Inference `Known` of a:5:11, used at [a:2:53]
    Pipeline `run` of a:4:10, used at []
    Batch `all` of a:3:7, used at [a:4:28]
    Function `vars` of b:5:16, used at [a:5:30]
    Law `same` of a:5:43, used at []
    ");
}

#[test]
fn imported_packs() {
    let text = "\
use first::$library
rule r { $Add(a, _, $checked: true) => $library::$zero() }
batch b: once { library::$add_zero }";
    insta::assert_snapshot!(at_cursors(text, &[]), @r"
    Pack `first::library` of library:1:1, used at [a:1:5 a:2:38 a:3:17]
    Variant `Add` of library:8:5, used at [library:23:5 a:2:10]
    Field `checked` of library:8:34, used at [a:2:20]
    Pack `library` of library:1:1, used at [a:1:5 a:2:38 a:3:17]
    Function `zero` of library:17:8, used at [a:2:47]
    Rule `add_zero` of library:22:10, used at [library:28:32 a:3:26]
    ");
}

#[test]
fn the_fields_in_a_form() {
    let text = "\
extern tree Expr = ast::Expr { Neg(operand: Expr) = Minus(box $operand), Num($value: Int) }
rule r { $Other(_, [only]) => only }";
    insta::assert_snapshot!(at_cursors(text, &[]), @r"
    Field `operand` of a:1:36, used at [a:1:63]
    Field `value` of a:1:77, used at []
    Variant `Other` of a:1:13, used at [a:2:10]
    ");
}

#[test]
fn in_and_around_broken_items() {
    let text = "\
fn double(n: $Count) -> Int = n *
tree Count { Zero One }
fn wrong(a b) -> Int = 1
fn f(c: Count) -> Str = $double($c) + $wrong() + $missing";
    insta::assert_snapshot!(at_cursors(text, &[]), @r"
    Type `Count` of a:2:6, used at [a:1:14 a:4:9]
    Function `double` of a:1:4, used at [a:4:25]
    Local `c` of a:4:6, used at [a:4:32]
    Function `wrong` of a:3:4, used at [a:4:37]
    nothing
    ");
}

#[test]
fn a_byte_order_mark_crlf_and_other_scripts_change_no_answer() {
    let text = "fn größe(和: Int) -> Int = $和\nconst A: Int = größe$(1)";
    insta::assert_snapshot!(at_cursors(text, &[]), @r"
    Local `和` of a:1:10, used at [a:1:27]
    Function `größe` of a:1:4, used at [a:2:16]
    ");
    assert_eq!(at_cursors(&format!("\u{feff}{}", text.replace('\n', "\r\n")), &[]), at_cursors(text, &[]));
}

/// The words of a pack that lead to no definition, numbers aside.
fn undefined_words(unit: &Unit) -> BTreeSet<String> {
    let program = check(unit).unwrap();
    let mut found = BTreeSet::new();
    for (at, file) in program.files.iter().enumerate() {
        let words = tokens(&file.text).into_iter().filter(|token| token.kind == TokenKind::Word);
        for word in words.filter(|word| !word.text.starts_with(char::is_numeric)) {
            let mentions = program.names.at(FileId(at), word.start);
            found.extend(mentions.is_empty().then(|| word.text.to_owned()));
            for mention in mentions.iter().filter(|mention| !matches!(mention.symbol, Symbol::Pack(_))) {
                assert_eq!(program.text(program.names.definition(mention.symbol).unwrap()), word.text);
            }
        }
    }
    found
}

#[test]
fn every_name_leads_to_a_definition() {
    let grammar = include_str!("../../src/syntax/grammar.pest");
    let reference = include_str!("../../../docs/language.md");
    let is_keyword = |word: &str| ["\"", "(\""].iter().any(|end| grammar.contains(&format!("\"{word}{end}")));
    let is_built_in = |word: &str| {
        ["Bool", "Int", "Str", "Set", "Map", "Option", "Some", "None", "result"].contains(&word)
            || (word.starts_with(char::is_lowercase) && reference.contains(&format!("`{word}(")))
    };
    let own = files("accepted").into_iter().filter(|(_, text)| !text.contains("extern tree"));
    for unit in own.map(|(_, text)| pack(&[("a.rules", &text)])).chain([standard_pack()]) {
        let mut words = undefined_words(&unit);
        // The name for the members of a family is gone before the checker sees it.
        words.retain(|word| !is_keyword(word) && !is_built_in(word) && word != "Op");
        assert_eq!(words, BTreeSet::new());
    }
}

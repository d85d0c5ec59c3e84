use super::*;

fn assert_fixed(before: &str, after: &str) {
    let function = |body| format!("fn f() {{ {body} }}");
    let expected = prettyplease::unparse(&syn::parse_file(&function(after)).unwrap());
    assert_eq!(fix(&function(before)).unwrap().1, expected);
}

#[test]
fn fixes_reach_through_undeclared_variants() {
    assert_fixed(
        "for row in rows { if row.len() == 0 { total.n = total.n + 1; } else { g::<u8>(|x| x != true) } }",
        "for row in rows { if row.is_empty() { total.n += 1; } else { g::<u8>(|x| !x) } }",
    );
    assert_fixed("v.push::<T>(!(a == b), #[cold] (c == true))", "v.push::<T>(a != b, #[cold] (c))");
}

#[test]
fn precedence_is_kept() {
    assert_fixed("a & b == false", "!(a & b)");
    assert_fixed("!(a == b) as u8", "(a != b) as u8");
}

#[test]
fn near_misses_stay() {
    for kept in ["x = y + 1", "v[next()] = v[next()] + 1", "v.len::<T>() == 0", "v.len() == 1", "!(a > b)"] {
        assert_fixed(kept, kept);
    }
}

#[test]
fn findings_name_their_line_and_rule() {
    let (findings, _) = fix("fn f() {\n    g();\n    h(ready == true);\n}").unwrap();
    assert_eq!(findings, ["3: bool_comparison: write `ready`"]);
}

#[test]
fn loaded_rules_and_why_not_work_on_the_mirror() {
    let expr: Expr = syn::parse_quote!([v.len() == 1]);
    let (lifted, pack) = (Lifted::<rules::Expr>::new(&expr), rules::PACK.load().unwrap());
    let report = pack.why_not("len_zero", &rules::lints().into(), lifted.tree()).unwrap();
    assert!(report.contains(r#"this does not match `"1"`"#), "{report}");

    let source = include_str!("../lints.rules").replace(r#"Eq, Integer("0"))"#, r#"Eq, Integer("1"))"#);
    let edited =
        treewright::Loader::new().pack("crate::rules", &rules::PACK).load_text("edited", &source).unwrap();
    let run = Executor::from(edited.batch("lints").unwrap()).run(lifted.tree());
    assert_eq!(lifted.lower(&run.tree).unwrap(), syn::parse_quote!([v.is_empty()]));
}

//! Reads `extern tree`, `extern enum` and `extern record`. Each becomes an ordinary declaration, and a note
//! of the Rust type that it mirrors.

use super::Rule;
use super::ast::{Brackets, Expr, ExprKind, Field, ItemKind, Name, Path, Type, TypeKind, Variant};
use super::forms::{Binding, Foreign, Form, FormKind, RustType};
use super::reader::{Pair, Parts, Read, Reader};

/// `by kind: ast::Kind`: the variants are those of an enum in this field of a struct.
struct Wrapper {
    field: String,
    kind: String,
}

impl<'a> Reader<'a> {
    pub(super) fn foreign(&self, parts: Parts<'a>, doc: &str) -> Read<(ItemKind, Foreign)> {
        let ty = self.rust_type(parts.clone().take(Rule::rust_type)?)?;
        let mut foreign = Foreign { ty, bindings: Vec::new(), is_wrapper: false, declares_other: false };
        if parts.has(Rule::kw_record) {
            let record = self.variant(parts, doc.to_owned())?;
            foreign.bindings.push(Binding { form: implied_form(&record, true), children: None, build: None });
            return Ok((ItemKind::Record(record), foreign));
        }
        let is_tree = parts.has(Rule::kw_tree);
        let (mut variants, mut written) = (Vec::new(), Vec::new());
        let mut other = other(&self.name(&parts.clone().take(Rule::name)?));
        for pair in parts.all(Rule::bound_variant) {
            let (doc, mut rest) = (self.doc(&pair), self.parts(pair));
            let variant = self.variant(self.parts(rest.take(Rule::variant)?), doc)?;
            if !is_tree || variant.name.text != other.name.text {
                variants.push(variant);
                written.push(rest);
            } else if rest.rest().next().is_some() || std::mem::replace(&mut foreign.declares_other, true) {
                let message = "`Other` stands for the variants that are left out: once, and without a form";
                return self.error(variant.name.range, message);
            } else {
                other.name = variant.name;
                other.fields.extend(variant.fields.into_iter().map(empty_by_default));
            }
        }
        variants.extend(is_tree.then_some(other));
        self.add_carried(&parts, &mut variants)?;
        let wrapper = parts.clone().find(Rule::wrapper).map(|pair| self.wrapper(pair)).transpose()?;
        foreign.is_wrapper = wrapper.is_some();
        for (variant, rest) in variants.iter().zip(written) {
            foreign.bindings.push(self.binding(variant, rest, wrapper.as_ref())?);
        }
        Ok((if is_tree { ItemKind::Tree(variants) } else { ItemKind::Enum(variants) }, foreign))
    }

    fn rust_type(&self, pair: Pair<'a>) -> Read<RustType> {
        if pair.as_rule() == Rule::lifetime {
            return Ok(RustType::Lifetime { is_static: pair.as_str() == "'static" });
        }
        let mut parts = self.parts(pair.clone());
        let borrowed = parts.find(Rule::borrowed);
        let Some(path) = parts.find(Rule::rust_path) else { return Ok(RustType::Unit) };
        let arguments =
            parts.rest().filter(|part| matches!(part.as_rule(), Rule::lifetime | Rule::rust_type));
        let arguments =
            self.nested_declaration(&pair, || arguments.map(|one| self.rust_type(one)).collect())?;
        let named = RustType::Named(path.as_str().to_owned(), arguments);
        let Some(borrowed) = borrowed else { return Ok(named) };
        Ok(RustType::Reference(Box::new([self.rust_type(self.parts(borrowed).next()?)?, named])))
    }

    fn wrapper(&self, pair: Pair<'a>) -> Read<Wrapper> {
        let mut parts = self.parts(pair);
        let field = parts.take(Rule::name)?.as_str().to_owned();
        Ok(Wrapper { field, kind: parts.take(Rule::rust_path)?.as_str().to_owned() })
    }

    fn binding(&self, variant: &Variant, mut parts: Parts<'a>, wrapper: Option<&Wrapper>) -> Read<Binding> {
        let is_implied = !parts.has(Rule::form);
        let mut form = parts
            .find(Rule::form)
            .map_or_else(|| Ok(implied_form(variant, false)), |form| self.form(form))?;
        let carried = variant.fields.iter().filter(|field| field.carried).map(|field| &field.name);
        match (wrapper, &mut form.kind) {
            (Some(Wrapper { field, kind }), inner) => {
                if let FormKind::Compound { path, .. } = inner
                    && !path.contains("::")
                {
                    *path = format!("{kind}::{path}");
                }
                let range = form.range.clone();
                let beside = carried.map(|name| (Some(name.text.clone()), field_form(name)));
                let parts = [(Some(field.clone()), form)].into_iter().chain(beside).collect();
                form = Form { kind: FormKind::Compound { path: String::new(), parts, rest: false }, range };
            }
            (None, FormKind::Compound { parts, .. }) if is_implied => {
                parts.extend(carried.map(|name| (None, field_form(name))));
            }
            (None, _) => {}
        }
        let children = parts.find(Rule::name).map(|field| (field.as_str().to_owned(), self.range(&field)));
        let build = parts.find(Rule::rust_path).map(|path| path.as_str().to_owned());
        Ok(Binding { form, children, build })
    }

    fn form(&self, pair: Pair<'a>) -> Read<Form> {
        let mut parts = self.parts(pair);
        let boxed = parts.find(Rule::kw_box).is_some();
        let head = parts.next()?;
        let kind = match (head.as_rule(), head.as_str(), parts.rest().next()) {
            (Rule::boolean, text, _) => FormKind::Bool(text == "true"),
            (Rule::empty_form, ..) => FormKind::Empty,
            (_, "_", None) => FormKind::Any,
            (_, field, None) if !field.contains("::") && !field.starts_with(char::is_uppercase) => {
                FormKind::Field(field.to_owned())
            }
            (_, path, None) => FormKind::Compound { path: path.to_owned(), parts: Vec::new(), rest: false },
            (_, path, Some(brackets)) => {
                self.nested_declaration(&brackets, || self.compound(path, brackets.clone()))?
            }
        };
        let form = Form { kind, range: self.range(&head) };
        Ok(if boxed {
            Form { range: self.range(&head), kind: FormKind::Boxed(Box::new(form)) }
        } else {
            form
        })
    }

    fn compound(&self, path: &str, brackets: Pair<'a>) -> Read<FormKind> {
        let inner = self.parts(brackets);
        let unnamed = inner.all(Rule::form).map(|form| Ok((None, self.form(form)?)));
        let named = inner.all(Rule::named_form).map(|pair| {
            let mut parts = self.parts(pair);
            let label = self.name(&parts.take(Rule::name)?);
            let form =
                parts.find(Rule::form).map_or_else(|| Ok(field_form(&label)), |form| self.form(form))?;
            Ok((Some(label.text), form))
        });
        let parts = unnamed.chain(named).collect::<Read<_>>()?;
        Ok(FormKind::Compound { path: path.to_owned(), parts, rest: inner.has(Rule::other_forms) })
    }
}

fn field_form(field: &Name) -> Form {
    Form { kind: FormKind::Field(field.text.clone()), range: field.range.clone() }
}

/// A struct with the same fields, or the tuple variant of the same name with the fields in order.
fn implied_form(variant: &Variant, is_record: bool) -> Form {
    let parts = variant.fields.iter().filter(|field| !field.carried).map(|field| &field.name);
    let parts = parts.map(|field| (is_record.then(|| field.text.clone()), field_form(field))).collect();
    let path = if is_record { String::new() } else { variant.name.text.clone() };
    Form { kind: FormKind::Compound { path, parts, rest: false }, range: variant.name.range.clone() }
}

/// So that `Other(token, children)` is still a whole pattern, of a node that holds nothing else.
fn empty_by_default(field: Field) -> Field {
    let kind = ExprKind::Collection(Brackets::List, Vec::new(), Vec::new());
    Field { default: Some(Expr { range: field.ty.range.clone(), kind }), ..field }
}

/// `Other(token: Int, children: [Tree])`
fn other(tree: &Name) -> Variant {
    let word = |text: &str| Name { text: text.to_owned(), range: tree.range.clone() };
    let ty = |kind| Type { range: tree.range.clone(), kind };
    let named = |text: &str| ty(TypeKind::Named(Path { qualifier: None, name: word(text) }, Vec::new()));
    let field = |name, doc: &str, ty| Field {
        name: word(name),
        doc: doc.to_owned(),
        ty,
        default: None,
        carried: false,
    };
    let fields = vec![
        field("token", "Stands for all of the node but its children.", named("Int")),
        field("children", "Its children.", ty(TypeKind::List(Box::new(named(&tree.text))))),
    ];
    let doc = "A node of none of the declared variants.".to_owned();
    Variant { name: word("Other"), doc, fields, commutative: false, constant: false }
}

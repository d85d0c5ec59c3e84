//! The interpreter's values in term notation.

use treewright_dsl::program::{Program, Type, Variant};

use super::Value;
use crate::runtime::notation::{Notate, TermWriter};

/// Writes values.
pub(crate) struct Printer<'a> {
    pub(crate) program: &'a Program,
    /// Goes first, for values that have a notation of their own.
    pub(crate) special: &'a dyn Fn(&Type, &Value) -> Option<String>,
}

impl Printer<'_> {
    pub(crate) fn show(&self, ty: &Type, value: &Value) -> String {
        TermWriter::text_of(|writer| self.write(ty, value, writer))
    }

    /// A value that writes itself, as a compiled one does.
    pub(crate) fn term<'t>(&'t self, ty: &'t Type, value: &'t Value) -> impl Notate + 't {
        struct Typed<'t>(&'t Printer<'t>, &'t Type, &'t Value);
        impl Notate for Typed<'_> {
            fn notate(&self, writer: &mut TermWriter) {
                self.0.write(self.1, self.2, writer);
            }
        }
        Typed(self, ty, value)
    }

    /// A carried field is written with its name, and only if it has a value.
    fn variant(&self, variant: &Variant, values: &[Value], writer: &mut TermWriter) {
        let all = variant.fields.iter().zip(values);
        let shown = all.filter(|(field, value)| !(field.carried && matches!(value, Value::Option(None))));
        if shown.clone().next().is_none() {
            return writer.atom(&variant.name);
        }
        writer.group(&format!("{}(", variant.name), ")", &|writer| {
            for (field, value) in shown.clone() {
                if field.carried {
                    writer.label(&field.name);
                }
                self.write(&field.ty, value, writer);
            }
        });
    }

    pub(crate) fn write(&self, ty: &Type, value: &Value, writer: &mut TermWriter) {
        if let Some(special) = (self.special)(ty, value) {
            return writer.atom(&special);
        }
        let elements = |writer: &mut TermWriter| {
            let Some(element) = ty.element(self.program) else { return };
            value.elements().unwrap_or_default().iter().for_each(|item| self.write(&element, item, writer));
        };
        let variant = |writer: &mut TermWriter| {
            let declared = self.program.definition(ty).zip(value.variant());
            if let Some(variant) = declared.and_then(|(ty, variant)| ty.variants.get(variant)) {
                self.variant(variant, &value.fields(), writer);
            }
        };
        match value {
            Value::Bool(flag) => writer.atom(flag),
            Value::Int(number) => writer.atom(number),
            Value::Float(number) => writer.atom(number),
            Value::Str(content) => writer.string(content),
            Value::Id(number) => writer.id(*number),
            Value::Host(host) => writer.opaque(host),
            Value::Option(None) => writer.atom(&"None"),
            Value::Option(_) => writer.group("Some(", ")", &elements),
            Value::List(_) => writer.group("[", "]", &elements),
            Value::Set(_) | Value::Ids(_) | Value::Facts(_) => writer.group("{", "}", &elements),
            Value::Map(entries) => writer.group("{", "}", &|writer| {
                let Type::Map(key_type, item_type) = ty else { return };
                for (key, item) in entries.iter() {
                    self.write(key_type, key, writer);
                    writer.colon();
                    self.write(item_type, item, writer);
                }
            }),
            Value::Tuple(_) => writer.group("(", ")", &|writer| {
                ty.parts()
                    .into_iter()
                    .zip(value.fields())
                    .for_each(|(ty, part)| self.write(ty, &part, writer));
            }),
            Value::Node(node) => writer.node(node.address(), node.size(), &variant),
            Value::Variant(..) => variant(writer),
        }
    }
}

//! Values for a loaded pack's parameters, from text.

use treewright_dsl::nearest;
use treewright_dsl::program::{FunctionId, FunctionKind, Type};

use super::{LoadError, LoadedPack};
use crate::Param;
use crate::interpret::Value;
use crate::interpret::value::mistyped;

impl LoadedPack {
    /// A setting of the parameter of this name, which is the pack's own or an imported one. The value is a term,
    /// but a `Str` needs no quotes.
    pub fn param(&self, name: &str, value: &str) -> Result<Param, LoadError> {
        let nearest_one = self.params_named(name).last().ok_or_else(|| unknown_param(name, [self]))?;
        self.setting(nearest_one, value)
    }

    /// Its parameters, the imported ones first.
    pub(crate) fn params(&self) -> impl Iterator<Item = FunctionId> {
        let all = FunctionId::all(self.program());
        all.filter(|(_, function)| function.kind == FunctionKind::Param).map(|(id, _)| id)
    }

    pub(crate) fn params_named(&self, name: &str) -> impl Iterator<Item = FunctionId> {
        self.params().filter(move |id| self.program()[*id].header.name == name)
    }

    pub(crate) fn setting(&self, id: FunctionId, text: &str) -> Result<Param, LoadError> {
        let value = self.param_value(id, text)?;
        if let Some(compiled) = self.machine.bindings.params[id.0] {
            return (compiled.set)(&[value]).ok_or_else(|| LoadError::refusal(mistyped().to_string()));
        }
        let (pack, text) = (self.clone(), text.to_owned());
        let read_again = move || pack.param_value(id, &text).unwrap_or(Value::Option(None));
        Ok(Param::new(self.machine.function_keys[id.0], read_again))
    }

    fn param_value(&self, id: FunctionId, text: &str) -> Result<Value, LoadError> {
        let ty = &self.program()[id].result;
        if *ty == Type::Str && !text.starts_with('"') {
            return Ok(Value::Str(text.into()));
        }
        Ok(self.read(text, |reader| reader.values(&[ty]))?.swap_remove(0))
    }
}

pub(crate) fn unknown_param<'p>(name: &str, packs: impl IntoIterator<Item = &'p LoadedPack>) -> LoadError {
    let known = packs.into_iter().flat_map(|pack| pack.params().map(|id| &*pack.program()[id].header.name));
    let hint = nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
    LoadError::refusal(format!("there is no parameter `{name}`{hint}"))
}

//! A pack that the macro has compiled, and what it records of one.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use treewright_dsl::{Diagnostics, Source, Unit, check};

use super::load::Checked;
use super::{Host, LoadError, LoadedPack, Loader};
use crate::interpret::reflect::{CompiledFunction, CompiledParam, CompiledType};
use crate::{Batch, Rule};

/// A pack that [`rules!`](crate::rules) has compiled. Each has one, as `PACK` in its module.
pub struct CompiledPack {
    pub(crate) reflection: Reflection,
    host: OnceLock<Host>,
    unit: OnceLock<Result<Arc<Unit>, Diagnostics>>,
    loaded: OnceLock<Result<LoadedPack, LoadError>>,
}

impl CompiledPack {
    #[doc(hidden)]
    pub const fn new(reflection: Reflection) -> Self {
        Self { reflection, host: OnceLock::new(), unit: OnceLock::new(), loaded: OnceLock::new() }
    }

    /// The pack with its source, which is built into the program.
    pub fn load(&'static self) -> Result<LoadedPack, LoadError> {
        let load = || {
            let program = check(&*self.unit()?)?;
            Checked::new(program, &[]).bind(&Loader::new().pack("", self))
        };
        self.loaded.get_or_init(load).clone()
    }

    pub(crate) fn host(&self) -> Option<&Host> {
        Some(self.host.get_or_init(self.reflection.host?))
    }

    /// The path of its root file, from the directory of its crate.
    pub(crate) fn root(&self) -> &'static Path {
        Path::new(self.reflection.files.first().map_or("", |(path, _)| path))
    }

    /// The text that one of its files had when it was compiled.
    pub(super) fn text_of(&self, wanted: &Path) -> io::Result<String> {
        let file = self.reflection.files.iter().find(|(path, _)| Path::new(path) == wanted);
        file.map(|(_, text)| (*text).to_owned()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    pub(crate) fn unit(&self) -> Result<Arc<Unit>, Diagnostics> {
        let Reflection { key, imports, .. } = self.reflection;
        let parse = || {
            let source = Source::load(self.root(), &mut |wanted| self.text_of(wanted))?;
            let imports = imports.iter().map(|(path, import)| Ok(((*path).to_owned(), import.unit()?)));
            let imports = imports.collect::<Result<_, Diagnostics>>()?;
            Ok(Arc::new(Unit { key: key.to_owned(), source, is_interface: false, imports }))
        };
        self.unit.get_or_init(parse).clone()
    }
}

impl fmt::Debug for CompiledPack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CompiledPack").field(&self.reflection.key).finish()
    }
}

/// The source of a compiled pack, and the ways into its Rust.
pub struct Reflection {
    /// Tells the pack from every other.
    pub key: &'static str,
    /// The path and the text of each file, the root first.
    pub files: &'static [(&'static str, &'static str)],
    /// The packs that it imports, each under its Rust path.
    pub imports: &'static [(&'static str, &'static CompiledPack)],
    /// The name of its crate, and that of its module.
    pub place: (&'static str, &'static str),
    /// Makes its host.
    pub host: Option<fn() -> Host>,
    /// Its types.
    pub types: &'static [CompiledType],
    /// Its extern functions and eager properties.
    pub functions: &'static [CompiledFunction],
    /// Its parameters.
    pub params: &'static [CompiledParam],
    /// All that its eager properties depend on.
    pub eager_source: &'static str,
    /// Its rules.
    pub rules: Named<Rule>,
    /// Its batches.
    pub batches: Named<Batch>,
}

/// Functions by their names.
pub type Named<T> = &'static [(&'static str, fn() -> T)];

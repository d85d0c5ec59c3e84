//! Finds the pack that a `use` means, from `cargo metadata` and the `rules!` calls in a crate's source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fs};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use serde_json::Value as Json;

use super::inputs::files_within;
use crate::pack::{Finder, Import, identity};
use crate::{CompiledPack, LoadedPack, grow};

/// What Cargo has said so far, by manifest and by whether it was asked about dependencies too.
#[derive(Debug, Default)]
pub(super) struct Cargo(Mutex<BTreeMap<(PathBuf, Depth), Arc<Json>>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Depth {
    /// This needs no network, and writes no lock file.
    Workspace,
    Dependencies,
}

/// One `rules!` in a crate.
struct Call {
    /// The Rust path of the pack's module, as far as the file's place and the `mod`s in it tell.
    module: Vec<String>,
    crate_name: String,
    /// From the crate's directory, and in full.
    written_root: PathBuf,
    root: PathBuf,
    has_host: bool,
}

type ModuleTest<'a> = &'a dyn Fn(&[String]) -> bool;

impl Finder for Cargo {
    fn find(
        &self,
        importer: &[PathBuf],
        path: &str,
        compiled: &[&'static CompiledPack],
    ) -> Result<Import, String> {
        let call = self
            .call(importer, path)
            .map_err(|cause| format!("{cause}; `--pack {path}=DIR` says where it is"))?;
        let is_it = |pack: &&&CompiledPack| {
            let (crate_name, module) = pack.reflection.place;
            crate_name == call.crate_name
                && call.module.last().is_some_and(|last| last == module)
                && call.written_root.ends_with(pack.root())
        };
        Ok(compiled
            .iter()
            .find(is_it)
            .map_or(Import::Files(call.root.clone()), |pack| Import::Compiled(pack)))
    }
}

impl Cargo {
    /// Whether the pack, or one that it imports, has a host in its crate and none in this program.
    pub(super) fn lacks_host(&self, pack: &LoadedPack) -> bool {
        let program = pack.program();
        let packs = program.packs.iter().enumerate();
        packs.filter(|(at, _)| !pack.hosts().any(|(hosted, _)| hosted.0 == *at)).any(|(_, pack)| {
            let files: Vec<PathBuf> = pack.files.iter().map(|file| identity(&program[*file].path)).collect();
            let package = files.first().and_then(|root| self.package(&manifest_above(root)?).ok());
            package.iter().flat_map(calls).any(|call| call.has_host && files.contains(&identity(&call.root)))
        })
    }

    /// The files that the `rules!` calls name in the package around a file.
    #[cfg(feature = "lsp")]
    pub(super) fn roots_in_package_of(&self, file: &Path) -> Vec<PathBuf> {
        let package = manifest_above(file).and_then(|manifest| self.package(&manifest).ok());
        package.iter().flat_map(calls).map(|call| identity(call.root)).collect()
    }

    fn call(&self, importer: &[PathBuf], path: &str) -> Result<Call, String> {
        let manifest = importer
            .first()
            .and_then(|root| manifest_above(root))
            .ok_or("the file is in no Cargo package")?;
        let own = self.package(&manifest)?;
        let mut segments: Vec<&str> =
            path.split("::").map(|segment| segment.trim_start_matches("r#")).collect();
        let first = segments.remove(0);
        let is_own = ["crate", "self", "super"].contains(&first)
            || library_name(&own).is_some_and(|name| name == first);
        let package = if is_own { None } else { self.dependency(&manifest, &own, first)? };
        // A path may also start at an item of the module around the macro.
        let is_local = !is_own && package.is_none();
        let mut calls = calls(package.as_ref().unwrap_or(&own));
        let exact = if is_local || ["self", "super"].contains(&first) {
            segments.insert(0, first);
            calls
                .iter()
                .find(|call| importer.contains(&identity(&call.root)))
                .map(|call| beside(call, &segments))
        } else {
            Some(segments.iter().map(|segment| (*segment).to_owned()).collect())
        };
        let ways: [ModuleTest<'_>; 3] = [
            &|module| Some(module) == exact.as_deref(),
            // A crate may export the module from another place, or let the module around it stand for the pack.
            &|module| module.last().map(String::as_str) == segments.last().copied(),
            &|module| module.split_last().is_some_and(|(_, parents)| Some(parents) == exact.as_deref()),
        ];
        let way = ways.into_iter().find(|way| calls.iter().any(|call| way(&call.module)));
        calls.retain(|call| way.is_some_and(|way| way(&call.module)));
        match calls.pop() {
            Some(call) if calls.iter().all(|other| other.root == call.root) => Ok(call),
            Some(_) => Err("several `rules!` calls make a module of this name".to_owned()),
            None if is_local => Err(format!("`{}` has no dependency `{first}`", manifest.display())),
            None => Err("no `rules!` call of that crate makes such a module".to_owned()),
        }
    }

    fn dependency(&self, manifest: &Path, own: &Json, name: &str) -> Result<Option<Json>, String> {
        let declared = items(&own["dependencies"]);
        let is_it = |dependency: &&Json| {
            dependency["rename"]
                .as_str()
                .or(dependency["name"].as_str())
                .is_some_and(|own| own.replace('-', "_") == name)
        };
        if let Some(directory) =
            declared.iter().find(is_it).and_then(|dependency| dependency["path"].as_str())
        {
            return self.package(&Path::new(directory).join("Cargo.toml")).map(Some);
        }
        if declared.is_empty() {
            return Ok(None);
        }
        let metadata = self.metadata(manifest, Depth::Dependencies)?;
        let with_id = |list, id: &Json| items(list).iter().find(|item| item["id"] == *id);
        let edges = with_id(&metadata["resolve"]["nodes"], &own["id"]).map(|node| items(&node["deps"]));
        let edge = edges.into_iter().flatten().find(|edge| edge["name"] == name);
        Ok(edge.and_then(|edge| with_id(&metadata["packages"], &edge["pkg"])).cloned())
    }

    fn package(&self, manifest: &Path) -> Result<Json, String> {
        let is_it =
            |package: &&Json| package["manifest_path"].as_str().map(identity) == Some(identity(manifest));
        let metadata = self.metadata(manifest, Depth::Workspace)?;
        let package = items(&metadata["packages"]).iter().find(is_it);
        package.cloned().ok_or_else(|| format!("`{}` declares no package", manifest.display()))
    }

    fn metadata(&self, manifest: &Path, depth: Depth) -> Result<Arc<Json>, String> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (manifest.to_owned(), depth);
        if let Some(metadata) = known.get(&key) {
            return Ok(metadata.clone());
        }
        let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        command.args(["metadata", "--quiet", "--format-version", "1", "--manifest-path"]).arg(manifest);
        command.arg(if depth == Depth::Workspace { "--no-deps" } else { "--all-features" });
        let output =
            command.stdin(Stdio::null()).output().map_err(|error| format!("cannot run `cargo`: {error}"))?;
        let metadata = serde_json::from_slice(&output.stdout).map_err(|_| {
            let complaint = String::from_utf8_lossy(&output.stderr);
            format!("`cargo metadata` failed: {}", complaint.lines().next().unwrap_or_default())
        })?;
        Ok(known.entry(key).or_insert(Arc::new(metadata)).clone())
    }
}

/// The path from the crate's root for one that starts in the module around a call.
fn beside(call: &Call, segments: &[&str]) -> Vec<String> {
    let mut path = call.module.clone();
    path.pop();
    for segment in segments {
        match *segment {
            "self" => {}
            "super" => drop(path.pop()),
            name => path.push(name.to_owned()),
        }
    }
    path
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn manifest_above(file: &Path) -> Option<PathBuf> {
    identity(file)
        .ancestors()
        .map(|directory| directory.join("Cargo.toml"))
        .find(|manifest| manifest.is_file())
}

fn is_library(target: &Json) -> bool {
    items(&target["kind"]).iter().any(|kind| kind.as_str().is_some_and(|kind| kind.ends_with("lib")))
}

fn library_name(package: &Json) -> Option<&str> {
    items(&package["targets"]).iter().find(|target| is_library(target))?["name"].as_str()
}

/// The calls in the directories of a package's targets. A file that several share is taken for the library's.
fn calls(package: &Json) -> Vec<Call> {
    let directory = Path::new(package["manifest_path"].as_str().unwrap_or_default()).with_file_name("");
    let mut targets: Vec<&Json> = items(&package["targets"]).iter().collect();
    targets.sort_by_key(|target| !is_library(target));
    let mut files: BTreeMap<PathBuf, (&str, Vec<String>)> = BTreeMap::new();
    for target in &targets {
        let name = target["name"].as_str().unwrap_or_default();
        files.insert(target["src_path"].as_str().unwrap_or_default().into(), (name, Vec::new()));
    }
    for target in targets.iter().filter(|target| target["kind"][0] != "custom-build") {
        let base = Path::new(target["src_path"].as_str().unwrap_or_default()).with_file_name("");
        for file in files_within(&base, "rs").flatten() {
            let place = file.strip_prefix(&base).unwrap_or(&file).with_extension("");
            let parents =
                place.iter().map(|part| part.to_string_lossy().into_owned()).filter(|part| part != "mod");
            files.entry(file).or_insert((target["name"].as_str().unwrap_or_default(), parents.collect()));
        }
    }
    let mut found = Vec::new();
    for (file, (crate_name, mut parents)) in files {
        let text = fs::read_to_string(file).ok().filter(|text| text.contains("rules!"));
        let Some(tokens) = text.and_then(|text| text.parse().ok()) else { continue };
        scan(tokens, &mut parents, &mut |module, written_root, has_host| {
            let (crate_name, root) = (crate_name.replace('-', "_"), directory.join(&written_root));
            found.push(Call { module, crate_name, written_root, root, has_host });
        });
    }
    found
}

/// Tells `found` of each call: its module, its root file, and whether it has a host.
fn scan(tokens: TokenStream, parents: &mut Vec<String>, found: &mut dyn FnMut(Vec<String>, PathBuf, bool)) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        match &tokens[at.saturating_sub(2)..at] {
            [TokenTree::Ident(name), TokenTree::Punct(mark)] if name == "rules" && mark.as_char() == '!' => {
                let inner: Vec<TokenTree> = group.stream().into_iter().collect();
                let start =
                    inner.iter().position(|token| matches!(token, TokenTree::Ident(word) if word == "mod"));
                if let [_, TokenTree::Ident(name), _, path, rest @ ..] =
                    &inner[start.unwrap_or(inner.len())..]
                    && let Ok(path) = syn::parse2::<syn::LitStr>(path.clone().into())
                {
                    let has_host =
                        rest.iter().any(|token| matches!(token, TokenTree::Ident(word) if word == "host"));
                    found([parents.clone(), vec![name.to_string()]].concat(), path.value().into(), has_host);
                }
            }
            [TokenTree::Ident(keyword), TokenTree::Ident(name)]
                if keyword == "mod" && group.delimiter() == Delimiter::Brace =>
            {
                parents.push(name.to_string());
                grow(|| scan(group.stream(), parents, found));
                parents.pop();
            }
            _ => grow(|| scan(group.stream(), parents, found)),
        }
    }
}

//! The options that bring in rule files and switch rules.

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::error::ErrorKind;
use treewright_dsl::Diagnostic;
use treewright_dsl::program::RuleKind;

use super::inputs::{Packs, load_all};
use super::{Console, Report, Tool};
use crate::authoring::placement::Places;
use crate::pack::params::unknown_param;
use crate::pack::{Extent, declared_name, qualified};
use crate::{Executor, LoadError, LoadedPack, Rule, Tree, nearest};

/// Which rules run, and for how long.
#[derive(clap::Args)]
pub(super) struct Switches {
    /// Leave out this rule; repeat it, or list several with commas
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    disable: Vec<String>,

    /// Run only this rule, and those that are `altering`; repeat it, or list several with commas
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    only: Vec<String>,

    /// Allow the rules so many steps of work; loaded ones have 100000000
    #[arg(long, value_name = "STEPS")]
    work: Option<u64>,

    /// Allow the graph of a search so many new rows; it has 100000
    #[arg(long, value_name = "ROWS")]
    rows: Option<u64>,

    /// Set a parameter of the rules; repeat it for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    param: Vec<(String, String)>,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write the name, `=` and the value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl Switches {
    /// Sets the parameters of these packs, and of all that they import. Exits if a name or a value is wrong.
    pub(super) fn set_params(&self, mut executor: Executor, packs: &[LoadedPack]) -> Executor {
        let refuse = |error: LoadError| -> ! {
            let reason: String = error.messages().collect();
            clap::Error::raw(ErrorKind::InvalidValue, format!("in `--param`: {reason}\n")).exit()
        };
        for (name, value) in &self.param {
            let mut namesakes =
                packs.iter().flat_map(|pack| pack.params_named(name).map(move |id| (pack, id))).peekable();
            if namesakes.peek().is_none() {
                refuse(unknown_param(name, packs));
            }
            for (pack, id) in namesakes {
                executor = executor.with_param(pack.setting(id, value).unwrap_or_else(|error| refuse(error)));
            }
        }
        executor
    }

    /// Exits if a name is none of the executor's rules, and warns of one that several have.
    pub(super) fn apply(&self, executor: Executor, tool: &Tool, report: &mut Report) -> Executor {
        let full_name = |rule: &Rule| match rule.name() {
            name if name != declared_name(rule) => name.to_owned(),
            name => qualified(if rule.is_loaded() { rule.location().0 } else { tool.qualifier() }, name),
        };
        let is_named = |rule: &Rule, name: &str| declared_name(rule) == name || full_name(rule) == name;
        let rules = || executor.batches().flat_map(|batch| batch.rules());
        for name in self.disable.iter().chain(&self.only) {
            let meant: BTreeSet<String> =
                rules().filter(|rule| is_named(rule, name)).map(full_name).collect();
            match Vec::from_iter(meant).as_slice() {
                [] => unknown_rule(name, rules().map(Rule::name)),
                [_] => {}
                all => report.warning(format_args!(
                    "`{name}` stands for `{}`; write one of those to mean it alone",
                    all.join("` and `")
                )),
            }
        }
        let listed = |names: &[String], rule: &Rule| names.iter().any(|name| is_named(rule, name));
        let executor = self.rows.into_iter().fold(executor, Executor::with_rows);
        self.work.into_iter().fold(executor, Executor::with_work).retain_rules(|rule| {
            !listed(&self.disable, rule)
                && (self.only.is_empty() || rule.is_altering() || listed(&self.only, rule))
        })
    }
}

pub(super) fn unknown_rule<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> ! {
    let hint = nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
    clap::Error::raw(ErrorKind::InvalidValue, format!("there is no rule `{name}`{hint}\n")).exit()
}

/// The options that add rule files to the pack that is built in, and switch rules.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Rules {
    /// Add the rules of this file or directory to the standard ones; repeat it for more
    #[arg(id = "rules", long = "rules", value_name = "FILE.rules")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    switches: Switches,

    #[command(flatten)]
    packs: Packs,
}

impl Rules {
    /// What the [joining](crate::Host::with_joining) of the built-in pack makes of the files, and their packs. Or a
    /// report of what is wrong with them, such as that they are not about the tree `T`, which it calls `trees`.
    pub fn executor<T: Tree>(&self, tool: &Tool, trees: &str) -> Result<(Executor, Vec<LoadedPack>), Report> {
        let Some(join) = tool.built_in.host().and_then(|host| host.joining.as_ref()) else {
            let mut report = Report::default();
            report.error("the pack's `Host` does not say how rule files join it: see `with_joining`");
            return Err(report);
        };
        self.executor_with::<T>(tool, trees, |packs| join(packs))
    }

    /// As [`executor`](Self::executor), for a command that has a joining of its own.
    pub fn executor_with<T: Tree>(
        &self,
        tool: &Tool,
        trees: &str,
        join: impl FnOnce(&[LoadedPack]) -> Executor,
    ) -> Result<(Executor, Vec<LoadedPack>), Report> {
        let (loaded, mut report) =
            (load_all(&self.packs.loader(tool), &self.files, Extent::Used), Report::default());
        let mut packs = Vec::new();
        for pack in &loaded {
            match pack {
                Ok(pack) if pack.tree_of::<T>().is_some() => packs.push(pack.clone()),
                Ok(pack) => report.error(format_args!(
                    "{} is not about {trees}: add `use {}`, or try it with `rewrite`",
                    pack.path(),
                    tool.path
                )),
                Err(error) => report.errors(error),
            }
        }
        if packs.len() < loaded.len() {
            return Err(report);
        }
        // Without its filter on the tenant, a job would see all rows.
        let left_out =
            packs.iter().flat_map(|pack| Places::of(pack).left_out_or(|kind| kind != RuleKind::Altering));
        let left_out: Vec<Diagnostic> = left_out.collect();
        report.diagnostics(&left_out);
        if left_out.iter().any(|diagnostic| !diagnostic.warning) {
            return Err(report);
        }
        let built_in = (!self.switches.param.is_empty()).then(|| tool.built_in.load().ok()).flatten();
        let all: Vec<LoadedPack> = built_in.into_iter().chain(packs.iter().cloned()).collect();
        let executor = self.switches.set_params(self.switches.apply(join(&packs), tool, &mut report), &all);
        // Warnings go to standard error alone, where a failure to write is not reported.
        let _ = Console::default().print(report);
        Ok((executor, packs))
    }
}

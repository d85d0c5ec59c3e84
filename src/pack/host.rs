//! What a program tells the tools about its pack, beyond what the rule files say.

use std::any::Any;
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::sync::Arc;

use super::LoadedPack;
use super::notation::{AnyNotation, Notation, erased};
use crate::interpret::{Fields, Value};
use crate::{Executor, Tree};

/// What the tools know about a pack's trees that its rule files cannot say: how they are written, when they are
/// valid, and what they mean. Every part is optional.
///
/// ```text
/// treewright::rules!(pub mod rules = "algebra.rules", host = host);
///
/// fn host() -> Host {
///     Host::new().with_notation(read_infix).with_evaluation(evaluate)
/// }
/// ```
///
/// A pack that imports this one gets its host too, and so do its examples under `cargo test`.
#[derive(Default)]
#[must_use]
pub struct Host {
    pub(crate) notations: Vec<Box<dyn AnyNotation>>,
    pub(crate) checks: Vec<Box<Check>>,
    pub(crate) joining: Option<Box<Join>>,
    pub(crate) conditions: Vec<Box<ConditionsOf>>,
    pub(crate) argument_checks: Vec<ArgumentCheck>,
    pub(crate) parsers: Vec<(String, Box<Parser>)>,
    pub(crate) samples: Vec<(String, Samples)>,
    pub(crate) proof_scopes: Vec<(String, String)>,
    /// Only the verifier knows its type.
    pub(crate) domain: Option<Box<dyn Any + Send + Sync>>,
}

type Check = dyn Fn(&Value, &Value) -> Result<(), String> + Send + Sync;
pub(crate) type Join = dyn Fn(&[LoadedPack]) -> Executor + Send + Sync;
/// `None` for a node of another tree.
type ConditionsOf = dyn Fn(&Value) -> Option<Vec<Value>> + Send + Sync;
type Parser = dyn Fn(&str) -> Result<Value, String> + Send + Sync;

#[cfg_attr(not(feature = "commands"), expect(dead_code))]
pub(crate) struct ArgumentCheck {
    pub(crate) function: String,
    pub(crate) position: usize,
    pub(crate) check: fn(&str) -> Option<(String, String)>,
}

impl Host {
    /// A host that adds nothing: trees are written as terms.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets examples, snapshots and `rewrite` use a notation for the tree `T`. It also serves the rules over the
    /// trees within `T`. A text that it refuses is still read if it is a term.
    pub fn with_notation<T: Tree + Fields>(mut self, notation: impl Notation<T>) -> Self {
        self.notations.push(erased(notation));
        self
    }

    /// Fails an example or a `rewrite` if `check` refuses the whole tree before and after.
    pub fn with_check<T: Tree>(
        mut self,
        check: impl Fn(&T, &T) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.checks.push(Box::new(move |before, after| {
            before.as_tree().zip(after.as_tree()).map_or(Ok(()), |(before, after)| check(before, after))
        }));
        self
    }

    /// Says what runs when rule files import this pack, for which [`Joining`](crate::Joining) helps. `rewrite` then
    /// runs that, and `test` warns of a rule that it keeps from firing. Otherwise such files run by themselves.
    pub fn with_joining(mut self, join: impl Fn(&[LoadedPack]) -> Executor + Send + Sync + 'static) -> Self {
        self.joining = Some(Box::new(join));
        self
    }

    /// Says which facts a node states, so that `--provenance` can explain those that rules add.
    pub fn with_conditions<T: Tree, F: Tree + Fields>(
        mut self,
        conditions: impl Fn(&T) -> Vec<F> + Send + Sync + 'static,
    ) -> Self {
        self.conditions.push(Box::new(move |node| {
            Some(conditions(node.as_tree()?).into_iter().map(Value::tree).collect())
        }));
        self
    }

    /// Shows `check` each string in a rule file that reaches a parameter of one of the pack's functions, counted
    /// from 0. It may return a warning and its advice, which the command `check` prints.
    pub fn with_argument_check(
        mut self,
        function: &str,
        position: usize,
        check: fn(&str) -> Option<(String, String)>,
    ) -> Self {
        self.argument_checks.push(ArgumentCheck { function: function.to_owned(), position, check });
        self
    }

    /// Gives some values of the `extern type` of this name. The verifier builds trees from them, and a term may
    /// hold one, written as its `Debug` writes it.
    pub fn with_samples<X>(mut self, extern_type: &str, values: impl IntoIterator<Item = X>) -> Self
    where
        X: Clone + Eq + Hash + Debug + Send + Sync + 'static,
    {
        self.samples.push((extern_type.to_owned(), Samples::of(values)));
        self
    }

    /// Says what the meanings of the tree of this name cover, and what is left to the host's domain. `prove` prints it
    /// with each proof. Left to the domain is then also what such a node makes of an error in a child of another tree.
    pub fn with_proof_scope(mut self, tree: &str, scope: &str) -> Self {
        self.proof_scopes.push((tree.to_owned(), scope.to_owned()));
        self
    }

    /// Lets a term hold any value of the `extern type` of this name. `parse` should read what its `Debug` writes.
    pub fn with_parser<X: Eq + Hash + Debug + 'static>(
        mut self,
        extern_type: &str,
        parse: impl Fn(&str) -> Result<X, String> + Send + Sync + 'static,
    ) -> Self {
        self.parsers.push((extern_type.to_owned(), Box::new(move |text| parse(text).map(Value::host))));
        self
    }
}

/// Some values of an extern type. A [`Value`] cannot be shared between threads, so each is made when it is asked for.
#[derive(Clone)]
pub(crate) struct Samples {
    count: usize,
    make: Arc<dyn Fn(usize) -> Value + Send + Sync>,
}

impl Samples {
    pub(crate) fn of<X>(values: impl IntoIterator<Item = X>) -> Self
    where
        X: Clone + Eq + Hash + Debug + Send + Sync + 'static,
    {
        let values: Vec<X> = values.into_iter().collect();
        Self { count: values.len(), make: Arc::new(move |at| Value::host(values[at].clone())) }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Value> {
        (0..self.count).map(&*self.make)
    }

    pub(crate) fn draw(&self, rng: &mut fastrand::Rng) -> Option<Value> {
        rng.choice(0..self.count).map(&*self.make)
    }
}

impl Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").finish_non_exhaustive()
    }
}

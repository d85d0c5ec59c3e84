//! The trees that a pack's own `meaning`s describe, whether they are compiled or not.

use treewright_dsl::program::{ContextId, FunctionId, Program, RuleId, Shape, Type, TypeId};

use super::apply::{Feature, Trace};
use super::comparison::{Claimed, Comparison};
use super::space::Space;
use super::target::Target;
use super::terms::{Externs, Terms, simpler_values};
use super::{Example, Goal, Purpose, Rng, Sketch};
use crate::interpret::Value;
use crate::runtime::context::Scope;
use crate::runtime::{grow, memo};
use crate::{Fault, LoadedPack};

/// A case is not varied beyond so many nodes.
const LARGE: usize = 40;

/// A node's replacement, if it has one.
type Replaced = Result<Option<Value>, Fault>;

/// A case is one tree, or the premises of a law.
pub(super) struct Meanings<'a> {
    pack: &'a LoadedPack,
    externs: &'a Externs,
    target: Target,
    /// The trees that a case can be of.
    roots: Vec<Type>,
}

/// The trees with a meaning in which a target can be seen at work. Its own comes first, if it has one.
pub(super) fn roots(pack: &LoadedPack, target: Target) -> Vec<Type> {
    let program = pack.program();
    let own = target.tree(pack);
    let has_truth = match target {
        Target::Rule(_) => return holders(program, own),
        Target::Law(law) => program[law.inference].holds.is_some(),
        Target::Property(id) => {
            matches!(program[id].result, Type::Facts(facts) if program[facts].holds.is_some())
        }
    };
    Vec::from_iter(has_truth.then(|| own.clone()))
}

/// The trees with a meaning that are or can hold this one, which comes first.
pub(crate) fn holders(program: &Program, tree: &Type) -> Vec<Type> {
    let trees =
        TypeId::all(program).filter(|(_, one)| one.shape == Shape::Tree).map(|(id, _)| Type::Named(id));
    let mut found: Vec<Type> = trees
        .filter(|one| {
            program.meanings(one).next().is_some() && program.holds(one, |id| Type::Named(id) == *tree)
        })
        .collect();
    found.sort_by_key(|one| one != tree);
    found
}

/// What came of one case and input.
#[cfg(feature = "commands")]
pub(crate) enum Replay {
    /// The target claimed nothing of the case, or that had no meaning.
    Idle,
    Kept,
    Broken(Box<super::Counterexample>),
}

/// Tries a target on trees that a solver has found.
#[cfg(feature = "commands")]
pub(crate) fn replay(pack: &LoadedPack, target: Target, trees: &[Value], inputs: &[super::Input]) -> Replay {
    use super::{Check, Trial, search, terms};
    let externs = terms::host_samples(pack);
    let (space, case) = (Meanings::new(pack, &externs, target), trees.to_vec());
    let claim = space.apply(&case).0.ok().flatten();
    let Some(trial) = claim.and_then(|claim| space.trial(&case, claim)) else { return Replay::Idle };
    let mut outcome = Replay::Idle;
    for input in inputs {
        match trial.check(input) {
            Check::Fails(flaw) => {
                let failure = search::Failure { case, trial, data: input.clone(), flaw };
                return Replay::Broken(Box::new(search::shrunk(&space, None, failure)));
            }
            Check::Holds => outcome = Replay::Kept,
            Check::Inconclusive => {}
        }
    }
    outcome
}

impl<'a> Meanings<'a> {
    pub fn new(pack: &'a LoadedPack, externs: &'a Externs, target: Target) -> Self {
        Self { pack, externs, target, roots: roots(pack, target) }
    }

    /// The node with some of its children replaced. `new` is given each with its position, of whatever tree.
    fn with_children(&self, node: &Value, new: &mut dyn FnMut(usize, &Value) -> Replaced) -> Replaced {
        let Some(tree) = self.pack.tree_of_node(node) else { return Ok(None) };
        let (children, mut whole) = (node.nodes_below(), None);
        for (position, child) in children.iter().enumerate() {
            let own = self.pack.tree_of_node(child);
            let Some((new, own)) = grow(|| new(position, child))?.zip(own) else { continue };
            let earlier =
                children[..position].iter().filter(|other| self.pack.tree_of_node(other) == Some(own));
            let (wanted, mut seen) = (earlier.count() + 1, 0);
            let offer = &mut |id, _: &Value| {
                seen += usize::from(id == own);
                Ok((id == own && seen == wanted).then(|| new.clone()))
            };
            whole = self.pack.machine.map_fields(tree, whole.as_ref().unwrap_or(node), own, offer)?.or(whole);
        }
        Ok(whole)
    }

    /// The tree with each node replaced for which `new` gives one, parents first.
    fn replaced(&self, tree: &Value, new: &mut dyn FnMut(&Value) -> Option<Value>) -> Option<Value> {
        new(tree).or_else(|| self.with_children(tree, &mut |_, child| Ok(self.replaced(child, new))).ok()?)
    }

    /// Every copy of a node is replaced, so that repeated names still match.
    fn replacing(&self, case: &[Value], old: &Value, new: &Value) -> Vec<Value> {
        let each = |tree| self.replaced(tree, &mut |node| (node == old).then(|| new.clone()));
        case.iter().map(|tree| each(tree).unwrap_or_else(|| tree.clone())).collect()
    }

    /// Applies a rule at the first node where it fires, parents first.
    fn fire(
        &self,
        attempt: &mut Firing<'_>,
        node: &Value,
        contexts: &[(ContextId, Value)],
    ) -> Result<Option<Value>, Fault> {
        let program = self.pack.program();
        let tree = self.pack.tree_of_node(node).map(Type::Named);
        if tree.as_ref() == Some(&program[attempt.rule].tree) {
            let tried = self.pack.attempt(attempt.rule, node, contexts, &attempt.scope);
            let has_fired = matches!(&tried.result, Ok(Some(new)) if new != node);
            attempt.trace.note(&tried, has_fired);
            if let Some(new) = tried.result?.filter(|_| has_fired) {
                attempt.replaced = Some(node.clone());
                return Ok(Some(new));
            }
        }
        self.with_children(node, &mut |position, child| {
            if attempt.replaced.is_some() {
                return Ok(None);
            }
            let mut below = contexts.to_vec();
            for (id, value) in below.iter_mut().filter(|(id, _)| tree.as_ref() == Some(&program[*id].tree)) {
                *value = self.pack.context_below(*id, node, value, position as i64)?;
            }
            self.fire(attempt, child, &below)
        })
    }

    fn rewritten(&self, rule: RuleId, root: &Value, trace: &mut Trace) -> Result<Option<Claimed>, Fault> {
        let contexts = self.pack.program()[rule].contexts.iter();
        let contexts = contexts.map(|id| Ok((*id, self.pack.context_root(*id)?)));
        let contexts: Vec<_> = contexts.collect::<Result<_, Fault>>()?;
        let mut attempt = Firing { rule, scope: Scope::above(root.id_limit()), replaced: None, trace };
        let after = self.fire(&mut attempt, root, &contexts)?;
        Ok(after.zip(attempt.replaced).map(|(after, replaced)| Claimed::Rewrite(after, replaced)))
    }

    fn facts(&self, id: FunctionId, node: &Value, trace: &mut Trace) -> Result<Option<Claimed>, Fault> {
        let program = self.pack.program();
        let Type::Facts(inference) = program[id].result else { return Ok(None) };
        let known = self.pack.call(id, vec![node.clone()])?;
        let facts = match program[inference].by {
            Some(_) => self.pack.spell(inference, &known, &(0..node.id_limit()).collect())?,
            None => known.elements()?.to_vec(),
        };
        trace.features = vec![Feature::Arm(node.variant().unwrap_or(0)), Feature::Facts(facts.len().min(8))];
        Ok((!facts.is_empty()).then_some(Claimed::Facts(inference, facts)))
    }

    fn is_root(&self, node: &Value) -> bool {
        self.pack.tree_of_node(node).is_some_and(|tree| self.roots.contains(&Type::Named(tree)))
    }
}

struct Firing<'t> {
    rule: RuleId,
    scope: Scope,
    replaced: Option<Value>,
    trace: &'t mut Trace,
}

/// A node and all below it, parents first.
fn descendants(node: &Value) -> Vec<Value> {
    let (mut pending, mut found) = (vec![node.clone()], Vec::new());
    while let Some(next) = pending.pop() {
        pending.extend(next.nodes_below().into_iter().rev());
        found.push(next);
    }
    found
}

impl<'a> Space for Meanings<'a> {
    type Case = Vec<Value>;
    type Claim = Claimed;
    type Trial = Comparison<'a>;

    fn generate(&self, goal: &Goal<'_>, rng: &mut Rng) -> Option<Vec<Value>> {
        // A rule that is right by itself may be wrong under a parent.
        let parents = match goal.purpose {
            Purpose::RewriteInContext => 3,
            Purpose::Rewrite if rng.u8(..4) == 0 => 2,
            _ => 0,
        };
        let root = if parents > 0 { rng.choice(&self.roots) } else { self.roots.first() }?;
        let mut terms = Terms::new(self.pack, self.externs, goal.clues, rng);
        let trees = goal.sketches.iter().map(|sketch| {
            let whole = terms.within(root, goal.tree, sketch, parents)?;
            terms.value(root, &whole)
        });
        trees.collect()
    }

    fn example(&self, example: &Example<'_>) -> Option<Vec<Value>> {
        example.nodes.first().filter(|node| self.is_root(node)).map(|_| example.nodes.clone())
    }

    fn vary(&self, case: &Vec<Value>, goal: &Goal<'_>, rng: &mut Rng) -> Option<Vec<Value>> {
        let at = rng.choice(0..case.len())?;
        let parts = descendants(&case[at]);
        let (index, every_copy) = (rng.usize(..parts.len()), rng.bool());
        let tree = Type::Named(self.pack.tree_of_node(&parts[index])?);
        let new = Terms::new(self.pack, self.externs, goal.clues, rng).value(&tree, &Sketch::Any)?;
        let mut varied = case.clone();
        if every_copy {
            varied = self.replacing(case, &parts[index], &new);
        } else {
            let mut positions = 0..;
            varied[at] =
                self.replaced(&case[at], &mut |_| (positions.next() == Some(index)).then(|| new.clone()))?;
        }
        (varied[at].node().ok()?.size() <= LARGE.max(parts.len())).then_some(varied)
    }

    fn simpler(&self, case: &Vec<Value>) -> impl Iterator<Item = Vec<Value>> {
        let is_rule = matches!(self.target, Target::Rule(_));
        let below = case.iter().flat_map(descendants).skip(1);
        let hoisted = below.filter(move |node| is_rule && self.is_root(node)).map(|node| vec![node]);
        hoisted.chain(case.iter().flat_map(descendants).flat_map(move |node| {
            let tree = self.pack.tree_of_node(&node);
            let edited = simpler_values(self.pack, &tree.map_or(Type::Unknown, Type::Named), &node);
            let parts = descendants(&node)
                .into_iter()
                .skip(1)
                .filter(move |part| self.pack.tree_of_node(part) == tree);
            parts.chain(edited).map(move |new| self.replacing(case, &node, &new))
        }))
    }

    fn apply(&self, case: &Vec<Value>) -> (Result<Option<Claimed>, Fault>, Trace) {
        let mut trace = Trace::default();
        let claimed = memo::with_table(|| match (self.target, &case[..]) {
            (Target::Rule(id), [root]) => self.rewritten(id, root, &mut trace),
            (Target::Property(id), [node]) => self.facts(id, node, &mut trace),
            (Target::Law(id), premises) if premises.len() == self.pack.law(id).premises.len() => {
                let attempt = self.pack.apply_law(id, premises);
                trace.note(&attempt, attempt.result.as_ref().is_ok_and(|concluded| !concluded.is_empty()));
                Ok(Some(attempt.result?).filter(|all| !all.is_empty()).map(|all| Claimed::Law(id, all)))
            }
            _ => Ok(None),
        });
        (claimed, trace)
    }

    fn rewrite(&self, case: &Vec<Value>, claim: &Claimed) -> Option<[Value; 2]> {
        let Claimed::Rewrite(after, _) = claim else { return None };
        Some([case.first()?.clone(), after.clone()])
    }

    fn trial(&self, case: &Vec<Value>, claim: Claimed) -> Option<Comparison<'a>> {
        Some(Comparison { pack: self.pack, externs: self.externs, trees: case.clone(), claim })
    }

    fn root(&self, case: &Vec<Value>) -> Option<Value> {
        case.first().cloned()
    }

    fn pair(&self, _: &Vec<Value>, [before, after]: [Value; 2]) -> Option<Comparison<'a>> {
        self.trial(&vec![before.clone()], Claimed::Rewrite(after, before))
    }
}

//! Cycles among declarations, in time linear in their number.

/// Groups the nodes `0..edges.len()` into sets that all reach one another, each after those that it reaches.
/// This is Kosaraju's algorithm.
pub(super) fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|to| reversed[*to].push(from));
    }
    let mut seen = vec![false; edges.len()];
    let order: Vec<usize> = (0..edges.len()).flat_map(|root| finish(&reversed, root, &mut seen)).collect();
    seen.fill(false);
    let groups = order.into_iter().rev().map(|root| finish(edges, root, &mut seen));
    groups.filter(|group| !group.is_empty()).collect()
}

/// For each node, whether it reaches itself.
pub(super) fn on_cycle(edges: &[Vec<usize>]) -> Vec<bool> {
    let mut cyclic = vec![false; edges.len()];
    for group in components(edges) {
        group.iter().for_each(|node| cyclic[*node] = group.len() > 1 || edges[*node].contains(node));
    }
    cyclic
}

/// The unseen nodes that `root` reaches, each after those that the search entered from it.
fn finish(edges: &[Vec<usize>], root: usize, seen: &mut [bool]) -> Vec<usize> {
    let (mut path, mut finished) = (Vec::new(), Vec::new());
    if !std::mem::replace(&mut seen[root], true) {
        path.push((root, edges[root].iter()));
    }
    while let Some((node, targets)) = path.last_mut() {
        match targets.find(|target| !std::mem::replace(&mut seen[**target], true)) {
            Some(&next) => path.push((next, edges[next].iter())),
            None => {
                finished.push(*node);
                path.pop();
            }
        }
    }
    finished
}

//! Random choices that can be replayed. Choice 0 is always the simplest, so a case shrinks when its choices
//! are zeroed or left out.

pub struct Choices {
    source: Source,
    made: Vec<u32>,
}

enum Source {
    Random(fastrand::Rng),
    Replay(std::vec::IntoIter<u32>),
}

impl Choices {
    pub fn random(seed: u64) -> Choices {
        Choices { source: Source::Random(fastrand::Rng::with_seed(seed)), made: Vec::new() }
    }

    pub fn replay(choices: Vec<u32>) -> Choices {
        Choices { source: Source::Replay(choices.into_iter()), made: Vec::new() }
    }

    pub fn made(self) -> Vec<u32> {
        self.made
    }

    pub fn below(&mut self, count: usize) -> usize {
        let choice = match &mut self.source {
            Source::Random(rng) => rng.u32(..count as u32),
            Source::Replay(choices) => choices.next().unwrap_or(0) % count as u32,
        };
        self.made.push(choice);
        choice as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) >= 100 - chance
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }
}

/// Variations of `choices` that are simpler in the `width` choices from `start`.
pub fn simpler(choices: &[u32], start: usize, width: usize) -> impl Iterator<Item = Vec<u32>> + use<> {
    let (before, after) = (&choices[..start], &choices[choices.len().min(start + width)..]);
    [0, 1, width].map(|zeros| [before, &vec![0; zeros], after].concat()).into_iter()
}

//! Union-find over positions.

/// Each position starts in a set of its own. A set is known by its lowest position.
pub struct DisjointSets(Vec<usize>);

impl DisjointSets {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    pub fn find(&mut self, mut position: usize) -> usize {
        while self.0[position] != position {
            self.0[position] = self.0[self.0[position]];
            position = self.0[position];
        }
        position
    }

    pub fn join(&mut self, position: usize, other: usize) {
        let position = self.find(position);
        let other = self.find(other);
        self.0[position.max(other)] = position.min(other);
    }

    /// Each set in order, and the sets in the order of their lowest positions.
    pub fn sets(&mut self) -> Vec<Vec<usize>> {
        let mut sets = vec![Vec::new(); self.0.len()];
        for position in 0..self.0.len() {
            sets[self.find(position)].push(position);
        }
        sets.retain(|set| !set.is_empty());
        sets
    }
}

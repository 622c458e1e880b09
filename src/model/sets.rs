//! Disjoint sets of the numbers below a count, as a union-find forest.

pub(super) struct Sets(Vec<u32>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// From each number's parent. A number that is its own parent stands for its set.
    pub fn from_parents(parents: Vec<u32>) -> Self {
        Self(parents)
    }

    /// The member that stands for a set. It halves the path as it goes, which keeps later searches short.
    pub fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    /// The root of `other`'s set stands for both.
    pub fn join(&mut self, member: usize, other: usize) {
        let (root, other) = (self.root(member), self.root(other));
        self.0[root] = other as u32;
    }
}

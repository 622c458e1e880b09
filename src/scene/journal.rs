//! The journal of changes: where the scene has been edited, and how.
//!
//! Each cache keeps a [`Cursor`]. Before a frame it reads the changes since then, and drops only what they overlap.
//! The journal is bounded, so a cache that has fallen far behind is told that everything has changed.

use std::collections::VecDeque;

use super::Aabb;

/// How many changes are remembered.
const CAPACITY: usize = 1024;
/// One edit is recorded as at most this many boxes, plus one for each kind that it has not yet used.
const MAX_BOXES_PER_EDIT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// Instances were only selected or deselected.
    Selection,
    /// Only colours or other flags changed. Depth and shadows are as they were.
    Look,
    /// Stored instances appeared, moved or went.
    Shape,
    /// A cover's instances appeared or went.
    Cover,
}

impl ChangeKind {
    /// Whether depth and shadows may have changed.
    pub fn changes_shape(self) -> bool {
        matches!(self, Self::Shape | Self::Cover)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// Holds the bounding spheres of the instances, before and after the change. It may be [`Aabb::EVERYWHERE`].
    pub bounds: Aabb,
    pub kind: ChangeKind,
}

/// A position in a [`Journal`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor(u64);

#[derive(Default)]
pub struct Journal {
    changes: VecDeque<Change>,
    /// How many changes came before the first that is remembered.
    forgotten: u64,
    /// The boxes of the edit that is under way.
    pending: Vec<Change>,
}

impl Journal {
    /// The position after the latest change.
    pub fn cursor(&self) -> Cursor {
        Cursor(self.forgotten + self.changes.len() as u64)
    }

    /// The changes after `cursor`. If some are forgotten, they are replaced by changes that cover everything.
    pub fn since(&self, cursor: Cursor) -> impl Iterator<Item = Change> + Clone {
        let skipped = cursor.0.checked_sub(self.forgotten);
        let everything = [ChangeKind::Shape, ChangeKind::Cover].map(|kind| Change { bounds: Aabb::EVERYWHERE, kind });
        let remembered = self.changes.iter().skip(skipped.map_or(usize::MAX, |count| count as usize));
        everything.into_iter().filter(move |_| skipped.is_none()).chain(remembered.copied())
    }

    /// Adds a box to the current edit. It joins a box that it overlaps, or the nearest one if there are already many.
    pub(super) fn record(&mut self, bounds: Aabb, kind: ChangeKind) {
        let is_full = self.pending.len() >= MAX_BOXES_PER_EDIT;
        let mut nearest = None;
        for known in self.pending.iter_mut().rev().filter(|known| known.kind == kind) {
            if known.bounds.overlaps(bounds) {
                known.bounds = known.bounds.union(bounds);
                return;
            }
            let distance = known.bounds.nearest_squared(bounds.min);
            if is_full && nearest.as_ref().is_none_or(|&(least, _)| distance < least) {
                nearest = Some((distance, known));
            }
        }
        match nearest {
            Some((_, known)) => known.bounds = known.bounds.union(bounds),
            None => self.pending.push(Change { bounds, kind }),
        }
    }

    /// Ends the current edit, and shows its boxes to readers.
    pub(super) fn commit(&mut self) {
        // Boxes that were apart may have grown into each other.
        while let Some(change) = self.pending.pop() {
            match self.pending.iter_mut().find(|it| it.kind == change.kind && it.bounds.overlaps(change.bounds)) {
                Some(other) => other.bounds = other.bounds.union(change.bounds),
                None => self.changes.push_back(change),
            }
        }
        let excess = self.changes.len().saturating_sub(CAPACITY);
        self.changes.drain(..excess);
        self.forgotten += excess as u64;
    }
}

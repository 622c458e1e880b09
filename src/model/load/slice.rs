//! Bytes that many views share.

use std::ops::{Deref, Range};
use std::rc::Rc;

/// A range of shared bytes.
#[derive(Clone)]
pub struct Slice {
    bytes: Rc<Vec<u8>>,
    range: Range<usize>,
}

impl Slice {
    pub fn part(&self, offset: usize, length: usize) -> Option<Self> {
        let end = offset.checked_add(length).filter(|&end| end <= self.len())?;
        Some(Self { bytes: self.bytes.clone(), range: self.range.start + offset..self.range.start + end })
    }
}

impl From<Rc<Vec<u8>>> for Slice {
    fn from(bytes: Rc<Vec<u8>>) -> Self {
        Self { range: 0..bytes.len(), bytes }
    }
}

impl Deref for Slice {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.range.clone()]
    }
}

//! Some mips of a sheet, on the CPU.

use super::{Encoding, PAGE_SIZE, Plane, SheetLayout, damaged};
use crate::Result;
use std::{borrow::Cow, ops::Range};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Texels {
    pub layout: SheetLayout,
    pub encoding: Encoding,
    pub mips: Range<u32>,
    /// Whether it must be saved as it is, since it has been through a file's losses once already.
    pub is_final: bool,
    /// For each [`Plane`], those of the mips that it has, one after another, with no padding.
    pub planes: Vec<Vec<u8>>,
}

impl Texels {
    pub fn new(layout: SheetLayout, encoding: Encoding, mips: Range<u32>, planes: Vec<Vec<u8>>) -> Result<Self> {
        layout.check_saved()?;
        let it = Self { layout, encoding, mips, is_final: false, planes };
        let listed = Plane::listed(it.has_exact_plane() && encoding.is_compressed());
        let whole = |&plane: &Plane| it.planes[plane as usize].len() == it.byte_offset(plane, it.mips.end);
        let has_mips = !it.mips.is_empty() && it.mips.end <= layout.mips().end;
        if !has_mips || it.planes.len() != listed.len() || !listed.iter().all(whole) {
            return Err(damaged("its atlas is not of the size that it states"));
        }
        Ok(it)
    }

    pub fn made_final(self) -> Self {
        Self { is_final: true, ..self }
    }

    pub fn has_exact_plane(&self) -> bool {
        self.planes.len() > Plane::ALL.len()
    }

    pub fn listed_planes(&self) -> &'static [Plane] {
        Plane::listed(self.has_exact_plane())
    }

    fn byte_offset(&self, plane: Plane, mip: u32) -> usize {
        self.layout.plane_bytes(plane, self.encoding, &(self.mips.start..mip))
    }

    /// Some mips of a plane, as they are stored.
    pub fn stored(&self, plane: Plane, mips: Range<u32>) -> &[u8] {
        &self.planes[plane as usize][self.byte_offset(plane, mips.start)..self.byte_offset(plane, mips.end)]
    }

    /// One mip of a plane as RGBA8, from its uncompressed copy if there is one.
    pub fn rgba8(&self, plane: Plane, mip: u32) -> Result<Cow<'_, [u8]>> {
        let plane = if plane == Plane::Normal && self.has_exact_plane() { Plane::Exact } else { plane };
        let stored = self.stored(plane, mip..mip + 1);
        match self.encoding.of(plane) {
            Encoding::Rgba8 => return Ok(stored.into()),
            Encoding::Astc => return Err(damaged("its atlas is for another kind of GPU")),
            Encoding::Bc7 => {}
        }
        let line_bytes = 4 * (PAGE_SIZE >> mip) as usize;
        let mut plain = vec![0; 4 * stored.len()];
        for (blocks, four_rows) in stored.chunks(line_bytes).zip(plain.chunks_mut(4 * line_bytes)) {
            for (index, block) in blocks.chunks(16).enumerate() {
                bcdec_rs::bc7(block, &mut four_rows[16 * index..], line_bytes);
            }
        }
        Ok(plain.into())
    }

    /// The same mips as RGBA8.
    pub fn decoded(&self) -> Result<Self> {
        let mut planes = vec![Vec::new(); Plane::ALL.len()];
        for (plane, bytes) in Plane::ALL.into_iter().zip(&mut planes) {
            for mip in plane.mips_in(&self.mips) {
                bytes.extend_from_slice(&self.rgba8(plane, mip)?);
            }
        }
        Ok(Self { encoding: Encoding::Rgba8, mips: self.mips.clone(), planes, ..*self })
    }

    /// A copy of some of its mips.
    pub fn only(&self, mips: Range<u32>) -> Self {
        let planes = self.listed_planes().iter().map(|&plane| self.stored(plane, mips.clone()).to_vec()).collect();
        Self { mips, planes, ..*self }
    }

    /// Adds the mips that follow its last.
    pub fn append(&mut self, coarser: &Self) -> Result<()> {
        let shape = |it: &Self| (it.layout, it.encoding, it.planes.len());
        if shape(self) != shape(coarser) || self.mips.end != coarser.mips.start {
            return Err(damaged("its mips do not belong together"));
        }
        self.planes.iter_mut().zip(&coarser.planes).for_each(|(plane, more)| plane.extend_from_slice(more));
        self.mips.end = coarser.mips.end;
        Ok(())
    }
}

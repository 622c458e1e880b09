//! A sheet's texels on the CPU. Texels from a file stay deflated, since an asset keeps them until it is disposed.

use super::{Encoding, PAGE_SIZE, Plane, SheetLayout, TILE_SIZES, damaged};
use crate::Result;
use std::{borrow::Cow, ops::Range};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Texels {
    pub layout: SheetLayout,
    pub encoding: Encoding,
    /// Whether each plane is a zlib stream.
    pub deflated: bool,
    /// For each [`Plane`], its mips one after another, with no padding.
    pub planes: Vec<Vec<u8>>,
}

impl Texels {
    pub fn new(layout: SheetLayout, encoding: Encoding, deflated: bool, planes: Vec<Vec<u8>>) -> Result<Self> {
        if !TILE_SIZES.contains(&layout.tile_size) || layout.tile_count == 0 || layout.check().is_err() {
            return Err(damaged("its tiles are of an impossible size or number"));
        }
        let it = Self { layout, encoding, deflated, planes };
        let listed = Plane::listed(it.has_exact_plane() && encoding.is_compressed());
        let whole = |&plane: &Plane| deflated || it.planes[plane as usize].len() == it.plane_bytes(plane);
        if it.planes.len() != listed.len() || !listed.iter().all(whole) {
            return Err(damaged("its atlas is not of the size that it states"));
        }
        Ok(it)
    }

    pub fn has_exact_plane(&self) -> bool {
        self.planes.len() > Plane::ALL.len()
    }

    fn byte_offset(&self, plane: Plane, mip: u32, row: u32) -> usize {
        let before: u32 = (plane.first_mip()..mip).map(|at| (PAGE_SIZE >> at) * (self.layout.rows() >> at)).sum();
        self.encoding.of(plane).bytes(before + row * (PAGE_SIZE >> mip)) as usize
    }

    fn plane_bytes(&self, plane: Plane) -> usize {
        self.byte_offset(plane, self.layout.last_mip() + 1, 0)
    }

    /// Reads a plane, from its uncompressed copy if there is one.
    pub fn plain_reader(&self, plane: Plane) -> PlaneReader<'_> {
        self.reader(if plane == Plane::Normal && self.has_exact_plane() { Plane::Exact } else { plane })
    }

    pub fn reader(&self, plane: Plane) -> PlaneReader<'_> {
        let unread = &self.planes[plane as usize];
        PlaneReader { texels: self, plane, unread, inflater: Default::default(), inflated: Vec::new() }
    }

    /// Inflates everything, to find damage without a GPU.
    pub fn check(&self) -> Result<()> {
        Plane::listed(self.has_exact_plane())
            .iter()
            .try_for_each(|&plane| self.reader(plane).up_to(self.plane_bytes(plane)).map(drop))
    }
}

/// Inflates a plane only as far as it has been asked for, so that the work can be sliced.
pub struct PlaneReader<'a> {
    texels: &'a Texels,
    plane: Plane,
    unread: &'a [u8],
    inflater: Box<fdeflate::Decompressor>,
    inflated: Vec<u8>,
}

impl PlaneReader<'_> {
    fn up_to(&mut self, end: usize) -> Result<&[u8]> {
        if !self.texels.deflated {
            return Ok(self.unread);
        }
        let start = self.inflated.len();
        if end > start {
            // The spare byte after the last lets the stream reach its checksum, or show that it is too long.
            let is_last = end == self.texels.plane_bytes(self.plane);
            self.inflated.resize(end + usize::from(is_last), 0);
            let broken = || damaged(format_args!("its {} atlas cannot be unpacked", self.plane.name()));
            let (read, written) =
                self.inflater.read(self.unread, &mut self.inflated, start, true).map_err(|_| broken())?;
            if start + written != end || (is_last && !self.inflater.is_done()) {
                return Err(broken());
            }
            self.unread = &self.unread[read..];
        }
        Ok(&self.inflated)
    }

    /// Rows of a mip, from and to multiples of four. BC7 is decoded if `wanted` is RGBA8.
    pub fn rows(&mut self, mip: u32, rows: Range<u32>, wanted: Encoding) -> Result<Cow<'_, [u8]>> {
        let [start, end] = [rows.start, rows.end].map(|row| self.texels.byte_offset(self.plane, mip, row));
        if self.texels.encoding == Encoding::Astc && wanted != Encoding::Astc {
            return Err(damaged("its atlas is for another kind of GPU"));
        }
        let decode = self.texels.encoding.of(self.plane) == Encoding::Bc7 && wanted == Encoding::Rgba8;
        let stored = &self.up_to(end)?[start..end];
        if !decode {
            return Ok(stored.into());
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
}

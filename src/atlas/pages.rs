//! The texture arrays that all atlases share. An asset takes bands of whole rows, so tile sizes mix freely
//! and any number of assets need one set of bindings.

use super::{PAGE_SIZE, Plane, Sheet, SheetLayout};
use crate::{
    Error, ErrorCode, Result,
    gpu::{Bindings, Gpu, Texture, TextureSpec},
};
use std::ops::Range;
use wgpu::{Extent3d, TextureUsages};

/// WebGPU's default limit on an array's layers.
const MOST_PAGES: u32 = 256;
/// Enough for the largest tile to come down to 4 texels.
const LEVELS: u32 = 8;

/// Where an asset's sheet lies: for each page's worth of it, a range of rows counted through all the pages.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    layout: SheetLayout,
    bands: Vec<Range<u32>>,
}

impl Placement {
    /// A tile's page, and its corner there from 0 to 1.
    pub fn locate(&self, tile: u32) -> (u32, [f32; 2]) {
        let (columns, size) = (self.layout.columns(), self.layout.tile_size);
        let sheet_row = tile / columns * size;
        let row = self.bands[(sheet_row / PAGE_SIZE) as usize].start + sheet_row % PAGE_SIZE;
        (row / PAGE_SIZE, [tile % columns * size, row % PAGE_SIZE].map(|texels| texels as f32 / PAGE_SIZE as f32))
    }

    /// Its share of the pages' memory.
    pub fn bytes(&self) -> u64 {
        let page: u64 = Plane::ALL.into_iter().map(|plane| plane_spec(plane, 1).bytes()).sum();
        page * u64::from(self.layout.rows()) / u64::from(PAGE_SIZE)
    }
}

/// With no pages, a placeholder to bind.
fn plane_spec(plane: Plane, pages: u32) -> TextureSpec {
    let (side, levels) =
        if pages == 0 { (4, 1) } else { (PAGE_SIZE >> plane.first_level(), LEVELS - plane.first_level()) };
    let spec =
        TextureSpec::new("atlas pages", [side; 2], plane.format(), TextureUsages::COPY_SRC | TextureUsages::COPY_DST);
    TextureSpec { layers: Some(pages.max(1)), levels, ..spec }
}

pub struct Pages {
    gpu: Gpu,
    count: u32,
    planes: Vec<Texture>,
    sampler: wgpu::Sampler,
    /// Sorted.
    taken: Vec<Range<u32>>,
}

impl Pages {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let sampler = gpu.linear_sampler([wgpu::AddressMode::ClampToEdge; 2], wgpu::MipmapFilterMode::Nearest);
        let mut pages = Self { gpu: gpu.clone(), count: 0, planes: Vec::new(), sampler, taken: Vec::new() };
        pages.resize(0)?;
        Ok(pages)
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        for (name, plane) in
            ["albedo_pages", "normal_pages", "material_pages", "emission_pages"].into_iter().zip(&self.planes)
        {
            bindings.set(name, plane);
        }
        bindings.set("page_sampler", &self.sampler);
    }

    fn pages_in_use(&self) -> u32 {
        self.taken.last().map_or(0, |band| band.end.div_ceil(PAGE_SIZE))
    }

    fn resize(&mut self, count: u32) -> Result<()> {
        let planes = Plane::ALL
            .into_iter()
            .map(|plane| self.gpu.texture(plane_spec(plane, count)))
            .collect::<Result<Vec<_>>>()?;
        let kept = count.min(self.count);
        if kept > 0 {
            let mut encoder = self.gpu.encoder();
            for (old, new) in self.planes.iter().zip(&planes) {
                for level in 0..old.spec.levels {
                    let side = old.width() >> level;
                    let size = Extent3d { width: side, height: side, depth_or_array_layers: kept };
                    encoder.copy_texture_to_texture(old.at(level, [0; 3]), new.at(level, [0; 3]), size);
                }
            }
            self.gpu.submit(encoder);
        }
        (self.planes, self.count) = (planes, count);
        Ok(())
    }

    /// Takes the first free run of rows that is aligned and lies within one page.
    fn take(&mut self, rows: u32, alignment: u32) -> Range<u32> {
        let fit = |from: u32| {
            let start = from.next_multiple_of(alignment);
            if start % PAGE_SIZE + rows > PAGE_SIZE { start.next_multiple_of(PAGE_SIZE) } else { start }
        };
        let (mut index, mut start) = (0, 0);
        while let Some(next) = self.taken.get(index).filter(|next| start + rows > next.start) {
            (index, start) = (index + 1, fit(next.end));
        }
        self.taken.insert(index, start..start + rows);
        start..start + rows
    }

    fn grow_to_fit(&mut self) -> Result<()> {
        let needed = self.pages_in_use();
        if needed > MOST_PAGES {
            let message = format!(
                "All {MOST_PAGES} atlas pages are full. Dispose of assets, or bake with fewer `views` or a smaller `tileSize`."
            );
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        if needed <= self.count {
            return Ok(());
        }
        // Growing copies every page, so it takes a few spare ones where the budget allows.
        self.resize((needed + needed / 8).min(MOST_PAGES)).or_else(|_| self.resize(needed))
    }

    /// Copies a sheet into free rows.
    pub fn install(&mut self, sheet: &Sheet) -> Result<Placement> {
        let layout = sheet.layout;
        let starts = (0..layout.rows()).step_by(PAGE_SIZE as usize);
        let bands = starts.map(|start| self.take((layout.rows() - start).min(PAGE_SIZE), layout.alignment())).collect();
        let placement = Placement { layout, bands };
        self.grow_to_fit().inspect_err(|_| self.release(&placement))?;

        self.copy(sheet, &placement, wgpu::CommandEncoder::copy_buffer_to_texture);
        Ok(placement)
    }

    /// Copies an asset's texels back out, as they are.
    pub fn extract(&self, placement: &Placement) -> Result<Sheet> {
        let sheet = Sheet::new(&self.gpu, placement.layout)?;
        self.copy(&sheet, placement, |encoder, rows, place, size| encoder.copy_texture_to_buffer(place, rows, size));
        Ok(sheet)
    }

    /// Submits one copy for each level of each band.
    fn copy(
        &self,
        sheet: &Sheet,
        placement: &Placement,
        copy: fn(&mut wgpu::CommandEncoder, wgpu::TexelCopyBufferInfo, wgpu::TexelCopyTextureInfo, Extent3d),
    ) {
        let layout = sheet.layout;
        let mut encoder = self.gpu.encoder();
        for ((plane, buffer), texture) in Plane::ALL.into_iter().zip(&sheet.planes).zip(&self.planes) {
            for level in layout.levels(plane) {
                let pitch = SheetLayout::pitch(level);
                for (start, band) in (0..).step_by(PAGE_SIZE as usize).zip(&placement.bands) {
                    let offset = 4 * u64::from(layout.offset(plane, level) + (start >> level) * pitch);
                    let rows =
                        wgpu::TexelCopyBufferLayout { offset, bytes_per_row: Some(4 * pitch), rows_per_image: None };
                    let corner = [0, (band.start % PAGE_SIZE) >> level, band.start / PAGE_SIZE];
                    let (width, height) = (PAGE_SIZE >> level, band.len() as u32 >> level);
                    copy(
                        &mut encoder,
                        wgpu::TexelCopyBufferInfo { buffer, layout: rows },
                        texture.at(level - plane.first_level(), corner),
                        Extent3d { width, height, depth_or_array_layers: 1 },
                    );
                }
            }
        }
        self.gpu.submit(encoder);
    }

    pub fn release(&mut self, placement: &Placement) {
        self.taken.retain(|band| !placement.bands.contains(band));
        if 2 * self.pages_in_use() <= self.count && self.count > 0 {
            // Without room for the smaller copy, the larger one simply stays.
            self.resize(self.pages_in_use()).unwrap_or_default();
        }
    }
}

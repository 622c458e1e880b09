//! The assets that a context holds: their atlas pages, their meshes, and the table that `shaders/webgl/tables.wgsl` reads.
//! Adding, changing or removing one costs the same however many others there are.

use super::{
    Held, Look, Upload,
    astc::for_device,
    atlas::Pages,
    gl::{Device, Table},
    mesh::Mesh,
};
use crate::{
    Result,
    asset::{Detail, Encoding, Impostor, PageLimits, Placement, Technique, Texels},
    caches::sizes::max_cached_pixels,
    rules::{self, ASSET_COMPRESSED, ASSET_SPARSE, ASSET_TEXELS, TILE_TEXELS},
    scene::AssetIndex,
};
use bytemuck::cast_slice;
use glam::{Vec4, vec4};
use std::rc::Rc;

pub struct Resident {
    /// With its present switch size.
    pub impostor: Impostor,
    pub mesh: Option<Mesh>,
    pub compressed: bool,
    /// The resident mips in the pages' encoding, coarsest first. They are kept, to fill the pages again when those grow.
    pub mips: Vec<Rc<Texels>>,
    /// How many of those the pages hold.
    uploaded: usize,
    placement: Placement,
    looks: Rc<[Look]>,
    mean_albedo: Vec4,
    /// Where the table has its tiles, once it does.
    first_tile: Option<u32>,
    has_new_places: bool,
}

pub struct Assets {
    /// By [`AssetIndex`].
    pub residents: Vec<Option<Resident>>,
    /// The plain pages and the compressed ones.
    pub pages: [Pages; 2],
    pub limits: PageLimits,
    /// Room for `slots` records, and then tiles up to `end`. Those of removed assets stay until it is next rebuilt.
    pub table: Option<Table>,
    slots: u32,
    end: u32,
    stale: Vec<AssetIndex>,
    /// Rises whenever an asset's records or texels are uploaded.
    pub revision: u32,
}

impl Assets {
    pub fn new(compression: Encoding) -> Self {
        let pages = [Encoding::Rgba8, compression].map(Pages::new);
        Self {
            residents: Vec::new(),
            pages,
            limits: PageLimits::default(),
            table: None,
            slots: 0,
            end: 0,
            stale: Vec::new(),
            revision: 0,
        }
    }

    pub fn get(&self, index: AssetIndex) -> Option<&Resident> {
        self.residents.get(usize::from(index))?.as_ref()
    }

    /// The next [`Self::upload`] sends its atlas and its records.
    pub fn insert(&mut self, device: &Rc<Device>, index: AssetIndex, held: &Held, switch_pixels: f32) -> Result<()> {
        let (Held { mips, mesh, looks, .. }, impostor) = (held, &held.data.impostor);
        let mesh = mesh.as_ref().map(|data| Mesh::new(device, data)).transpose()?;
        let mips: Vec<_> = mips.iter().map(|it| for_device(it, device.gl.compression())).collect::<Result<_>>()?;
        let (compressed, mut placement) = (mips[0].encoding.is_compressed(), Placement::new(impostor.layout(), true));
        let all = mips[mips.len() - 1].mips.start..mips[0].mips.end;
        self.pages[usize::from(compressed)].allocator.take(&mut placement, all)?;
        let mut albedo_sum = Vec4::W * 1e-20;
        for [_, centroid, albedo, ..] in looks.iter() {
            albedo_sum += albedo.with_w(1.0) * centroid.w;
        }
        let mean_albedo = albedo_sum / albedo_sum.w;
        self.residents.resize_with(self.residents.len().max(usize::from(index) + 1), || None);
        self.residents[usize::from(index)] = Some(Resident {
            impostor: Impostor { switch_pixels, ..impostor.clone() },
            mesh,
            compressed,
            mips,
            uploaded: 0,
            placement,
            looks: looks.clone(),
            mean_albedo,
            first_tile: None,
            has_new_places: true,
        });
        self.stale.push(index);
        Ok(())
    }

    pub fn set_switch_pixels(&mut self, index: AssetIndex, pixels: f32) {
        if let Some(Some(resident)) = self.residents.get_mut(usize::from(index)) {
            resident.impostor.switch_pixels = pixels;
            self.stale.push(index);
        }
    }

    /// Adds an asset's mesh, or the mip before its finest, and says which.
    pub fn add_detail(&mut self, device: &Rc<Device>, index: AssetIndex, data: &Upload) -> Result<Option<Detail>> {
        let Some(Some(resident)) = self.residents.get_mut(usize::from(index)) else { return Ok(None) };
        self.stale.push(index);
        Ok(Some(match data {
            Upload::Mesh(data) => {
                resident.mesh = Some(Mesh::new(device, data)?);
                Detail::Mesh
            }
            Upload::Mip(texels) => {
                let texels = for_device(texels, device.gl.compression())?;
                self.pages[usize::from(resident.compressed)]
                    .allocator
                    .take(&mut resident.placement, texels.mips.clone())?;
                resident.has_new_places = true;
                Detail::Mip(resident.mips.push_mut(texels).mips.start)
            }
        }))
    }

    /// Removes an asset's mesh, or its finest mip.
    pub fn remove_detail(&mut self, index: AssetIndex, detail: Detail) {
        let Some(Some(resident)) = self.residents.get_mut(usize::from(index)) else { return };
        self.stale.push(index);
        if let Detail::Mip(mip) = detail {
            self.pages[usize::from(resident.compressed)].allocator.release(&mut resident.placement, mip..mip + 1);
            resident.mips.pop();
            resident.uploaded = resident.uploaded.min(resident.mips.len());
        } else {
            resident.mesh = None;
        }
    }

    pub fn remove(&mut self, index: AssetIndex) {
        if let Some(mut resident) = self.residents.get_mut(usize::from(index)).and_then(Option::take) {
            let (pages, mips) = (&mut self.pages[usize::from(resident.compressed)], resident.placement.mips());
            pages.allocator.release(&mut resident.placement, mips);
            pages.may_shrink = true;
        }
    }

    /// What the other pages leave to these.
    fn limits_of(&self, compressed: bool) -> PageLimits {
        let others = self.pages[usize::from(!compressed)].bytes();
        PageLimits { max: self.limits.max.saturating_sub(others), roomy: self.limits.roomy.saturating_sub(others) }
    }

    /// Does one slice of growing the pages ahead of so many more bytes. Returns whether there is more to do.
    pub fn grow_ahead(&mut self, device: &Rc<Device>, compressed: bool, more_bytes: u64) -> Result<bool> {
        let limits = self.limits_of(compressed);
        let pages = &mut self.pages[usize::from(compressed)];
        pages.begin_next(device, limits, more_bytes);
        let Some(index) = pages.next.as_mut().map(|next| {
            next.filled += 1;
            next.filled - 1
        }) else {
            return Ok(false);
        };
        match self.residents.get(index) {
            Some(Some(resident)) if resident.compressed == compressed => {
                let written = resident.mips.iter().try_for_each(|it| pages.write(it, &resident.placement, false));
                written.inspect_err(|_| pages.next = None)?;
            }
            Some(_) => {}
            None => pages.finish_next(),
        }
        Ok(true)
    }

    pub fn upload(&mut self, device: &Rc<Device>) -> Result<()> {
        for compressed in [false, true] {
            let limits = self.limits_of(compressed);
            self.pages[usize::from(compressed)].fit(device, limits, &mut || {
                for (index, resident) in (0..).zip(&mut self.residents) {
                    if let Some(resident) = resident.as_mut().filter(|resident| resident.compressed == compressed) {
                        resident.uploaded = 0;
                        self.stale.push(index);
                    }
                }
            })?;
        }
        while let Some(&index) = self.stale.last() {
            if let Some(resident) = self.get(index) {
                let end = self.end + resident.first_tile.map_or(resident.tile_texels() as u32, |_| 0);
                if u32::from(index) >= self.slots || self.table.as_ref().is_none_or(|table| end > table.capacity) {
                    self.rebuild_table(device)?;
                    continue;
                }
                self.write(index)?;
            }
            self.stale.pop();
            self.revision += 1;
        }
        Ok(())
    }

    /// With twice the room that is needed.
    fn rebuild_table(&mut self, device: &Rc<Device>) -> Result<()> {
        let tile_texels: usize = self.residents.iter().flatten().map(Resident::tile_texels).sum();
        let slots = 2 * self.residents.len() as u32;
        let table = Table::new(device, slots * ASSET_TEXELS + 2 * tile_texels as u32)?;
        // It is written in one go, since calls cost more than bytes do.
        let mut texels = Vec::with_capacity((slots * ASSET_TEXELS) as usize + tile_texels);
        texels.resize((slots * ASSET_TEXELS) as usize, [0; 4]);
        for (index, resident) in self.residents.iter_mut().enumerate() {
            let Some(resident) = resident else { continue };
            (resident.first_tile, resident.has_new_places) = (Some(texels.len() as u32), false);
            texels[index * ASSET_TEXELS as usize..][..ASSET_TEXELS as usize]
                .copy_from_slice(cast_slice(&resident.record()));
            resident.append_tiles(&mut texels);
        }
        let written = table.write(0, cast_slice(&texels));
        (self.slots, self.end, self.table) = (slots, texels.len() as u32, written.is_ok().then_some(table));
        written
    }

    fn write(&mut self, index: AssetIndex) -> Result<()> {
        let (Some(table), Some(resident)) = (&self.table, &mut self.residents[usize::from(index)]) else {
            return Ok(());
        };
        while let Some(texels) = resident.mips.get(resident.uploaded) {
            self.pages[usize::from(resident.compressed)].write(texels, &resident.placement, true)?;
            resident.uploaded += 1;
        }
        if resident.has_new_places || resident.first_tile.is_none() {
            let mut tiles = Vec::new();
            resident.append_tiles(&mut tiles);
            let first = resident.first_tile.unwrap_or(self.end);
            table.write(first, cast_slice(&tiles))?;
            (resident.first_tile, resident.has_new_places) = (Some(first), false);
            self.end = self.end.max(first + tiles.len() as u32);
        }
        table.write(u32::from(index) * ASSET_TEXELS, cast_slice(&resident.record()))
    }
}

impl Resident {
    fn tile_texels(&self) -> usize {
        self.looks.len() * TILE_TEXELS as usize
    }

    /// Its tiles' records, with their places in the pages.
    fn append_tiles(&self, table: &mut Vec<[u32; 4]>) {
        for (tile, (frame, look)) in (0..).zip(self.impostor.tiles.iter().zip(self.looks.iter())) {
            let places = self.placement.places(tile);
            for texels in [cast_slice(&[frame.u, frame.v, frame.depth]), cast_slice(look), places.as_chunks().0] {
                table.extend_from_slice(texels);
            }
        }
    }

    fn record(&self) -> [Vec4; ASSET_TEXELS as usize] {
        let (it, mips) = (&self.impostor, self.placement.mips());
        let [[first, second, third, _], _] = it.method.parameters.packed();
        let switch_pixels = if self.mesh.is_some() { it.switch_pixels } else { 0.0 };
        let flags = if it.technique() == Technique::Billboard { ASSET_SPARSE } else { rules::asset_flags(it) };
        let flags = flags | (u32::from(self.compressed) * ASSET_COMPRESSED);
        [
            it.bounds.center().extend(it.bounds.radius()),
            it.bounds.half_size().extend(it.cylinder_radius),
            vec4(it.tight_radius, it.sway, switch_pixels, self.first_tile.unwrap_or(0) as f32),
            vec4(it.technique() as u32 as f32, first, second, third),
            vec4(
                flags as f32,
                it.tile_size as f32,
                (mips.start * 8 + mips.end - 1) as f32,
                it.uniform_specular.unwrap_or(-1.0),
            ),
            self.mean_albedo.with_w(it.emission_scale),
            Vec4::splat(max_cached_pixels(it)),
        ]
    }
}

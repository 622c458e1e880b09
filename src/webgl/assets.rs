//! The assets that a context holds: their atlas pages, their meshes, and the table that `shaders/webgl/tables.wgsl` reads.
//! Adding, changing or removing one costs the same however many others there are.

use super::{
    astc,
    atlas::Pages,
    gl::{Device, Table},
    looks::looks_of,
    mesh::Mesh,
};
use crate::{
    Result,
    asset::{AssetData, Bands, Encoding, Technique},
    rules::{self, ASSET_COMPRESSED, ASSET_SPARSE, ASSET_TEXELS},
    scene::AssetIndex,
};
use glam::{Vec4, vec4};
use std::rc::Rc;

pub struct Resident {
    pub data: Rc<AssetData>,
    pub mesh: Option<Mesh>,
    pub switch_pixels: f32,
    pub compressed: bool,
    bands: Bands,
    tiles: Vec<Vec4>,
    mean_albedo: Vec4,
    /// Where the table has its tiles, once it does.
    first_tile: Option<u32>,
}

pub struct Assets {
    /// By [`AssetIndex`].
    pub residents: Vec<Option<Resident>>,
    /// The plain pages and the compressed ones.
    pub pages: [Pages; 2],
    /// Room for `slots` records, and then tiles up to `end`. Those of removed assets stay until it is next rebuilt.
    pub table: Option<Table>,
    slots: u32,
    end: u32,
    stale: Vec<AssetIndex>,
}

impl Assets {
    pub fn new(compression: Encoding) -> Self {
        let pages = [Encoding::Rgba8, compression].map(Pages::new);
        Self { residents: Vec::new(), pages, table: None, slots: 0, end: 0, stale: Vec::new() }
    }

    pub fn get(&self, index: AssetIndex) -> Option<&Resident> {
        self.residents.get(usize::from(index))?.as_ref()
    }

    /// The next [`Self::upload`] sends its atlas and its records.
    pub fn insert(
        &mut self,
        device: &Rc<Device>,
        index: AssetIndex,
        data: &Rc<AssetData>,
        switch_pixels: f32,
    ) -> Result<()> {
        let (impostor, layout, looks) = (&data.impostor, data.texels.layout, looks_of(data)?);
        let mesh = data.model.as_ref().map(|model| Mesh::new(device, model)).transpose()?;
        let texels = match (data.texels.encoding, device.gl.compression()) {
            (Encoding::Bc7, Encoding::Astc) => Rc::new(astc::transcode(&data.texels)?),
            _ => data.texels.clone(),
        };
        let compressed = texels.encoding.is_compressed() && texels.encoding == device.gl.compression();
        let bands = self.pages[usize::from(compressed)].insert(texels)?;
        let (mut tiles, mut albedo_sum) = (Vec::new(), Vec4::W * 1e-20);
        for ((tile, frame), look @ [centroid, albedo, ..]) in (0..).zip(&impostor.tiles).zip(looks) {
            let (page, [x, y]) = layout.locate(&bands, tile);
            let place = vec4(x as f32, y as f32, page as f32, frame.density() * impostor.tile_size as f32);
            tiles.extend([frame.u, frame.v, frame.depth, place].into_iter().chain(look));
            albedo_sum += albedo.with_w(1.0) * centroid.w;
        }
        let mean_albedo = albedo_sum / albedo_sum.w;
        self.residents.resize_with(self.residents.len().max(usize::from(index) + 1), || None);
        self.residents[usize::from(index)] = Some(Resident {
            data: data.clone(),
            mesh,
            switch_pixels,
            compressed,
            bands,
            tiles,
            mean_albedo,
            first_tile: None,
        });
        self.stale.push(index);
        Ok(())
    }

    pub fn set_switch_pixels(&mut self, index: AssetIndex, pixels: f32) {
        if let Some(Some(resident)) = self.residents.get_mut(usize::from(index)) {
            resident.switch_pixels = pixels;
            self.stale.push(index);
        }
    }

    pub fn remove(&mut self, index: AssetIndex) {
        if let Some(resident) = self.residents.get_mut(usize::from(index)).and_then(Option::take) {
            self.pages[usize::from(resident.compressed)].remove(&resident.bands);
        }
    }

    pub fn upload(&mut self, device: &Rc<Device>) -> Result<()> {
        self.pages.iter_mut().try_for_each(|pages| pages.upload(device))?;
        while let Some(&index) = self.stale.last() {
            if let Some(resident) = self.get(index) {
                let end = self.end + resident.first_tile.map_or(resident.tiles.len() as u32, |_| 0);
                if u32::from(index) >= self.slots || self.table.as_ref().is_none_or(|table| end > table.capacity) {
                    self.rebuild_table(device)?;
                    continue;
                }
                self.write(index)?;
            }
            self.stale.pop();
        }
        Ok(())
    }

    /// With twice the room that is needed.
    fn rebuild_table(&mut self, device: &Rc<Device>) -> Result<()> {
        let tile_texels: usize = self.residents.iter().flatten().map(|resident| resident.tiles.len()).sum();
        let slots = 2 * self.residents.len() as u32;
        self.table = Some(Table::new(device, slots * ASSET_TEXELS + 2 * tile_texels as u32)?);
        (self.slots, self.end) = (slots, slots * ASSET_TEXELS);
        self.residents.iter_mut().flatten().for_each(|resident| resident.first_tile = None);
        self.stale = (0..self.residents.len() as AssetIndex).collect();
        Ok(())
    }

    fn write(&mut self, index: AssetIndex) -> Result<()> {
        let (Some(table), Some(resident)) = (&self.table, &mut self.residents[usize::from(index)]) else {
            return Ok(());
        };
        if resident.first_tile.is_none() {
            table.write(self.end, bytemuck::cast_slice(&resident.tiles))?;
            resident.first_tile = Some(self.end);
            self.end += resident.tiles.len() as u32;
        }
        table.write(u32::from(index) * ASSET_TEXELS, bytemuck::cast_slice(&resident.record()))
    }
}

impl Resident {
    fn record(&self) -> [Vec4; ASSET_TEXELS as usize] {
        let it = &self.data.impostor;
        let [[first, second, third, _], _] = it.method.parameters.packed();
        let switch_pixels = if self.mesh.is_some() { self.switch_pixels } else { 0.0 };
        let flags = if it.technique() == Technique::Billboard { ASSET_SPARSE } else { rules::asset_flags(it) };
        let flags = flags | (u32::from(self.compressed) * ASSET_COMPRESSED);
        [
            it.bounds.center().extend(it.bounds.radius()),
            it.bounds.half_size().extend(it.cylinder_radius),
            vec4(it.tight_radius, it.sway, switch_pixels, self.first_tile.unwrap_or(0) as f32),
            vec4(it.technique() as u32 as f32, first, second, third),
            vec4(flags as f32, it.tile_size as f32, it.layout().last_mip() as f32, it.uniform_specular.unwrap_or(-1.0)),
            self.mean_albedo.with_w(it.emission_scale),
        ]
    }
}

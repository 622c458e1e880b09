//! What a WebGL 2 host draws, as plain data: the texels of a few textures, and a list of draws for each camera.
//!
//! WebGL has no compute, so the CPU culls and sorts chunks, and vertex shaders read their instances from a texture.
//! `js/webgl/` makes the calls, since they must go through the host's record of the context's state.

mod atlas;
mod draws;
mod mesh;
mod orders;
mod tables;

pub use draws::{Draw, Draws};
pub use mesh::{flat_vertices, masked_texels};

use crate::{
    Error, ErrorCode, Result,
    asset::{AssetData, Encoding, Plane, Technique},
    scene::{CHUNK_SIZE, Instances, PackedChunk, PackedInstance},
};
use atlas::Atlas;
use orders::{Orders, orders_of};
use std::rc::Rc;

/// Of each texture that is a table, in texels of four words.
pub const TABLE_WIDTH: u32 = 4096;
const CHUNKS_A_ROW: u32 = TABLE_WIDTH / (2 * CHUNK_SIZE);
const ORDER_TEXELS: u32 = size_of::<Orders>() as u32 / 16;

/// The functions of `shaders/webgl.wgsl`, as GLSL ES 3.00.
#[cfg(feature = "webgl")]
pub const SHARED_GLSL: &str = include_str!(concat!(env!("OUT_DIR"), "/webgl.glsl"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// Two texels a slot, as [`PackedInstance`].
    Store,
    /// The assets' records, and then their tiles'.
    Assets,
    /// A camera's entries: a chunk's origin from the eye, and a slot, which is the chunk's first or a mesh's own. For
    /// cards, its low bits say which order they take.
    List,
    /// Each chunk's [`Orders`].
    Orders,
}

/// The host's textures. One that is made again starts empty.
pub trait Textures {
    fn has_bc7(&self) -> bool;
    fn make_table(&self, table: Table, rows: u32) -> Result<()>;
    /// Whole rows, or a part of one.
    fn write_table(&self, table: Table, first_texel: u32, words: &[u32]) -> Result<()>;
    fn make_pages(&self, plane: Plane, encoding: Encoding, side: u32, levels: u32, pages: u32) -> Result<()>;
    /// Whole rows of one level of one page.
    fn write_page(&self, plane: Plane, level: u32, page: u32, first_row: u32, rows: u32, texels: &[u8]) -> Result<()>;
}

/// An asset, and the size at which it now switches to its mesh.
#[derive(Clone)]
pub struct Shown {
    /// What the host knows it by.
    pub number: u32,
    pub data: Rc<AssetData>,
    pub switch_pixels: f32,
}

impl PartialEq for Shown {
    fn eq(&self, other: &Self) -> bool {
        (self.number, self.switch_pixels) == (other.number, other.switch_pixels)
    }
}

pub fn check_drawable(data: &AssetData) -> Result<()> {
    let technique = data.impostor.technique();
    if technique.is_view_atlas() || technique == Technique::Billboard {
        return Ok(());
    }
    let message = format!(
        "WebGL cannot draw the technique {}. Bake the model as hemi-octahedral, octahedral, azimuth-elevation or billboard.",
        serde_json::to_string(&technique).expect("a technique is a name")
    );
    Err(Error::new(ErrorCode::UnsupportedFile, message))
}

/// Makes a table again if it has too few `rows`.
fn write_whole(textures: &dyn Textures, table: Table, rows: &mut u32, mut words: Vec<u32>) -> Result<()> {
    let needed = (words.len() as u32).div_ceil(4 * TABLE_WIDTH).max(1);
    if needed > *rows {
        *rows = 0;
        textures.make_table(table, needed)?;
        *rows = needed;
    }
    words.resize(if needed > 1 { (needed * 4 * TABLE_WIDTH) as usize } else { words.len().max(4) }, 0);
    textures.write_table(table, 0, &words)
}

/// What one context holds. After a lost context, a new one uploads everything again.
#[derive(Default)]
pub struct Context {
    /// By `AssetIndex`.
    assets: Vec<Option<Shown>>,
    atlas: Atlas,
    chunks: Vec<PackedChunk>,
    store_rows: u32,
    list_rows: u32,
}

impl Context {
    /// Uploads the assets that have changed, and returns whether any had.
    pub fn show(&mut self, assets: Vec<Option<Shown>>, textures: &dyn Textures) -> Result<bool> {
        if assets == self.assets {
            return Ok(false);
        }
        self.atlas.hold(&assets, textures).inspect_err(|_| (self.atlas, self.assets) = Default::default())?;
        write_whole(textures, Table::Assets, &mut 0, tables::words(&assets, &self.atlas))?;
        self.assets = assets;
        Ok(true)
    }

    pub fn encoding(&self) -> Encoding {
        self.atlas.encoding()
    }

    /// Uploads the chunks that have changed.
    pub fn store(&mut self, instances: &mut Instances, textures: &dyn Textures) -> Result<()> {
        let rows = instances.chunk_count().div_ceil(CHUNKS_A_ROW).max(1);
        if rows > self.store_rows || rows < self.store_rows / 2 {
            // An eighth to spare, so that painting does not upload everything again at every stroke.
            self.store_rows = 0;
            textures.make_table(Table::Store, rows + rows / 8)?;
            textures
                .make_table(Table::Orders, ((rows + rows / 8) * CHUNKS_A_ROW * ORDER_TEXELS).div_ceil(TABLE_WIDTH))?;
            self.store_rows = rows + rows / 8;
            instances.mark_all_dirty();
        }
        self.chunks.resize(instances.chunk_count() as usize, PackedChunk::default());
        let mut row = Vec::new();
        for (chunk, end) in
            instances.take_dirty().into_iter().flat_map(|range| range.clone().map(move |at| (at, range.end)))
        {
            row.push([PackedInstance::default(); CHUNK_SIZE as usize]);
            self.chunks[chunk as usize] = instances.pack_chunk(chunk, row.last_mut().expect("one was just pushed"));
            if chunk + 1 == end || (chunk + 1).is_multiple_of(CHUNKS_A_ROW) {
                let (first, orders) = (chunk + 1 - row.len() as u32, row.iter().map(orders_of).collect::<Vec<_>>());
                textures.write_table(Table::Store, 2 * CHUNK_SIZE * first, bytemuck::cast_slice(row.as_flattened()))?;
                textures.write_table(Table::Orders, ORDER_TEXELS * first, &bytemuck::pod_collect_to_vec(&orders))?;
                row.clear();
            }
        }
        Ok(())
    }
}

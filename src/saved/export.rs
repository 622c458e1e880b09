//! An atlas as PNG files with a JSON description, for other engines.

use super::as_json;
use crate::{
    Error, Result,
    asset::{AssetData, PAGE_SIZE, Plane, Texels},
    model::Image,
};
use serde_json::json;

const DESCRIPTION_VERSION: u32 = 1;

/// # Panics
/// If the image is empty, or does not hold four bytes a texel.
pub fn encode_png(image: &Image) -> Vec<u8> {
    png_at_level(image, 2)
}

pub(super) fn png_at_level(image: &Image, level: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.width, image.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_deflate_compression(png::DeflateCompression::Level(level));
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&image.rgba));
    written.expect("the image is whole");
    bytes
}

impl Texels {
    /// A rectangle of tiles, from a corner tile, at the plane's finest mip.
    pub(super) fn picture(&self, plane: Plane, corner: [u32; 2], tiles: [u32; 2]) -> Result<Image> {
        let mip = plane.first_mip();
        let [[left, top], [width, height]] = [corner, tiles].map(|it| it.map(|n| n * (self.layout.tile_size >> mip)));
        let rows = self.rgba8(plane, mip)?;
        let rows = rows.chunks(4 * (PAGE_SIZE >> mip) as usize).skip(top as usize).take(height as usize);
        let rgba = rows.map(|row| &row[4 * left as usize..][..4 * width as usize]).collect::<Vec<_>>().concat();
        Ok(Image { width, height, rgba })
    }
}

/// The same `count` square tiles, in rows of `columns`. What is left of the last row is transparent.
fn rearranged(from: &Image, side: u32, count: u32, columns: u32) -> Image {
    let [width, height] = [columns, count.div_ceil(columns)].map(|tiles| tiles * side);
    let mut rgba = vec![0; 4 * width as usize * height as usize];
    for (tile, row) in (0..count).flat_map(|tile| (0..side).map(move |row| (tile, row))) {
        let [source, target] = [from.width, width].map(|width| {
            let (left, top) = (tile % (width / side) * side, tile / (width / side) * side);
            4 * ((top + row) as usize * width as usize + left as usize)
        });
        rgba[target..][..4 * side as usize].copy_from_slice(&from.rgba[source..][..4 * side as usize]);
    }
    Image { width, height, rgba }
}

impl AssetData {
    /// The names and contents of `NAME.albedo.png`, three more such planes, and `NAME.json`.
    pub fn to_pngs(&self, name: &str) -> Result<Vec<(String, Vec<u8>)>> {
        self.to_pngs_in_columns(name, None)
    }

    /// Likewise, with this many tiles per row. By default the rows are those of the saved file.
    pub fn to_pngs_in_columns(&self, name: &str, columns: Option<u32>) -> Result<Vec<(String, Vec<u8>)>> {
        let layout = self.texels.layout;
        let count = layout.tile_count;
        let stored = [layout.columns().min(count), count.div_ceil(layout.columns())];
        let columns = columns.unwrap_or(stored[0]);
        if !(1..=count).contains(&columns) {
            return Err(Error::argument("columns", format_args!("must be from 1 to {count}, the number of tiles")));
        }
        let rows = count.div_ceil(columns);
        let mut description = json!({ "version": DESCRIPTION_VERSION, "columns": columns, "rows": rows, "impostor": as_json(&self.impostor) });
        let mut files = Vec::new();
        for plane in Plane::ALL {
            let file = format!("{name}.{}.png", plane.name());
            description["images"][plane.name()] = json!(file);
            let picture = self.texels.picture(plane, [0, 0], stored)?;
            files.push((file, encode_png(&rearranged(&picture, picture.width / stored[0], count, columns))));
        }
        files.push((format!("{name}.json"), format!("{description:#}\n").into_bytes()));
        Ok(files)
    }
}

//! The records through which `js/hosts/webgl/glsl.js` finds an asset and its tiles.

use super::{Shown, atlas::Atlas};
use crate::asset::{AssetData, Encoding, Impostor, PAGE_SIZE, Plane, TileFrame};
use crate::model::Srgb;
use glam::{Vec3, Vec4, Vec4Swizzles, vec2, vec4};

const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);
const ASSET_TEXELS: usize = 6;
/// The narrowest tile that a look is taken from. A smaller one no longer says how tall a tree is.
const LOOK_SIDE: u32 = 6;

pub fn words(assets: &[Option<Shown>], atlas: &Atlas) -> Vec<u32> {
    let mut texels = vec![Vec4::ZERO; ASSET_TEXELS * assets.len()];
    for (index, shown) in assets.iter().enumerate() {
        let Some(Shown { data, switch_pixels, .. }) = shown else { continue };
        let (it, layout) = (&data.impostor, data.texels.layout);
        let [[first, second, third, _], _] = it.method.parameters.packed();
        let switch_pixels = if data.model.is_some() { *switch_pixels } else { 0.0 };
        let record = [
            it.bounds.center().extend(it.bounds.radius()),
            it.bounds.half_size().extend(it.cylinder_radius),
            vec4(it.tight_radius, it.sway, switch_pixels, texels.len() as f32),
            vec4(it.technique() as u32 as f32, first, second, third),
            vec4(it.method.blend.into(), it.method.parallax.into(), it.is_dense().into(), layout.last_level() as f32),
            vec4(it.tile_size as f32, it.emission_scale, it.uniform_specular.unwrap_or(-1.0), 0.0),
        ];
        texels[ASSET_TEXELS * index..][..ASSET_TEXELS].copy_from_slice(&record);
        let (bands, looks) = (atlas.bands_of(data).expect("the atlas holds every asset"), Looks::of(data));
        let mut brightness = vec2(0.0, 1e-20);
        for (tile, frame) in (0..).zip(&it.tiles) {
            let (page, [x, y]) = layout.locate(bands, tile);
            let place = vec4(x as f32, y as f32, page as f32, frame.density() * it.tile_size as f32);
            texels.extend([frame.u, frame.v, frame.depth, place]);
            let look @ [middle, albedo, ..] = looks.of_tile(tile, frame, it);
            brightness += vec2(albedo.xyz().dot(LUMINANCE), 1.0) * middle.w;
            texels.extend(look);
        }
        // As `load_instance` puts it in a coloured instance's slot.
        texels[ASSET_TEXELS * index + 5].w = (255.0 * (brightness.x / brightness.y).sqrt()).round();
    }
    texels.into_iter().flat_map(|texel| texel.to_array().map(f32::to_bits)).collect()
}

/// One small level of each plane.
struct Looks {
    planes: [Vec<u8>; 4],
    srgb: Srgb,
    level: u32,
    side: u32,
    columns: u32,
}

impl Looks {
    fn of(data: &AssetData) -> Self {
        let layout = data.texels.layout;
        let level = (layout.tile_size / LOOK_SIDE).ilog2().max(1);
        let read = |plane| {
            let texels =
                data.texels.reader(plane).rows(level, 0..layout.rows() >> level, Encoding::Rgba8).map(Vec::from);
            texels.expect("the atlas has read these texels")
        };
        Self {
            planes: Plane::ALL.map(read),
            srgb: Srgb::new(),
            level,
            side: layout.tile_size >> level,
            columns: layout.columns(),
        }
    }

    /// A tile as one flat triangle: its centroid and area, its albedo and height, its normal and specular scale, its
    /// material, and its emission with how much more open it is for each of its heights upwards.
    fn of_tile(&self, tile: u32, frame: &TileFrame, impostor: &Impostor) -> [Vec4; 5] {
        let Self { side, columns, level, .. } = *self;
        let texels = (0..side * side).map(|texel| {
            let (x, y) = (texel % side, texel / side);
            let at = (tile / columns * side + y) * (PAGE_SIZE >> level) + tile % columns * side + x;
            let [albedo, normal, material, emission] =
                self.planes.each_ref().map(|plane| plane.as_chunks().0[at as usize]);
            let [normal, material] = [normal, material].map(|texel| Vec4::from(texel.map(f32::from)) / 255.0);
            let uv = (vec2(x as f32, y as f32) + 0.5) / side as f32;
            [
                self.srgb.decode(albedo),
                self.srgb.decode(emission),
                normal,
                material,
                vec4(uv.x, uv.y, uv.y * uv.y, uv.y * material.z),
            ]
        });
        // What light depends on is weighted by brightness too, as in the atlas's own levels.
        let means = |by_brightness: bool| {
            let (mut sums, mut total) = ([Vec4::ZERO; 5], 0.0);
            for texel @ [albedo, ..] in texels.clone() {
                let weight = albedo.w * if by_brightness { albedo.xyz().element_sum() + 1e-3 } else { 1.0 };
                sums.iter_mut().zip(texel).for_each(|(sum, value)| *sum += value * weight);
                total += weight;
            }
            (sums.map(|sum| sum / f32::max(total, 1e-9)), total)
        };
        let (([albedo, emission, _, _, middle], covered), ([_, _, normal, material, lit], _)) =
            (means(false), means(true));
        let along = |axis: Vec4, at: f32| axis.xyz() * ((at - axis.w) / axis.xyz().length_squared());
        let centroid: Vec3 = along(frame.u, middle.x) + along(frame.v, middle.y) + along(frame.depth, normal.w);
        let area = covered / (side as f32 * frame.density()).powi(2);
        // A texel's own variance is a twelfth of its width squared, and a triangle's an eighteenth of its height's.
        let variance = |means: Vec4| (means.z - means.y * means.y).max(0.0) + 1.0 / (12 * side * side) as f32;
        let span = (18.0 * variance(middle)).sqrt();
        let (height, opening) = (span / frame.v.xyz().length(), span * (material.z * lit.y - lit.w) / variance(lit));
        let emission = impostor.uniform_specular.map_or(emission, |specular| Vec4::W * specular);
        [
            centroid.extend(area),
            albedo.with_w(height),
            (2.0 * normal - 1.0).with_w(emission.w),
            material,
            (emission * impostor.emission_scale).with_w(opening),
        ]
    }
}

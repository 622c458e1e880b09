//! A reader that knows nothing but `docs/reference/file-format.md` draws what the GPU draws. It calls none of Birnam's maths.

use crate::{
    models::{colored, model, sphere, tree},
    support::{picture, reconfigure, scene_with, small, with_gpu},
};
use birnam::{
    asset::Technique,
    scene::{Camera, Shading, Transforms},
    webgpu::techniques::BakeOptions,
};
use glam::{Vec2, Vec3, Vec4, Vec4Swizzles, vec2, vec3};
use serde_json::Value;
use std::{
    f32::consts::{PI, TAU},
    io::Read,
};

const SIDE: u32 = 48;
const FOV_Y: f32 = 20.0;

type Weighted = [(usize, f32); 3];

fn clamp(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

fn field<T: serde::de::DeserializeOwned>(json: &Value) -> T {
    serde_json::from_value(json.clone()).unwrap()
}

fn triangle(n: f32, [i, k, j]: [f32; 3], [a, b]: [f32; 2]) -> Weighted {
    let third = if a > b { k + n * j } else { i + n * (j + 1.0) };
    [(i + n * j, 1.0 - a.max(b)), (k + n * (j + 1.0), a.min(b)), (third, (a - b).abs())].map(|(at, w)| (at as usize, w))
}

fn square(n: f32, point: Vec2) -> Weighted {
    let g = (point / 2.0 + 0.5).map(clamp) * (n - 1.0);
    let [i, j] = g.floor().min(Vec2::splat(n - 2.0)).into();
    let [a, b] = (g - vec2(i, j)).into();
    match (i + 1.0 - n / 2.0) * (j + 1.0 - n / 2.0) > 0.0 {
        true => triangle(n, [i + 1.0, i, j], [1.0 - a, b]),
        false => triangle(n, [i, i + 1.0, j], [a, b]),
    }
}

fn tiles_towards(reading: &Value, e: Vec3) -> Weighted {
    let [n, m, ..]: [f32; 4] = field(&reading["parameters"]);
    let flat = |h: f32| vec2(e.x, e.z) / (e.x.abs() + h + e.z.abs());
    match reading["technique"].as_str().unwrap() {
        "hemi-octahedral" => {
            let [x, z] = flat(e.y.max(0.0)).into();
            let along = clamp((-e.y - 0.342) / (0.94 - 0.342));
            let p = along * along * (3.0 - 2.0 * along);
            let mut tiles = square(n, vec2(x + z, z - x)).map(|(tile, w)| (tile, w * (1.0 - p)));
            if p > 0.0 {
                *tiles.iter_mut().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap() = (n as usize / 2 * (n as usize + 1), p);
            }
            tiles
        }
        "octahedral" => {
            let [x, z] = flat(e.y.abs()).into();
            square(
                n,
                if e.y < 0.0 { vec2((1.0 - z.abs()).copysign(x), (1.0 - x.abs()).copysign(z)) } else { vec2(x, z) },
            )
        }
        _ => {
            let (c, r) = ((e.x.atan2(e.z) / TAU + 1.0) * n, (m - 1.0) / 2.0 - e.y.asin() * m / PI);
            let ([i, k], a, row) = ([0.0, 1.0].map(|step| (c.floor() + step) % n), c.fract(), r.clamp(0.0, m - 1.0));
            let (j, p) = (r.floor().min(m - 2.0), clamp(2.0 * (r - row).abs()));
            let fan =
                [(i + n * row, (1.0 - a) * (1.0 - p)), (k + n * row, a * (1.0 - p)), (n * m + f32::from(e.y < 0.0), p)];
            if r == row { triangle(n, [i, k, j], [a, r - j]) } else { fan.map(|(at, w)| (at as usize, w)) }
        }
    }
}

struct Reader {
    impostor: Value,
    axes: Vec<[Vec4; 3]>,
    tile_size: usize,
    /// Albedo, and then normals.
    planes: [Vec<u8>; 2],
}

impl Reader {
    fn open(file: &[u8]) -> Self {
        let glb = gltf::Glb::from_slice(file).unwrap();
        let root: Value = serde_json::from_slice(&glb.json).unwrap();
        let [impostor, atlas] = ["impostor", "atlas"].map(|name| &root["extensions"]["BIRNAM_impostor"][name]);
        assert_eq!(atlas["encoding"], "rgba8");
        // Its sections have the coarse mips, and then each finer one. Here mip 0 goes first, for each of two planes.
        let [tile_size, tile_count]: [usize; 2] = ["tileSize", "tileCount"].map(|name| field(&atlas["layout"][name]));
        let last = (tile_size / 3).ilog2() as usize;
        let height = (tile_count.div_ceil(1536 / tile_size) * tile_size).next_multiple_of(4 << last);
        let first_coarse = (0..).find(|mip| tile_size >> mip <= 16).unwrap();
        let sections = [first_coarse..=last].into_iter().chain((0..first_coarse).rev().map(|mip| mip..=mip));
        let (mut planes, mut start) = ([Vec::new(), Vec::new()], 0);
        for (mips, section) in sections.zip(root["extensions"]["BIRNAM_impostor"]["sections"].as_array().unwrap()) {
            let mut texels = Vec::new();
            flate2::read::ZlibDecoder::new(&glb.bin.as_ref().unwrap()[start..]).read_to_end(&mut texels).unwrap();
            start += field::<usize>(&section["byteLength"]);
            let length = mips.map(|mip| 4 * (1536 >> mip) * (height >> mip)).sum();
            planes.iter_mut().zip(texels.chunks(length)).for_each(|(plane, finer)| *plane = [finer, plane].concat());
        }
        let axes =
            impostor["tiles"].as_array().unwrap().iter().map(|tile| ["u", "v", "depth"].map(|it| field(&tile[it])));
        Self { axes: axes.collect(), tile_size: field(&impostor["tileSize"]), impostor: impostor.clone(), planes }
    }

    fn last(&self) -> usize {
        (self.tile_size / 3).ilog2() as usize
    }

    fn read(&self, plane: usize, tile: usize, level: usize, uv: Vec2) -> Vec4 {
        let (columns, side) = (1536 / self.tile_size, self.tile_size >> level);
        let height = (self.axes.len().div_ceil(columns) * self.tile_size).next_multiple_of(4 << self.last());
        let before: usize = (0..level).map(|finer| (1536 >> finer) * (height >> finer)).sum();
        let at = (uv * side as f32 - 0.5).clamp(Vec2::ZERO, Vec2::splat(side as f32 - 1.0));
        let texel = |step: Vec2| {
            let [x, y] = (at + step).to_array().map(|it| (it as usize).min(side - 1));
            let index = before + (tile / columns * side + y) * (1536 >> level) + tile % columns * side + x;
            let stored = Vec4::from(self.planes[plane].as_chunks::<4>().0[index].map(f32::from)) / 255.0;
            let linear = |it: f32| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) };
            if plane == 0 { stored.map(linear).with_w(stored.w) } else { stored }
        };
        let row = |y| texel(vec2(0.0, y)).lerp(texel(vec2(1.0, y)), at.x.fract());
        let found = row(0.0).lerp(row(1.0), at.y.fract());
        let on_tile = (uv.min(1.0 - uv) * side as f32 + 0.5).map(clamp).element_product();
        if plane == 0 { found.with_w(found.w * on_tile) } else { found }
    }

    /// Albedo times coverage, and coverage, from an eye that looks at the origin. It is never inside or enlarged.
    fn draw(&self, eye: Vec3) -> Vec<Vec4> {
        let (reading, e) = (&self.impostor["reading"], eye.normalize());
        let step = 2.0 * (FOV_Y.to_radians() / 2.0).tan() / SIDE as f32;
        let mut tiles = tiles_towards(reading, e);
        tiles.sort_by(|a, b| b.1.total_cmp(&a.1));
        let sum = |of: &dyn Fn([Vec4; 3]) -> f32| tiles.iter().map(|&(tile, w)| w * of(self.axes[tile])).sum::<f32>();
        let density = sum(&|[u, v, _]| self.tile_size as f32 * (u.xyz().length() * v.xyz().length()).sqrt());
        let level = (0.55 * density * step * eye.length()).log2().ceil() as usize;
        assert!(level <= self.last());
        let (coarse, slant) = (self.tile_size >> level <= 12, sum(&|[.., depth]| depth.xyz().normalize().dot(e).abs()));
        let slanted = slant < 0.985 || reading["technique"] != "hemi-octahedral" || self.axes.len() < 196;
        let solid = slanted && self.impostor["sway"] == 0.0;
        if !solid {
            let kept = tiles.map(|(_, w)| (w - if level > 0 { 0.3 } else { 0.25 }).max(0.0));
            let kept = if coarse && slant > 0.97 { [1.0, 0.0, 0.0] } else { kept };
            tiles.iter_mut().zip(kept).for_each(|(tile, w)| tile.1 = w / kept.iter().sum::<f32>());
        }
        let corrected = !(coarse && tiles[0].1 == 1.0);

        let right = Vec3::Y.cross(e).normalize();
        let pixel = |index: u32| {
            let [x, y] = [index % SIDE, index / SIDE].map(|at| (at as f32 + 0.5 - SIDE as f32 / 2.0) * step);
            let ray = right * x - e.cross(right) * y - e;
            let (mut found, mut denied) = (Vec4::ZERO, 0.0);
            for &(tile, w) in tiles.iter().filter(|it| it.1 > 0.0) {
                let axis = self.axes[tile][2].xyz().normalize();
                let q = (axis - e * e.dot(axis)) * f32::from(slanted);
                let in_tile = |p: Vec3, w| {
                    let widened = (p - q * q.dot(p) / (1.0 + e.dot(axis).abs())).extend(w);
                    Vec3::from(self.axes[tile].map(|it| it.dot(widened)))
                };
                let (origin, direction) = (in_tile(eye, 1.0), in_tile(ray, 0.0));
                let reaching = |depth: f32| (origin + direction * (depth - origin.z) / direction.z).truncate();
                let d = if corrected { self.read(1, tile, level, reaching(0.5)).w } else { 0.5 };
                let albedo = self.read(0, tile, level, reaching(if direction.z < 0.0 { 1.0 - d } else { d }));
                found += albedo.with_w(1.0) * albedo.w * w;
                denied += clamp(10.0 * w) * (1.0 - self.read(0, tile, level, reaching(0.5)).w);
            }
            let hull =
                clamp(1.0 - denied) * clamp(10.0 * (1.0 - tiles[0].1)) * f32::from(solid && corrected && !coarse);
            let cut_off = level == 0 && slanted && slant < 0.985 && !self.holds(eye, ray.normalize());
            found * (hull / found.w.max(1e-9)).max(1.0) * f32::from(!cut_off)
        };
        (0..SIDE * SIDE).map(pixel).collect()
    }

    fn bounds(&self) -> [Vec3; 2] {
        ["min", "max"].map(|corner| field(&self.impostor["bounds"][corner]))
    }

    fn holds(&self, eye: Vec3, ray: Vec3) -> bool {
        let ([min, max], cylinder) = (self.bounds(), field::<f32>(&self.impostor["cylinderRadius"]));
        let radius = min.distance(max) / 2.0;
        let in_cylinder = |step: i32| {
            let point = eye + ray * (eye.length() + step as f32 * radius / 200.0);
            point.y.abs() < (max - min).y / 2.0 + 0.05 * radius && point.with_y(0.0).length() < cylinder + 0.05 * radius
        };
        eye.cross(ray).length() < 1.05 * radius && (-240..240).any(in_cylinder)
    }
}

#[test]
fn the_documented_rules_draw_what_the_gpu_draws() {
    with_gpu(async |gpu| {
        let other = |technique| BakeOptions { technique: Some(technique), ..small(5, 24) };
        let cases = [
            (tree(), small(16, 24)),
            (model(vec![sphere(Vec3::ZERO, 2.0, colored(0.8, 0.3, 0.1))]), small(5, 24)),
            (tree(), other(Technique::Octahedral)),
            (tree(), other(Technique::AzimuthElevation)),
        ];
        for (model, options) in cases {
            let (birnam, asset) = scene_with(&gpu, model, options).await;
            reconfigure(&birnam, |settings| settings.shading = Shading::Albedo);
            let reader = Reader::open(&birnam.save(asset, &()).await.unwrap().to_glb().unwrap());
            let [min, max] = reader.bounds();
            birnam.add(asset, Transforms::at(&(-min.midpoint(max)).as_dvec3().to_array())).unwrap();
            for (towards, diameters) in [
                (vec3(0.3, 0.1, 1.0), 3.0),
                (vec3(-1.0, 0.9, 0.4), 3.5),
                (vec3(0.5, -0.7, -0.8), 3.0),
                (vec3(0.1, 1.0, -0.2), 12.0),
            ] {
                let eye = towards.normalize() * diameters * min.distance(max);
                let drawn =
                    picture(&birnam, Camera::look(eye.as_dvec3(), Default::default(), FOV_Y.into()), [SIDE; 2]).await;
                let error: Vec4 = drawn.pixels.iter().zip(reader.draw(eye)).map(|(&gpu, cpu)| (gpu - cpu).abs()).sum();
                let share = error / drawn.pixels.iter().map(|pixel| pixel.w).sum::<f32>();
                assert!(share.max_element() < 0.02, "{options:?} from {towards}: off by {share} of its coverage");
            }
        }
    });
}

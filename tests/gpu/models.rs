//! Small models that tests build for themselves.

use birnam::model::{AlphaMode, Image, Material, Model, Part, Texture, Vertex};
use glam::{Vec3, Vec4, vec3};
use std::f32::consts::{PI, TAU};

/// From 0 to 1, the same on every machine.
pub fn random(seed: &mut u32) -> f32 {
    *seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    (*seed >> 8) as f32 / (1 << 24) as f32
}

pub fn random_direction(seed: &mut u32) -> Vec3 {
    let (y, (sine, cosine)) = (2.0 * random(seed) - 1.0, (TAU * random(seed)).sin_cos());
    vec3(sine, 0.0, cosine) * (1.0 - y * y).sqrt() + Vec3::Y * y
}

pub fn colored(red: f32, green: f32, blue: f32) -> Material {
    Material { base_color: Vec4::new(red, green, blue, 1.0), ..Default::default() }
}

/// Adds a rectangle that faces along `right × up`.
pub fn add_quad(part: &mut Part, center: Vec3, right: Vec3, up: Vec3) {
    let first = part.vertices.len() as u32;
    let corner = |[u, v]: [f32; 2]| {
        Vertex::new(center + right * (2.0 * u - 1.0) + up * (1.0 - 2.0 * v), right.cross(up).normalize(), [u, v])
    };
    part.vertices.extend([[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].map(corner));
    part.indices.extend([0, 1, 2, 0, 2, 3].map(|index| first + index));
}

pub fn cuboid(center: Vec3, half_size: Vec3, material: Material) -> Part {
    let mut part = Part { material, ..Default::default() };
    for axis in 0..3 {
        let [out, right, up] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * half_size);
        add_quad(&mut part, center + out, right, up);
        add_quad(&mut part, center - out, -right, up);
    }
    part
}

pub fn sphere(center: Vec3, radius: f32, material: Material) -> Part {
    let (rings, segments) = (24, 48);
    let mut part = Part { material, ..Default::default() };
    for (ring, segment) in (0..=rings).flat_map(|ring| (0..=segments).map(move |segment| (ring, segment))) {
        let uv = [segment as f32 / segments as f32, ring as f32 / rings as f32];
        let ((across, along), (level, height)) = ((TAU * uv[0]).sin_cos(), (PI * uv[1]).sin_cos());
        let normal = vec3(level * across, height, level * along);
        part.vertices.push(Vertex::new(center + normal * radius, normal, uv));
        if ring < rings && segment < segments {
            let (here, below) = (ring * (segments + 1) + segment, (ring + 1) * (segments + 1) + segment);
            part.indices.extend([here, below, below + 1, here, below + 1, here + 1]);
        }
    }
    part
}

pub fn model(parts: Vec<Part>) -> Model {
    Model::new(parts, Vec::new()).unwrap()
}

/// A 10 m tree with a sparse crown of bright, alpha-tested leaves whose transparent texels are black.
pub fn tree() -> Model {
    tree_with(120, |seed| {
        let center = vec3(0.0, 6.5, 0.0) + random_direction(seed) * random(seed).cbrt() * vec3(2.4, 3.0, 2.4);
        (center, random_direction(seed))
    })
}

/// The same leaves as the boughs of a cone, which lie in layers that slope outwards.
pub fn conifer() -> Model {
    tree_with(400, |seed| {
        let (outward, depth) = (random_direction(seed).with_y(0.0).normalize(), random(seed).sqrt());
        let center = Vec3::Y * (10.0 - 7.0 * depth) + outward * 2.2 * depth * random(seed).sqrt();
        (center, (Vec3::Y + 0.6 * outward + 0.3 * random_direction(seed)).normalize())
    })
}

/// `place` gives a spray of leaves its centre and its normal.
fn tree_with(sprays: u32, place: fn(&mut u32) -> (Vec3, Vec3)) -> Model {
    let texel = |index: u32| {
        let [x, y] = [index % 32, index / 32].map(|texel| (texel % 16) as f32 - 7.5);
        if x.hypot(y) < 6.0 { [150, 210, 70, 255] } else { [0; 4] }
    };
    let leaf = Image { width: 32, height: 32, rgba: (0..32 * 32).flat_map(texel).collect() };
    let material = Material {
        alpha: AlphaMode::Mask(0.5),
        double_sided: true,
        translucency: 0.3,
        base_color_texture: Some(Texture::new(0)),
        ..colored(0.6, 0.6, 0.6)
    };
    let (mut crown, seed) = (Part { material, ..Default::default() }, &mut 7);
    for _ in 0..sprays {
        let (center, normal) = place(seed);
        let (right, up) = normal.any_orthonormal_pair();
        add_quad(&mut crown, center, 0.5 * right, 0.5 * up);
    }
    let trunk = cuboid(vec3(0.0, 3.0, 0.0), vec3(0.2, 3.0, 0.2), colored(0.2, 0.12, 0.06));
    Model::new(vec![crown, trunk], vec![leaf]).unwrap()
}

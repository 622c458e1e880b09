use crate::model::{AlphaMode, Image, Material, Model, Part, Texture, Vertex};
use glam::{Vec3, vec3};

fn leafy() -> Material {
    Material { translucency: 0.4, alpha: AlphaMode::Mask(0.5), double_sided: true, ..Material::default() }
}

/// A square grid of `cells` a side, with `place` mapping the unit square to space.
fn sheet(material: Material, cells: u32, place: impl Fn(f32, f32) -> Vec3) -> Part {
    let side = cells + 1;
    let uvs = (0..side * side).map(|i| [(i % side) as f32 / cells as f32, (i / side) as f32 / cells as f32]);
    let corners = (0..cells * cells).map(|i| i / cells * side + i % cells);
    Part {
        material,
        vertices: uvs.map(|[u, v]| Vertex::new(place(u, v), Vec3::Y, [u, v])).collect(),
        indices: corners.flat_map(|i| [i, i + side, i + 1, i + 1, i + side, i + side + 1]).collect(),
        simplified: Vec::new(),
    }
}

fn prepared(parts: Vec<Part>, alpha: u8) -> Vec<Part> {
    let image = Image { width: 1, height: 1, rgba: vec![255, 255, 255, alpha] };
    Model::new(parts, vec![image]).unwrap().prepared().parts
}

/// The openness in the middle of a floor under eight wide layers, and in the middle of the top layer.
fn under_layers(floor: Material, layer: Material, alpha: u8) -> (u8, u8) {
    let material = |lod| if lod == 0 { floor.clone() } else { layer.clone() };
    let layers = (0..9).map(|lod| sheet(material(lod), 2, |u, v| vec3(u * 20.0, lod as f32, v * 20.0)));
    let parts = prepared(layers.collect(), alpha);
    (parts[0].vertices[4].openness, parts[8].vertices[4].openness)
}

fn hill(u: f32, v: f32) -> Vec3 {
    vec3(u, (u * 3.0).sin() * (v * 3.0).sin() * 0.3, v)
}

#[test]
fn leaves_shade_what_is_under_them_but_their_holes_do_not() {
    let textured = Material { base_color_texture: Some(Texture::new(0)), ..leafy() };
    let (floor, top) = under_layers(Material::default(), textured.clone(), 255);
    assert!(floor < 40 && top > 160, "{floor}, {top}");
    assert_eq!(under_layers(Material::default(), textured, 100).1, 255);
}

#[test]
fn props_and_parts_with_their_own_occlusion_stay_open() {
    assert_eq!(under_layers(Material::default(), Material::default(), 255), (255, 255));
    let occluded = Material { occlusion_texture: Some(Texture::new(0)), ..Material::default() };
    assert_eq!(under_layers(occluded, leafy(), 255).0, 255);
}

#[test]
fn a_card_flutters_from_its_inner_end_without_tearing() {
    let card = sheet(leafy(), 1, |u, v| vec3(1.0 + u, 2.0 + u, v * 0.1));
    let vertices = card.indices.iter().map(|&index| card.vertices[index as usize]).collect();
    let unshared = Part { vertices, indices: (0..6).collect(), ..card };
    let parts = prepared(vec![unshared, sheet(Material::default(), 1, |u, v| vec3(u * 4.0 - 2.0, 0.0, v))], 255);
    for vertex in &parts[0].vertices {
        assert!(if vertex.position.x == 1.0 { vertex.flutter < 30 } else { vertex.flutter > 240 }, "{vertex:?}");
        let mut twins = parts[0].vertices.iter().filter(|other| other.position == vertex.position);
        assert!(twins.all(|twin| twin.flutter == vertex.flutter));
    }
    assert!(parts[1].vertices.iter().all(|vertex| vertex.flutter == 0));
}

#[test]
fn flutter_that_is_set_is_kept() {
    let mut card = sheet(leafy(), 1, hill);
    card.vertices[0].flutter = 7;
    let flutter: Vec<u8> = prepared(vec![card], 255)[0].vertices.iter().map(|vertex| vertex.flutter).collect();
    assert_eq!(flutter, [7, 0, 0, 0]);
}

#[test]
fn a_dense_surface_gets_two_levels_with_errors_in_model_units() {
    let [small, large] = [1.0, 64.0]
        .map(|scale| prepared(vec![sheet(Material::default(), 64, |u, v| hill(u, v) * scale)], 255).remove(0));
    let [near, far] = &small.simplified[..] else { panic!("{} levels", small.simplified.len()) };
    assert!(near.indices.len() <= small.indices.len() / 4 && far.indices.len() <= near.indices.len() / 2);
    assert!(0.0 < near.error && near.error < far.error && far.error < 0.04);
    assert!((large.simplified[1].error / far.error - 64.0).abs() < 1.0);
}

#[test]
fn a_finely_cut_frond_gets_levels_and_a_small_part_none() {
    let frond = |alpha| Material { alpha, base_color_texture: Some(Texture::new(0)), ..leafy() };
    let fronds = [AlphaMode::Mask(0.5), AlphaMode::Blend].map(|alpha| sheet(frond(alpha), 32, hill));
    for part in prepared(fronds.into(), 255) {
        let near = &part.simplified[0];
        assert!(near.indices.len() <= part.indices.len() / 2 && near.error < 0.008, "{}", near.error);
        assert!(part.area(&near.indices) > 0.95 * part.area(&part.indices));
    }
    assert!(prepared(vec![sheet(Material::default(), 4, hill)], 255)[0].simplified.is_empty());
}

#[test]
fn degenerate_models_come_through_with_their_triangles() {
    let shapes: [fn(f32, f32) -> Vec3; 5] = [
        |u, _| Vec3::X * u,
        |u, v| vec3(u, 0.0, v),
        |u, v| hill(u, v) * 1e-21,
        |u, v| hill(u, v) * 1e18,
        |u, v| (hill(u, v) - 0.5) * 2.0 * f32::MAX,
    ];
    for shape in shapes {
        let textured = Material { base_color_texture: Some(Texture::new(0)), ..leafy() };
        let mut parts = vec![sheet(textured, 16, shape), sheet(Material::default(), 16, shape)];
        for part in &mut parts {
            part.vertices[20].uv = [[f32::NAN, f32::INFINITY]; 2];
            part.vertices[21].normal = Vec3::NAN;
            part.indices.extend([5, 5, 5]);
        }
        for (before, after) in parts.iter().zip(prepared(parts.clone(), 255)) {
            assert_eq!(before.indices, after.indices);
            assert!(after.simplified.iter().all(|lod| lod.error.is_finite()));
        }
    }
}

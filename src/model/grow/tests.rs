use super::math::srgb;
use super::{SPECIES, grow};
use crate::ErrorCode;
use crate::model::{AlphaMode, Image, Model, Part, Vertex};
use glam::{Vec2, Vec3};

const TREES: &[&str] = SPECIES.split_at(9).0;

fn triangles<'a>(part: &'a Part, indices: &'a [u32]) -> impl Iterator<Item = [Vertex; 3]> + 'a {
    indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|index| part.vertices[index as usize]))
}

fn leaves(model: &Model) -> (&Part, &Image) {
    let part = model.parts().last().unwrap();
    (part, &model.images()[part.material.base_color_texture.unwrap().image])
}

/// The mean sRGB colour of the texels whose alpha is picked.
fn mean_color(image: &Image, pick: impl Fn(u8) -> bool) -> Vec3 {
    let texels = image.rgba.as_chunks::<4>().0.iter().filter(|texel| pick(texel[3]));
    let colors: Vec<Vec3> = texels.map(|&[r, g, b, _]| Vec3::from([r, g, b].map(f32::from))).collect();
    colors.iter().sum::<Vec3>() / colors.len() as f32
}

#[test]
fn an_unknown_species_lists_the_known_ones() {
    let error = grow("baobab", 0).unwrap_err();
    assert_eq!(error.code, ErrorCode::InvalidArgument);
    assert!(SPECIES.iter().all(|name| error.message.contains(name)), "{error}");
}

#[test]
fn a_seed_repeats_and_seeds_differ() {
    for species in SPECIES {
        let model = grow(species, u32::MAX).unwrap();
        assert!(model == grow(species, u32::MAX).unwrap(), "{species}");
        assert_ne!(model.bounds(), grow(species, 3).unwrap().bounds(), "{species}");
    }
}

#[test]
fn trees_keep_to_their_size_and_budget() {
    for (species, seed) in TREES.iter().flat_map(|species| (0..6).map(move |seed| (species, seed))) {
        let model = grow(species, seed).unwrap();
        let (bounds, count) = (model.bounds(), model.triangles());
        assert!((4_000..=10_000).contains(&count), "{species} {seed}: {count} triangles");
        assert!((12.0..=22.0).contains(&bounds.max.y), "{species} {seed}: {bounds:?}");
        assert!((-0.6..=-0.45).contains(&bounds.min.y), "{species} {seed}: {bounds:?}");
        let [wood, leaves] = model.parts() else { panic!("{species} needs two parts") };
        assert_eq!((wood.material.alpha, leaves.material.alpha), (AlphaMode::Opaque, AlphaMode::Mask(0.5)));
        assert!(wood.vertices.iter().all(|vertex| vertex.flutter == 0));
        assert!(leaves.simplified.is_empty());
    }
}

#[test]
fn faces_wind_the_way_their_normals_point() {
    for species in SPECIES {
        for part in grow(species, 1).unwrap().parts() {
            assert!(part.vertices.iter().all(|vertex| vertex.normal.is_normalized()), "{species}");
            let against = triangles(part, &part.indices).filter(|[a, b, c]| {
                (b.position - a.position).cross(c.position - a.position).dot(a.normal + b.normal + c.normal) < 0.0
            });
            // A tube may pinch on the inside of a sharp bend.
            assert!(against.count() * 200 < part.indices.len() / 3, "{species}");
        }
    }
}

#[test]
fn simpler_wood_is_smaller_and_keeps_its_trunk() {
    for species in TREES {
        let model = grow(species, 2).unwrap();
        let wood = &model.parts()[0];
        let [near, far] = &wood.simplified[..] else { panic!("{species} needs two levels") };
        assert!(near.indices.len() * 3 < wood.indices.len() * 2, "{species}");
        assert!(far.indices.len() < near.indices.len() && far.error > near.error, "{species}");
        let heights: Vec<f32> = far.indices.iter().map(|&index| wood.vertices[index as usize].position.y).collect();
        assert!(heights.iter().any(|&y| y < -0.4) && heights.iter().any(|&y| y > model.bounds().max.y * 0.6));
    }
}

#[test]
fn cards_hold_their_paint_and_little_else() {
    for species in SPECIES.iter().filter(|species| !["rock", "log"].contains(species)) {
        let model = grow(species, 1).unwrap();
        let (part, image) = leaves(&model);
        let mut outlines: Vec<[Vec2; 3]> = Vec::new();
        for outline in triangles(part, &part.indices).map(|corners| corners.map(|vertex| vertex.uv[0].into())) {
            if !outlines.contains(&outline) {
                outlines.push(outline);
            }
        }
        let (mut painted, mut carded, mut both) = (0.0, 0.0, 0.0);
        for index in (0..image.width * image.height).step_by(7) {
            let uv = (Vec2::new((index % image.width) as f32, (index / image.width) as f32) + 0.5) / image.width as f32;
            let holds = |t: &[Vec2; 3]| (0..3).all(|i| (t[(i + 1) % 3] - t[i]).perp_dot(uv - t[i]) <= 0.0);
            let (paint, card) = (image.rgba[index as usize * 4 + 3] >= 128, outlines.iter().any(holds));
            painted += f32::from(paint);
            carded += f32::from(card);
            both += f32::from(paint && card);
        }
        assert!(both / painted > 0.99, "{species}: cards hold {} of the paint", both / painted);
        assert!(both / carded > 0.3, "{species}: paint fills {} of the cards", both / carded);
    }
}

#[test]
fn empty_texels_take_the_colour_of_the_leaves() {
    for species in ["spruce", "maple"] {
        let model = grow(species, 3).unwrap();
        let image = leaves(&model).1;
        let (empty, solid) = (mean_color(image, |alpha| alpha == 0), mean_color(image, |alpha| alpha == 255));
        assert!(empty.distance(solid) < solid.length() * 0.15, "{species}: {empty} beside {solid}");
    }
}

#[test]
fn the_seed_chooses_the_season() {
    for (species, autumn) in [("larch", 3), ("beech", 7), ("birch", 3), ("maple", 1), ("aspen", 1)] {
        let color = |seed| mean_color(leaves(&grow(species, seed).unwrap()).1, |alpha| alpha == 255);
        let (summer, autumn) = (color(autumn - 1), color(autumn));
        assert!(summer.y > summer.x && autumn.x > autumn.y, "{species}: {summer}, {autumn}");
    }
}

#[test]
fn the_srgb_fit_is_within_a_step() {
    for code in 11..=255 {
        let linear = ((code as f32 / 255.0 + 0.055) / 1.055).powf(2.4);
        assert!((srgb(Vec3::splat(linear)).x - code as f32).abs() < 1.0, "{code}");
    }
}

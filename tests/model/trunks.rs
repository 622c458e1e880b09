//! Telling wood from leaves: trunks, bare trees, and models that are centred on their origin.

use crate::builder::*;
use crate::nursery::*;
use birnam::ErrorCode;
use birnam::model::{GrowOptions, Model, SplitBy, grow, grow_with};
use glam::{Quat, Vec3, vec3};
use serde_json::json;

fn tree_moved_by(offset: Vec3) -> Nursery {
    Nursery::with(Shape::trunk().moved(|at| at + offset), Shape::leaves().moved(|at| at + offset))
}

fn positions(model: &Model, part: usize) -> Vec<Vec3> {
    model.parts()[part].vertices.iter().map(|vertex| vertex.position).collect()
}

#[test]
fn a_trunk_is_the_stem_below_the_crown() {
    for x in [0.0, 1.0] {
        let trunk = tree_moved_by(Vec3::X * x).load().trunk().unwrap();
        assert!((trunk.radius - 0.245).abs() < 0.01 && (3.0..4.0).contains(&trunk.height), "{trunk:?}");
        assert!((trunk.center[0] - x).abs() < 0.02 && trunk.center[1].abs() < 0.02, "{trunk:?}");
    }
    for species in ["spruce", "pine", "fir", "larch", "oak", "beech", "birch", "maple", "aspen"] {
        let tree = grow(species, 1).unwrap();
        let trunk = tree.trunk().expect(species);
        assert!((0.08..0.8).contains(&trunk.radius), "{species}: {trunk:?}");
        assert!((0.6..0.7 * tree.bounds().max.y).contains(&trunk.height), "{species}: {trunk:?}");
    }
    for species in ["fern", "grass", "rock", "log"] {
        assert_eq!(grow(species, 1).unwrap().trunk(), None, "{species}");
    }
}

#[test]
fn a_bare_tree_has_the_wood_of_the_leafy_one() {
    let file = tree_moved_by(Vec3::X * 40.0);
    let [leafy, bare] = [true, false].map(|leaves| file.load_with(json!({ "height": 14, "leaves": leaves })));
    assert_eq!((bare.parts().len(), bare.images().len()), (1, 0));
    assert_eq!(positions(&bare, 0), positions(&leafy, 0));

    let grown = |leaves| grow_with("oak", &GrowOptions { seed: 2, height: Some(5.0), leaves }).unwrap();
    let [leafy, bare] = [true, false].map(grown);
    assert!((leafy.bounds().max.y - 5.0).abs() < 1e-3 && bare.parts().len() == 1 && bare.trunk().is_some());
    assert_eq!(positions(&bare, 0), positions(&leafy, 0));
}

#[test]
fn leaving_leaves_out_says_what_it_cannot_do() {
    let mut file = Nursery::control();
    file.material(LEAVES)["alphaMode"] = json!("OPAQUE");
    assert_eq!(file.load_with(json!({ "leaves": false })).triangles(), 24, "the material's name marks them");
    file.material(LEAVES)["name"] = json!("green");
    assert_warns(&file.load_with(json!({ "leaves": false })), "No leaves");

    let mut file = Nursery::control();
    file.add("Bush", None, &[(Shape::leaves().moved(|at| at + vec3(20.0, -3.0, 0.0)), LEAVES)]);
    assert_eq!(file.split_with(SplitBy::Position, json!({ "leaves": false })).len(), 1);
    let bare = GrowOptions { leaves: false, ..Default::default() };
    assert_refused(grow_with("grass", &bare), ErrorCode::EmptyModel, "all leaves");
    assert_refused(grow_with("oak", &GrowOptions { height: Some(0.0), ..bare }), ErrorCode::InvalidArgument, "height");
}

#[test]
fn a_centred_tree_is_stood_up_and_anything_else_gets_a_warning() {
    let file = tree_moved_by(Vec3::Y * -Nursery::control().load().bounds().center().y);
    assert_is_the_tree(&file.load());
    assert_warns_once(&file.load(), &["centred", "moved up"]);
    assert!(file.load_with(json!({ "origin": "file" })).bounds().min.y < -3.0);

    let mut file = Nursery::new();
    file.add("Rock", None, &[(Shape::cube(2.0).moved(|at| at - Vec3::Y), BARK)]);
    assert_warns_once(&file.load(), &["underground", "origin: 'base'"]);
    assert_eq!(file.load().bounds().min.y, -1.0);
    assert_quiet(&file.load_with(json!({ "origin": "file" })));
}

#[test]
fn a_tuft_of_arching_blades_is_one_thing() {
    let blade = |i: usize| {
        let at = |step: usize, side: f32| {
            let along = step as f32 / 6.0;
            Quat::from_rotation_y(i as f32) * vec3(0.08 + 0.2 * along * along, 0.5 * along, 0.01 * side)
        };
        Shape::of((0..6).map(|step| [at(step, -1.0), at(step, 1.0), at(step + 1, 1.0), at(step + 1, -1.0)]))
    };
    let mut file = Nursery::new();
    file.add("Fescue", None, &[((0..6).map(blade).fold(Shape::default(), Shape::and), BARK)]);
    let tuft = file.add("Grass_Tuft", None, &[]);
    (0..6).for_each(|i| _ = file.add("Blade", Some(tuft), &[(blade(i).moved(|at| at + Vec3::X * 2.0), BARK)]));
    let things: Vec<_> = file.split().iter().map(|it| (it.name.clone(), it.triangles())).collect();
    assert_eq!(things, [("Fescue".into(), 72), ("Grass_Tuft".into(), 72)]);
}

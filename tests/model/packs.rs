//! Splitting a file into its things.

use crate::builder::*;
use crate::nursery::*;
use birnam::ErrorCode;
use birnam::model::{Model, SplitBy, limits};
use glam::{Quat, Vec3, vec3};
use serde_json::json;
use std::sync::Arc;

fn names(models: &[Model]) -> Vec<&str> {
    models.iter().map(|model| model.name.as_str()).collect()
}

fn triangles(models: &[Model]) -> Vec<usize> {
    models.iter().map(Model::triangles).collect()
}

fn row() -> Nursery {
    let mut file = Nursery::new();
    for (place, name) in ["A", "B", "C", "D", "E"].into_iter().enumerate() {
        file.tree_at(name, [12.0 * place as f32, 0.0, 0.0]);
    }
    file
}

#[test]
fn a_row_of_trees_gives_each_on_its_own_foot() {
    let file = row();
    assert_warns_once(&file.load(), &["5 separate things", "loadModels"]);
    assert_eq!(file.load().name, "plants");
    let trees = file.split();
    assert_eq!(names(&trees), ["A", "B", "C", "D", "E"]);
    for tree in &trees {
        assert_is_the_tree(tree);
        assert_quiet(tree);
        assert_eq!(tree.nodes, std::slice::from_ref(&tree.name));
    }
    assert_is_the_tree(&file.load_with(json!({ "node": ["C"] })));
    assert_eq!(names(&file.split_with(SplitBy::Position, json!({ "node": ["D", "B"] }))), ["B", "D"]);
    assert!(file.split_with(SplitBy::Position, json!({ "origin": "file" }))[4].bounds().min.x > 40.0);
}

#[test]
fn things_share_their_images_even_across_the_wire() {
    let trees = row().split();
    let received = Model::list_from_bytes(&Model::list_to_bytes(&trees)).unwrap();
    assert!(received == trees && Arc::ptr_eq(&received[0].images()[0], &received[4].images()[0]));
}

#[test]
fn height_is_that_of_the_tallest() {
    let mut file = row();
    file.node(1)["scale"] = json!([2, 2, 2]);
    let trees = file.split_with(SplitBy::Position, json!({ "height": 14 }));
    for (tree, height) in trees.iter().zip([7.0, 14.0, 7.0, 7.0, 7.0]) {
        assert!((tree.bounds().size().y - height).abs() < 1e-3 && tree.bounds().min.y == 0.0, "{:?}", tree.bounds());
    }
}

#[test]
fn trees_in_one_mesh_are_many() {
    // On a slope, and so close on the diagonals that their boxes overlap.
    let places = || {
        (0..12).map(|i| vec3(4.4 * (i % 4) as f32, 0.4 * (i % 4) as f32, 9.0 * (i / 4) as f32 + 4.5 * (i % 2) as f32))
    };
    let trees = Nursery::with(Shape::trunk().copies(places()), Shape::leaves().copies(places())).split();
    assert_eq!((trees.len(), names(&trees)[11], &*trees[3].nodes[0]), (12, "Tree_12", "Tree"));
    trees.iter().for_each(assert_is_the_tree);
}

#[test]
fn a_trunk_and_its_crown_are_one_thing_even_as_siblings() {
    let mut file = Nursery::new();
    for (name, x) in [("Oak", 0.0), ("Ash", 9.0)] {
        file.add(&format!("{name}_Trunk"), None, &[(Shape::trunk().moved(|at| at + Vec3::X * x), BARK)]);
        file.add(&format!("{name}_Twigs"), None, &[(Shape::leaves().moved(|at| at + Vec3::X * x), LEAVES)]);
    }
    let trees = file.split();
    assert_eq!(names(&trees), ["Oak", "Ash"]);
    assert_eq!(trees[1].nodes, ["Ash_Trunk", "Ash_Twigs"]);
    trees.iter().for_each(assert_is_the_tree);
}

#[test]
fn a_plant_of_loose_pieces_is_one_thing() {
    for (cards, half_side) in [(6, 0.4), (40, 0.1), (3000, 0.01)] {
        let mut file = Nursery::new();
        file.add("Trunk", None, &[(Shape::trunk(), BARK)]);
        let fallen = Shape::sheet(0.1).moved(|at| at + Vec3::X);
        file.add("Crown", None, &[(Shape::crown(cards, half_side).and(fallen), LEAVES)]);
        assert_eq!(triangles(&file.split()), [26 + 2 * cards]);
    }
    let blade = |i: usize| {
        let corners = [vec3(0., 0., -0.005), vec3(0., 0., 0.005), vec3(0.03, 0.5, 0.005), vec3(0.03, 0.5, -0.005)];
        corners.map(|at| Quat::from_rotation_y(2.4 * i as f32) * (at + Vec3::X * 0.05 * (i as f32).sqrt()))
    };
    let mut file = Nursery::new();
    file.add("Grass", None, &[(Shape::of((0..30).map(blade)).copies([Vec3::ZERO, Vec3::X * 1.2]), BARK)]);
    assert_eq!(triangles(&file.split()), [60, 60]);
}

#[test]
fn pebbles_are_told_apart_beside_a_distant_tree() {
    let mut file = Nursery::new();
    file.tree_at("Tree", [3000.0, 0.0, 2000.0]);
    file.add("Pebble", None, &[(Shape::cube(0.1).copies([Vec3::ZERO, Vec3::X * 0.15]), BARK)]);
    assert_eq!(names(&file.split()), ["Tree", "Pebble_1", "Pebble_2"]);
}

#[test]
fn a_floor_ties_nothing_together() {
    let mut file = row();
    file.add("Showroom", None, &[(Shape::sheet(120.0), BARK)]);
    let trees = file.split();
    assert_eq!(triangles(&trees), [TREE_TRIANGLES; 5]);
    assert_warns_once(&trees[2], &["\"Showroom\"", "left out"]);

    let mut file = row();
    (0..5).for_each(|tree| _ = file.add("Blot", Some(tree), &[(Shape::sheet(30.0), BARK)]));
    assert_eq!(triangles(&file.split()), [TREE_TRIANGLES + 2; 5]);
}

#[test]
fn a_warning_goes_to_the_things_that_it_concerns() {
    let mut file = Nursery::control();
    file.material(LEAVES)["alphaMode"] = json!("OPAQUE");
    file.add("Rock", None, &[(Shape::cube(1.0).moved(|at| at + Vec3::X * 9.0), BARK)]);
    let things = file.split();
    assert_warns_once(&things[0], &["\"leaves\""]);
    assert!(things[1].warnings.is_empty() && things[1].images().is_empty());
}

#[test]
fn by_node_parts_what_is_stacked_under_an_exporters_wrappers() {
    let mut file = Nursery::new();
    let wrappers = ["Sketchfab_model", "pack.fbx", "RootNode"];
    let root = wrappers.into_iter().fold(None, |parent, name| Some(file.add(name, parent, &[])));
    let oak = file.add("Oak", root, &[]);
    file.add("Oak_Bark_0", Some(oak), &[(Shape::trunk(), BARK)]);
    file.add("Oak_Leaves_0", Some(oak), &[(Shape::leaves(), LEAVES)]);
    file.add("Camera", None, &[]);
    assert_eq!(names(&file.split_with(SplitBy::Node, json!({}))), ["Oak"]);
    file.cube("Rock", root);
    file.cube("UCX_Rock", root);
    assert_eq!(file.split().len(), 1);
    let things = file.split_with(SplitBy::Node, json!({}));
    assert_eq!((names(&things), triangles(&things)), (vec!["Oak", "Rock"], vec![TREE_TRIANGLES, 12]));
}

#[test]
fn too_many_things_are_refused_but_load_as_one() {
    let mut file = Nursery::new();
    let places = (0..=limits::THINGS.max).map(|i| vec3((i % 150) as f32, 0.0, (i / 150) as f32) * 4.0);
    file.add("Tiles", None, &[(Shape::sheet(1.0).copies(places), BARK)]);
    let things = file.open(json!({})).unwrap().split(SplitBy::Position, &mut |_| ());
    assert_refused(things.map(|mut things| things.remove(0)), ErrorCode::LimitExceeded, "separate things");
    assert_warns(&file.load(), "20001 separate things");
}

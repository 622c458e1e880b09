//! One tree, exported in the ways that trip people up.

use crate::builder::*;
use crate::nursery::*;
use birnam::ErrorCode;
use birnam::model::{AlphaMode, File, Image, ImportOptions, Loader, Material, Model};
use glam::{Vec3, vec3};
use serde_json::json;

fn leaves(model: &Model) -> &Material {
    &model.parts()[1].material
}

fn is_foliage(model: &Model) -> bool {
    leaves(model).translucency > 0.0 && model.parts()[1].vertices.iter().any(|vertex| vertex.flutter > 0)
}

#[test]
fn a_clean_tree_gets_no_warning() {
    let model = Nursery::control().load();
    assert_quiet(&model);
    assert_eq!((model.triangles(), &*model.name, &model.nodes[..]), (TREE_TRIANGLES, "Tree", &["Tree".to_owned()][..]));
    assert!(is_foliage(&model) && !leaves(&model).rounded_normals);
}

#[test]
fn coarser_levels_are_left_out_however_they_are_spelt() {
    let spellings: [&[&str]; 14] = [
        &["Tree_LOD0", "Tree_LOD1", "Tree_LOD2", "Tree_Billboard_LOD3"],
        &["SM_Tree_lod0", "SM_Tree_lod1"],
        &["LOD0", "LOD1", "Billboard"],
        &["LOD_0", "LOD_1"],
        &["LOD0_Tree", "LOD1_Tree"],
        &["Tree.LOD0", "Tree.LOD1"],
        &["Tree-lod-00", "Tree-lod-01"],
        &["TreeLOD0", "TreeLOD1", "TreeImpostor"],
        &["Tree LOD 0", "Tree LOD 1"],
        &["Tree_LOD0.001", "Tree_LOD1.004"],
        &["Tree_LOD1", "Tree_LOD2", "Tree_LOD10"],
        &["Tree", "Tree_LOD1"],
        &["Tree", "Tree_Billboard"],
        &["Дуб_LOD0", "Дуб_LOD1", "Billboard_LOD2"],
    ];
    for names in spellings {
        let mut file = Nursery::new();
        let group = file.add("Group", None, &[]);
        names[1..].iter().for_each(|name| _ = file.cube(name, Some(group)));
        file.tree(names[0], Some(group));
        let model = file.load();
        assert_warns_once(&model, &[&names[1..], &["everything"]].concat());
        assert_is_the_tree(&model);
        assert_eq!(file.load_with(json!({ "everything": true })).triangles(), TREE_TRIANGLES + 12 * (names.len() - 1));
        assert_eq!(file.load_with(json!({ "node": [names[1]] })).triangles(), 12);
    }
}

#[test]
fn a_level_may_be_a_group_or_be_named_by_its_mesh() {
    let mut file = Nursery::new();
    let oak = file.add("Oak", None, &[]);
    let [fine, coarse] = ["Oak_LOD0", "Oak_LOD1"].map(|name| file.add(name, Some(oak), &[]));
    file.add("Oak_LOD0_Bark_0", Some(fine), &[(Shape::trunk(), BARK)]);
    file.add("Leaves_Billboard", Some(fine), &[(Shape::leaves(), LEAVES)]);
    file.cube("Object_7", Some(coarse));
    file.node(coarse)["translation"] = json!([20, 0, 0]);
    let unnamed = file.cube("", Some(oak));
    let mesh = file.node(unnamed)["mesh"].as_u64().unwrap() as usize;
    file.0.json["meshes"][mesh]["name"] = json!("Oak_LOD2");
    let model = file.load();
    assert_is_the_tree(&model);
    assert_warns_once(&model, &["\"Oak_LOD1\" and \"Oak_LOD2\""]);
}

#[test]
fn one_coarse_mesh_may_stand_for_several_parts() {
    let mut file = Nursery::new();
    file.add("Oak_Trunk_LOD0", None, &[(Shape::trunk(), BARK)]);
    file.add("Oak_Leaves_LOD0", None, &[(Shape::leaves(), LEAVES)]);
    ["Oak_Trunk_LOD1", "Oak_LOD2", "Oak_Billboard"].iter().for_each(|name| _ = file.cube(name, None));
    let renamed = file.cube("Object_9", None);
    let mesh = file.node(renamed)["mesh"].as_u64().unwrap() as usize;
    file.0.json["meshes"][mesh]["name"] = json!("Oak_Leaves_LOD1");
    assert_is_the_tree(&file.load());
    assert_warns_once(&file.load(), &["Oak_Trunk_LOD1", "Oak_LOD2", "Oak_Billboard", "Oak_Leaves_LOD1"]);
}

#[test]
fn innocent_names_lose_nothing() {
    let pairs = [
        ["Lodgepole_1", "Lodgepole_2"],
        ["Clod1", "Clod2"],
        ["Columnar_trunk", "Broccoli_col"],
        ["Trunk-col", "Crown-convcol"],
        ["Trunk_LOD0", "Crown_LOD0"],
        ["Trunk_LOD0", "Crown_LOD1"],
        ["Tree_LOD2", "Tree_LOD2.001"],
        ["Tree_LOD.001", "Tree_LOD.002"],
        ["Trunk_with_collider", "Crown_NoCollision"],
        ["Trunk", "Crown_collision"],
        ["Tree", "Tree_Billboards"],
        ["Cucx_trunk", "Colorado"],
    ];
    for [trunk, crown] in pairs {
        let mut file = Nursery::new();
        file.add(trunk, None, &[(Shape::trunk(), BARK)]);
        file.add(crown, None, &[(Shape::leaves(), LEAVES)]);
        let model = file.load();
        assert_eq!((model.triangles(), &model.warnings[..]), (TREE_TRIANGLES, &[][..]), "{trunk}, {crown}");
    }
    let mut file = Nursery::new();
    file.cube("UCX_Rock", None);
    assert_eq!(file.load().triangles(), 12, "it is all that there is");

    let mut file = Nursery::new();
    let group = file.add("Oak_LODs_Collision", None, &[]);
    file.add("Trunk", Some(group), &[(Shape::trunk(), BARK)]);
    file.add("Crown", Some(group), &[(Shape::leaves(), LEAVES)]);
    assert_is_the_tree(&file.load());

    // Another plant's levels say nothing of this one's, and neither does an empty node.
    let mut file = Nursery::new();
    let [oak, bush] = ["Oak", "Bush"].map(|name| file.add(name, None, &[]));
    file.tree("LOD0", Some(oak));
    file.add("LOD0", Some(bush), &[]);
    file.cube("LOD1", Some(bush));
    assert_eq!(file.load().triangles(), TREE_TRIANGLES + 12);
}

#[test]
fn msft_lod_gives_the_finest_level() {
    let mut file = Nursery::control();
    let coarse = file.cube("Low", None);
    file.node(0)["extensions"]["MSFT_lod"]["ids"] = json!([coarse]);
    file.0.json["extensionsUsed"] = json!(["MSFT_lod"]);
    assert_warns_once(&file.load(), &["\"Low\""]);
    assert_is_the_tree(&file.load());
    file.0.json["scenes"][0]["nodes"] = json!([0]);
    assert_quiet(&file.load());
    assert_is_the_tree(&file.load());
}

#[test]
fn colliders_are_left_out_however_they_are_spelt() {
    let unreal = ["UCX_Tree_00", "UBX_Tree", "USP_Tree", "UCP_Tree_01", "ucx_tree.001", "oak:UCX_Tree"];
    let godot = ["Tree-colonly", "Tree-convcolonly", "Tree_colonly.001", "Tree-occonly", "Ground-navmesh", "Box-noimp"];
    let others = ["Tree_Collider", "TreeCollision", "Collision Object 1", "collider.002", "WGT-root"];
    for name in unreal.into_iter().chain(godot).chain(others) {
        let mut file = Nursery::control();
        file.cube(name, Some(0));
        let model = file.load();
        assert_warns_once(&model, &[name, "everything"]);
        assert_is_the_tree(&model);
        assert_eq!(file.load_with(json!({ "everything": true })).triangles(), TREE_TRIANGLES + 12);
        assert_eq!(file.load_with(json!({ "node": ["Tree", name] })).triangles(), TREE_TRIANGLES + 12);
    }
    // A group speaks for its members, but a collider does not for its children.
    let mut file = Nursery::new();
    let group = file.add("Colliders", None, &[]);
    file.cube("Capsule", Some(group));
    let body = file.cube("Tree-colonly", None);
    file.add("Trunk", Some(body), &[(Shape::trunk(), BARK)]);
    file.add("Crown", Some(body), &[(Shape::leaves(), LEAVES)]);
    assert_is_the_tree(&file.load());
}

#[test]
fn the_files_of_what_is_left_out_are_not_needed() {
    let mut file = Nursery::control();
    let source = file.0.push("images", json!({ "uri": "billboard.png" }));
    let index = file.0.push("textures", json!({ "source": source }));
    let material =
        file.0.push("materials", json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": index } } }));
    file.add("Tree_LOD1", None, &[(Shape::cube(5.0), material)]);
    assert_is_the_tree(&file.load());
    assert_refused(file.try_load(json!({ "everything": true })), ErrorCode::MissingFile, "billboard.png");
}

#[test]
fn invisible_helpers_are_left_out() {
    for (mode, alpha, has_texture) in
        [("MASK", 0.0, false), ("MASK", 0.3, false), ("BLEND", 0.0, false), ("BLEND", 1.0, true)]
    {
        let mut file = Nursery::control();
        let mut pbr = json!({ "baseColorFactor": [1, 1, 1, alpha] });
        if has_texture {
            pbr["baseColorTexture"] = file.0.texture(&png(2, 2, |_, _| [0; 4]));
        }
        let material = file.0.push("materials", json!({ "alphaMode": mode, "pbrMetallicRoughness": pbr }));
        file.add("Helper", None, &[(Shape::cube(40.0), material)]);
        let model = file.load();
        assert_is_the_tree(&model);
        assert_warns_once(&model, &["\"Helper\"", "everything"]);
        assert_eq!((model.nodes.len(), model.images().len()), (1, 1));
        assert_eq!(file.load_with(json!({ "everything": true })).bounds().size().y, 40.0);
    }
    let mut file = Nursery::control();
    let hidden = file.cube("Stump", None);
    file.node(hidden)["extensions"]["KHR_node_visibility"]["visible"] = json!(false);
    assert_warns_once(&file.load(), &["\"Stump\"", "`node`"]);
    assert_eq!(file.load_with(json!({ "node": ["Stump"] })).triangles(), 12);
}

#[test]
fn a_tree_far_from_the_origin_is_stood_on_it() {
    let mut file = Nursery::new();
    file.tree_at("Tree", [36.0, 3.0, -20.0]);
    assert_is_the_tree(&file.load());
    assert_warns_once(&file.load(), &["41 m", "origin"]);
    let kept = file.load_with(json!({ "origin": "file" }));
    assert!(kept.bounds().min.x > 30.0 && kept.warnings.is_empty());
    assert!(file.load_with(json!({ "origin": "center" })).bounds().center().length() < 1e-4);

    file.node(0)["translation"] = json!([1, -0.5, 0]);
    assert_eq!((file.load().bounds().min.y, file.load().warnings.len()), (-0.5, 0), "an artist's own pivot stays");
    file.node(0)["translation"] = json!([0, 30, 0]);
    assert_warns_once(&file.load(), &["30 m above", "origin"]);
}

#[test]
fn the_base_is_under_the_stem_and_not_under_the_crown() {
    let drooping = Shape::leaves().moved(|at| at + vec3(2.0, -3.5, 0.0));
    let mut file = Nursery::with(Shape::trunk(), drooping);
    let expected = file.load().bounds();
    assert!(expected.min.y < 0.0);
    file.node(0)["translation"] = json!([1, 2, 3]);
    assert_bounds(&file.load_with(json!({ "origin": "base" })), expected.min.into(), expected.max.into());
}

#[test]
fn a_frond_that_touches_the_ground_does_not_move_the_base() {
    let tip = Shape::sheet(0.1).moved(|at| at + Vec3::X * 2.0);
    let file = Nursery::with(Shape::trunk().and(tip), Shape::leaves());
    let expected = file.load().bounds();
    assert_bounds(&file.load_with(json!({ "origin": "base" })), expected.min.into(), expected.max.into());
}

#[test]
fn a_shadow_plane_is_named() {
    let mut file = Nursery::control();
    let blot = json!({ "name": "blot", "alphaMode": "BLEND", "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 0, 0.3], "metallicFactor": 0 } });
    let material = file.0.push("materials", blot);
    file.add("Shadow", None, &[(Shape::sheet(40.0), material)]);
    assert_warns_once(&file.load(), &["\"Shadow\"", "`node`"]);
    assert_eq!(file.load().triangles(), TREE_TRIANGLES + 2);
    assert_eq!(file.split().len(), 1);
    assert_quiet(&file.load_with(json!({ "node": ["Tree"] })));

    let mut file = Nursery::control();
    file.add("Leaf litter", None, &[(Shape::sheet(6.0), LEAVES)]);
    assert_quiet(&file.load());
}

#[test]
fn centimetres_get_a_warning_that_height_answers() {
    let mut file = Nursery::control();
    let metres = file.load().bounds().size().y;
    file.node(0)["scale"] = json!([100, 100, 100]);
    assert_warns_once(&file.load(), &["`height`"]);
    let model = file.load_with(json!({ "height": metres }));
    assert_is_the_tree(&model);
    assert_quiet(&model);
}

#[test]
fn a_tree_that_lies_along_z_is_stood_up() {
    let mut file = Nursery::control();
    file.node(0)["rotation"] = json!([1, 0, 0, 1]);
    let model = file.load_with(json!({ "up": "z" }));
    assert_is_the_tree(&model);
    assert!(model.parts()[0].vertices.iter().all(|vertex| vertex.normal.y.abs() < 1e-5));
}

#[test]
fn wind_weights_in_vertex_colours_are_noticed() {
    type Paint = fn(usize, Vec3) -> [f32; 4];
    let weights: [Paint; 4] = [
        |i, _| [1.0, 0.1 * (i % 4 / 2) as f32, 0.0, 1.0],
        |i, at| [at.y / 8.0, (i / 4 % 7) as f32 / 7.0, (i % 4 / 2) as f32, 1.0],
        |i, _| [1.0, 1.0, 1.0, 0.6 * (i % 4 / 2) as f32],
        |_, _| [1.0, 1.0, 1.0, 0.0],
    ];
    for paint in weights {
        let file = Nursery::with(Shape::trunk(), Shape::leaves().painted(paint));
        let model = file.load();
        assert_warns_once(&model, &["\"leaves\"", "vertexColors"]);
        assert_ne!(model.parts()[1].vertices[0].color, [u16::MAX; 4], "it is drawn as glTF says");
        assert!(file.load_with(json!({ "vertexColors": false })) == Nursery::control().load());
    }
    let tints: [Paint; 3] = [
        |_, at| [at.y / 8.0, at.y / 8.0, at.y / 8.0, 1.0],
        |i, _| [0.6 + 0.1 * (i % 5) as f32, 0.9, 0.5, 1.0],
        |_, _| [1.0, 1.0, 1.0, 0.6],
    ];
    tints.iter().for_each(|tint| assert_quiet(&Nursery::with(Shape::trunk(), Shape::leaves().painted(tint)).load()));
}

#[test]
fn opaque_leaves_with_alpha_get_a_warning_that_materials_answers() {
    let mut file = Nursery::control();
    file.material(LEAVES)["alphaMode"] = json!("OPAQUE");
    assert_warns_once(&file.load(), &["\"leaves\"", "`materials"]);
    assert_eq!(leaves(&file.load()).alpha, AlphaMode::Opaque);
    assert!(file.load_with(json!({ "materials": { "leaves": { "alphaMode": "mask" } } })) == Nursery::control().load());
    assert_quiet(&file.load_with(json!({ "materials": { "*": { "alphaMode": "mask" } } })));
}

#[test]
fn a_mask_without_alpha_gets_a_warning_and_can_be_given_a_texture() {
    let mut file = Nursery::control();
    let solid = file.0.texture(&leaf_image(255));
    file.material(BARK)["alphaMode"] = json!("MASK");
    file.material(BARK)["pbrMetallicRoughness"]["baseColorTexture"] = solid.clone();
    assert_quiet(&file.load());

    let mut file = Nursery::control();
    file.material(LEAVES)["pbrMetallicRoughness"]["baseColorTexture"] = file.0.texture(&leaf_image(255));
    assert_warns_once(&file.load(), &["\"leaves\"", "no alpha"]);

    file.material(LEAVES)["pbrMetallicRoughness"] = json!({ "metallicFactor": 0 });
    let image = Image { width: 2, height: 1, rgba: vec![0, 99, 0, 255, 0, 0, 0, 0] };
    let options = json!({ "materials": { "leaves": { "baseColorTexture": { "image": 0 } } } });
    let options = ImportOptions { images: vec![image.clone()], ..serde_json::from_value(options).unwrap() };
    let model = Loader::open_with(vec![File::new("", file.0.glb())], options).unwrap().finish(&mut |_| ()).unwrap();
    assert!(is_foliage(&model) && model.warnings.is_empty() && *model.images()[0] == image);
}

#[test]
fn metallic_leaves_are_still_leaves() {
    for factor in [None, Some(0.5)] {
        let mut file = Nursery::control();
        file.material(LEAVES)["pbrMetallicRoughness"]["metallicFactor"] = json!(factor);
        let model = file.load();
        assert!(is_foliage(&model) && leaves(&model).metallic == factor.unwrap_or(1.0));
        assert_warns_once(&model, &["\"leaves\"", "`materials"]);
        assert!(file.load_with(json!({ "materials": { "*": { "metallic": 0 } } })) == Nursery::control().load());
    }
}

#[test]
fn rounded_normals_are_recognised() {
    let file = Nursery::with(Shape::trunk(), Shape::leaves().rounded());
    let model = file.load();
    assert!(leaves(&model).rounded_normals && is_foliage(&model) && model.triangles() == TREE_TRIANGLES);
    assert_quiet(&model);
    assert!(
        !leaves(&file.load_with(json!({ "materials": { "leaves": { "roundedNormals": false } } }))).rounded_normals
    );

    let upward = Shape { normals: vec![Vec3::Y; 1200], ..Shape::leaves() };
    assert!(leaves(&Nursery::with(Shape::trunk(), upward).load()).rounded_normals);
}

#[test]
fn cards_that_are_built_twice_are_foliage() {
    let fronts = Shape::leaves().rounded();
    let shade = |model: &Model| {
        let vertices = &model.parts()[1].vertices;
        vertices[..1200].iter().map(|vertex| f32::from(vertex.openness)).sum::<f32>() / 1200.0
    };
    let apart = fronts.clone().backs().moved(|at| at + 0.001);
    for (cards, expected) in
        [(fronts.clone().and(fronts.clone().backs()), true), (fronts.clone().and(apart), true), (fronts, false)]
    {
        let mut file = Nursery::with(Shape::trunk(), cards);
        file.material(LEAVES)["doubleSided"] = json!(false);
        assert_eq!(is_foliage(&file.load()), expected);
        assert!(!expected || (shade(&file.load()) - shade(&Nursery::control().load())).abs() < 3.0);
        assert_quiet(&file.load());
    }
}

#[test]
fn leaves_get_a_simpler_level_of_the_same_area_whether_masked_or_blended() {
    for mode in ["MASK", "BLEND"] {
        let mut file = Nursery::control();
        file.material(LEAVES)["alphaMode"] = json!(mode);
        let model = file.load();
        let part = &model.parts()[1];
        let area = |indices: &[u32]| {
            let corners = indices.as_chunks::<3>().0.iter().map(|it| it.map(|i| part.vertices[i as usize].position));
            corners.map(|[a, b, c]| (b - a).cross(c - a).length()).sum::<f32>()
        };
        let level = &part.simplified[0];
        assert_eq!(level.indices.len(), part.indices.len() / 2);
        assert!((area(&level.indices) / area(&part.indices) - 1.0).abs() < 0.03 && (level.error - 0.4).abs() < 0.01);
    }
}

#[test]
fn what_a_material_loses_is_named() {
    let mut file = Nursery::control();
    file.material(LEAVES)["extensions"]["KHR_materials_diffuse_transmission"] =
        json!({ "diffuseTransmissionFactor": 0.2, "diffuseTransmissionColorFactor": [0.5, 1, 0.2] });
    assert_warns_once(&file.load(), &["diffuseTransmissionColorFactor"]);
    assert_eq!(leaves(&file.load()).translucency, 0.2);
    file.material(LEAVES)["extensions"] = json!({ "KHR_materials_specular": { "specularColorFactor": [1, 0.5, 0] } });
    assert_warns_once(&file.load(), &["specularColorFactor"]);
}

#[test]
fn a_materials_own_changes_follow_those_for_all() {
    let changes = json!({
        "leaves": { "roughness": 0.25, "alphaCutoff": 0.2, "translucency": 0, "baseColorTexture": null },
        "*": { "roughness": 0.5, "emission": [1, 0, 0] },
    });
    let model = Nursery::control().load_with(json!({ "materials": changes }));
    let (bark, leaves) = (&model.parts()[0].material, leaves(&model));
    assert_eq!((bark.roughness, bark.emission, bark.base_color.x), (0.5, Vec3::X, 0.15));
    assert_eq!((leaves.roughness, leaves.emission, leaves.alpha), (0.25, Vec3::X, AlphaMode::Mask(0.2)));
    assert!(leaves.translucency == 0.0 && model.images().is_empty());
}

#[test]
fn wrong_options_are_named() {
    let mut file = Nursery::control();
    file.add("Puddle", None, &[(Shape::sheet(1.0), BARK)]);
    file.add("Marker", None, &[]);
    for (options, naming) in [
        (json!({ "node": ["Oak"] }), "\"Oak\", which the model lacks. It has \"Tree\", \"Puddle\" and \"Marker\""),
        (json!({ "materials": { "leafs": {} } }), "It has \"bark\" and \"leaves\""),
        (json!({ "materials": { "bark": { "normalTexture": { "image": 0 } } } }), "not supplied"),
        (json!({ "materials": { "bark": { "normalScale": 1e60 } } }), "finite"),
        (json!({ "height": 0 }), "`height`"),
        (json!({ "height": 2, "node": ["Puddle"] }), "flat"),
    ] {
        assert_refused(file.try_load(options), ErrorCode::InvalidArgument, naming);
    }
    assert_refused(file.try_load(json!({ "node": ["Marker"] })), ErrorCode::EmptyModel, "no triangles");
}

//! Flattening a host's object.

use crate::builder::assert_refused;
use birnam::model::scene_graph::{Geometry, InstanceList, SceneGraph};
use birnam::model::{Model, Vertex};
use birnam::{ErrorCode, Result};
use glam::{Mat4, Vec3};
use serde_json::{Value, json};

/// Draws a grey triangle that faces +Z, with `changes` to the draw's fields.
fn import(changes: Value, matrices: &[Mat4], tints: &[f32], options: Value) -> Result<Model> {
    let mut draw = json!({
        "node": 0, "geometry": 0, "material": 0, "start": 0, "count": 3, "modelFromNode": Mat4::IDENTITY,
        "instances": 0, "flatShading": false, "vertexColors": true, "insideOut": false,
    });
    draw.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let node = json!({ "name": "", "position": [0, 0, 0], "triangles": 1, "hasCutOuts": false, "hidden": false });
    let graph =
        json!({ "nodes": [node], "materials": [{ "name": "", "options": {} }], "draws": [draw], "warnings": [] });
    let corner = |position| Vertex { color: [32_768; 4], ..Vertex::new(position, Vec3::Z, [0.0; 2]) };
    let geometry = Geometry { vertices: [Vec3::ZERO, Vec3::X, Vec3::Y].map(corner).into(), indices: None };
    let list = InstanceList { matrices: matrices.iter().flat_map(Mat4::to_cols_array).collect(), tints: tints.into() };
    let graph: SceneGraph = serde_json::from_value(graph).unwrap();
    graph.import(&[geometry], &[list], Vec::new(), serde_json::from_value(options).unwrap())
}

#[test]
fn instances_keep_their_tints_and_face_the_way_that_the_host_draws_them() {
    let matrices = [Mat4::IDENTITY, Mat4::from_scale(Vec3::ZERO), Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0))];
    let tints = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
    for (inside_out, vertex_colors, facing, level) in [(false, true, Vec3::Z, 32_768), (true, false, -Vec3::Z, 65_535)]
    {
        let options = json!({ "vertexColors": vertex_colors });
        let model = import(json!({ "insideOut": inside_out }), &matrices, &tints, options).unwrap();
        let part = &model.parts()[0];
        let mut colors = Vec::new();
        for triangle in part.indices.chunks(3) {
            let [a, b, c] = [0, 1, 2].map(|corner| part.vertices[triangle[corner] as usize]);
            assert_eq!([(b.position - a.position).cross(c.position - a.position), a.normal], [facing; 2]);
            colors.push(a.color);
        }
        assert_eq!(colors, [[level, 0, 0, level], [0, 0, level, level]]);
    }
}

#[test]
fn a_draw_past_its_geometry_or_the_limits_is_refused() {
    let once = [Mat4::IDENTITY];
    assert_refused(import(json!({ "start": 1 }), &once, &[], json!({})), ErrorCode::InvalidArgument, "`object`");
    let many = import(json!({ "count": 30_000 }), &once.repeat(1000), &[], json!({}));
    assert_refused(many, ErrorCode::LimitExceeded, "triangles");
}

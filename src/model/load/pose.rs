//! Morph targets and skins, applied in the pose that the file is saved in.

use super::accessor::Accessor;
use super::primitive::{Mesh, Reader, pack_color};
use super::report::damaged;
use super::schema::Skin;
use crate::Result;
use glam::{DAffine3, DMat3, Mat4, U16Vec4, Vec2};

pub fn morph(reader: &Reader, mesh: &mut Mesh, weights: &[f64], uv_sets: [Option<u32>; 2]) -> Result<()> {
    reader.buffers.spend_values(weights.len())?;
    for (target, &weight) in reader.primitive.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
        let weight = weight as f32;
        let offsets = |name: &str, width| match target.get(name) {
            Some(&index) => reader.checked(Accessor::open(reader.buffers, index)?, "a morph target", width).map(Some),
            None => Ok(None),
        };
        if let Some(offsets) = offsets("POSITION", 3)? {
            reader.for_each(mesh, |vertex, index| vertex.position += weight * offsets.vec3(index));
        }
        if let Some(offsets) = offsets("NORMAL", 3)?.filter(|_| reader.primitive.attributes.contains_key("NORMAL")) {
            reader.for_each(mesh, |vertex, index| vertex.normal += weight * offsets.vec3(index));
        }
        if let Some(offsets) = offsets("COLOR_0", 3)? {
            reader.for_each(mesh, |vertex, index| {
                let color = U16Vec4::from(vertex.color).as_vec4() / 65535.0;
                let alpha = if offsets.width() > 3 { offsets.vec4(index).w } else { 0.0 };
                vertex.color = pack_color(color + weight * offsets.vec3(index).extend(alpha));
            });
        }
        for (slot, set) in uv_sets.into_iter().enumerate() {
            if let Some(set) = set
                && let Some(offsets) = offsets(&format!("TEXCOORD_{set}"), 2)?
            {
                reader.for_each(mesh, |vertex, index| {
                    vertex.uv[slot] = (Vec2::from(vertex.uv[slot]) + weight * Vec2::from(offsets.floats(index))).into();
                });
            }
        }
    }
    Ok(())
}

/// Moves a mesh into model space by its joints. Returns false, and changes nothing, if it names none.
pub fn skin(reader: &Reader, mesh: &mut Mesh, skin: &Skin, model_from_joint: &[DAffine3]) -> Result<bool> {
    let mut influences = Vec::new();
    while let (Some(joints), Some(weights)) = (
        reader.attribute(&format!("JOINTS_{}", influences.len()), 4)?,
        reader.attribute(&format!("WEIGHTS_{}", influences.len()), 4)?,
    ) {
        influences.push((joints, weights.normalized()));
    }
    if influences.is_empty() {
        return Ok(false);
    }
    let model_from_mesh = joint_transforms(reader, skin, model_from_joint)?;

    let mut is_mirrored = Vec::with_capacity(mesh.vertices.len());
    for (vertex, &index) in mesh.vertices.iter_mut().zip(&reader.used) {
        let (mut blend, mut total) = (DAffine3::ZERO, 0.0);
        for (joints, weights) in &influences {
            let pairs = joints.floats::<4>(index as usize).into_iter().zip(weights.floats::<4>(index as usize));
            for (joint, weight) in pairs.filter(|&(_, weight)| weight > 0.0) {
                let joint = model_from_mesh.get(joint as usize).ok_or_else(|| damaged("a skin lacks a joint"))?;
                blend.matrix3 += joint.matrix3 * f64::from(weight);
                blend.translation += joint.translation * f64::from(weight);
                total += f64::from(weight);
            }
        }
        if total == 0.0 {
            // A vertex that the artist left unweighted follows the first joint, as it does in viewers.
            (blend, total) = (model_from_mesh.first().copied().unwrap_or_default(), 1.0);
        }
        vertex.position = (blend.transform_point3(vertex.position.as_dvec3()) / total).as_vec3();
        vertex.normal = (normal_matrix(blend.matrix3) * vertex.normal.as_dvec3()).normalize_or_zero().as_vec3();
        is_mirrored.push(blend.matrix3.determinant() < 0.0);
    }
    for triangle in mesh.indices.as_chunks_mut::<3>().0 {
        if is_mirrored[triangle[0] as usize] {
            triangle.swap(1, 2);
        }
    }
    Ok(true)
}

fn joint_transforms(reader: &Reader, skin: &Skin, model_from_joint: &[DAffine3]) -> Result<Vec<DAffine3>> {
    reader.buffers.spend_values(skin.joints.len() * 4)?;
    let open = |index| Accessor::open(reader.buffers, index)?.holding("a skin's bind pose", skin.joints.len(), 16);
    let bind_pose = skin.inverse_bind_matrices.map(open).transpose()?;
    let joint_from_mesh =
        |slot| bind_pose.as_ref().map_or(Mat4::IDENTITY, |it| Mat4::from_cols_array(&it.floats(slot)));
    let joints = skin.joints.iter().enumerate();
    joints
        .map(|(slot, joint)| {
            Ok(*joint.of(model_from_joint, "node")? * DAffine3::from_mat4(joint_from_mesh(slot).as_dmat4()))
        })
        .collect()
}

/// Transforms normals, up to their length. Unlike the inverse transpose, it exists when one axis is scaled to zero.
pub fn normal_matrix(matrix: DMat3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix;
    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    if matrix.determinant() < 0.0 { -cofactors } else { cofactors }
}

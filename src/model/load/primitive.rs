//! One primitive's triangles and vertices, in its mesh's own space.

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::report::{Warnings, damaged};
use super::schema::Primitive;
use super::{draco, limits};
use crate::Result;
use crate::model::Vertex;
use glam::{Vec3, Vec4};
use gltf::json::mesh::{TRIANGLE_FAN, TRIANGLE_STRIP};
use std::collections::BTreeMap;

/// Triangles over vertices. A normal of zero stands for one that is not known yet.
#[derive(Clone, Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

/// Reads a primitive's attributes for just the vertices that its triangles use.
pub struct Reader<'a> {
    pub buffers: &'a Buffers<'a>,
    pub primitive: &'a Primitive,
    /// For each vertex that is kept, its index in the accessors.
    pub used: Vec<u32>,
    indices: Vec<u32>,
    count: usize,
    decompressed: BTreeMap<String, Accessor>,
}

impl<'a> Reader<'a> {
    /// `scratch` is kept between calls, so that many primitives over one large vertex list stay cheap.
    pub fn open(buffers: &'a Buffers<'a>, primitive: &'a Primitive, scratch: &mut Vec<u32>) -> Result<Self> {
        let (mut indices, decompressed, count);
        if let Some(json) = &primitive.extensions.draco {
            (indices, decompressed) = draco::decode(buffers, primitive, json)?;
            let positions = decompressed.get("POSITION").ok_or_else(|| damaged("a Draco mesh has no positions"))?;
            count = positions.count;
        } else {
            count = Accessor::open(buffers, primitive.attributes["POSITION"])?.count;
            let corners = match primitive.indices {
                Some(indices) => Accessor::open(buffers, indices)?.indices()?,
                None => (0..count as u32).collect(),
            };
            (indices, decompressed) = (triangulate(corners, primitive.mode()), BTreeMap::new());
        }
        buffers.spend_values(indices.len())?;
        // Unindexed triangles are welded later, so up to three vertices each may be read.
        if count as u64 > 3 * limits::TRIANGLES.max {
            return Err(limits::VERTICES.exceeded());
        }
        let used = compact(&mut indices, count, scratch)?;
        limits::VERTICES.check(used.len() as u64)?;
        Ok(Self { buffers, primitive, used, indices, count, decompressed })
    }

    /// An attribute with at least `width` components, if the primitive has it.
    pub fn attribute(&self, name: &str, width: usize) -> Result<Option<Accessor>> {
        let accessor = match (self.decompressed.get(name), self.primitive.attributes.get(name)) {
            (Some(accessor), _) => accessor.clone(),
            (None, Some(&index)) => Accessor::open(self.buffers, index)?,
            (None, None) => return Ok(None),
        };
        self.checked(accessor, name, width).map(Some)
    }

    /// Checks that an accessor has a value for every vertex, and counts the work of reading them.
    pub fn checked(&self, accessor: Accessor, name: &str, width: usize) -> Result<Accessor> {
        self.buffers.spend_values(self.used.len())?;
        accessor.holding(name, self.count, width)
    }

    /// Calls `apply` with each vertex and its index in the accessors.
    pub fn for_each(&self, mesh: &mut Mesh, mut apply: impl FnMut(&mut Vertex, usize)) {
        mesh.vertices.iter_mut().zip(&self.used).for_each(|(vertex, &index)| apply(vertex, index as usize));
    }

    /// The mesh before morphing and skinning, with the two given UV sets.
    pub fn read(&mut self, uv_sets: [Option<u32>; 2], warnings: &mut Warnings) -> Result<Mesh> {
        let vertices = vec![Vertex::new(Vec3::ZERO, Vec3::ZERO, [0.0; 2]); self.used.len()];
        let mut mesh = Mesh { vertices, indices: std::mem::take(&mut self.indices) };
        if let Some(positions) = self.attribute("POSITION", 3)? {
            self.for_each(&mut mesh, |vertex, index| vertex.position = positions.vec3(index));
        }
        if let Some(normals) = self.attribute("NORMAL", 3)? {
            self.for_each(&mut mesh, |vertex, index| vertex.normal = normals.vec3(index));
        }
        if let Some(colors) = self.attribute("COLOR_0", 3)?.map(Accessor::normalized) {
            self.for_each(&mut mesh, |vertex, index| vertex.color = pack_color(colors.vec4(index)));
        }
        for (slot, set) in uv_sets.into_iter().enumerate() {
            let Some(set) = set else { continue };
            let mut uvs = self.attribute(&format!("TEXCOORD_{set}"), 2)?;
            if uvs.is_none() {
                warnings.add(format!("A textured mesh lacks the UV set {set} that its material reads."));
                uvs = self.attribute("TEXCOORD_0", 2)?;
            }
            if let Some(uvs) = uvs {
                self.for_each(&mut mesh, |vertex, index| vertex.uv[slot] = uvs.floats(index));
            }
        }
        Ok(mesh)
    }
}

pub fn pack_color(color: Vec4) -> [u16; 4] {
    color.to_array().map(|channel| (channel * 65535.0).round() as u16)
}

fn triangulate(mut corners: Vec<u32>, mode: u32) -> Vec<u32> {
    let triangle = |i: usize| match mode {
        TRIANGLE_FAN => [corners[i + 1], corners[i + 2], corners[0]],
        _ => [corners[i], corners[i + 1 + i % 2], corners[i + 2 - i % 2]],
    };
    if mode == TRIANGLE_STRIP || mode == TRIANGLE_FAN {
        // Strips are joined by triangles that repeat a corner.
        let triangles = (0..corners.len().saturating_sub(2)).map(triangle);
        return triangles.filter(|[a, b, c]| a != b && b != c && a != c).flatten().collect();
    }
    corners.truncate(corners.len() / 3 * 3);
    corners
}

/// Renumbers vertices in order of first use, and returns their old numbers.
pub fn compact(indices: &mut [u32], count: usize, new_from_old: &mut Vec<u32>) -> Result<Vec<u32>> {
    const UNUSED: u32 = u32::MAX;
    new_from_old.resize(count.max(new_from_old.len()), UNUSED);
    let mut used = Vec::new();
    for index in indices {
        let Some(new) = new_from_old[..count].get_mut(*index as usize) else {
            return Err(damaged(format_args!("a triangle has the index {index}, in a mesh of {count} vertices")));
        };
        if *new == UNUSED {
            *new = used.len() as u32;
            used.push(*index);
        }
        *index = *new;
    }
    used.iter().for_each(|&old| new_from_old[old as usize] = UNUSED);
    Ok(used)
}

impl Mesh {
    /// Gives each vertex without a usable normal that of its triangle, which glTF asks for, and then joins vertices
    /// that are equal. `is_indexed` meshes with good normals are left as their author joined them.
    pub fn complete(&mut self, is_indexed: bool) -> Result<()> {
        let mut lacks_normals = false;
        for vertex in &mut self.vertices {
            vertex.normal = vertex.normal.normalize_or_zero();
            vertex.uv = vertex.uv.map(|uv| uv.map(|x| if x.is_finite() { x } else { 0.0 }));
            lacks_normals |= vertex.normal == Vec3::ZERO;
        }
        if is_indexed && !lacks_normals {
            return Ok(());
        }
        let mut welder = Welder::new(self.indices.len());
        for triangle in self.indices.as_chunks_mut::<3>().0 {
            let corners = triangle.map(|index| self.vertices[index as usize]);
            let [a, b, c] = corners.map(|corner| corner.position.as_dvec3());
            // Adding zero turns -0 into 0, so that equal normals have equal bits.
            let flat = (b - a).cross(c - a).normalize_or(glam::DVec3::Y).as_vec3() + Vec3::ZERO;
            for (index, mut corner) in triangle.iter_mut().zip(corners) {
                if corner.normal == Vec3::ZERO {
                    corner.normal = flat;
                }
                *index = welder.index_of(corner)?;
            }
        }
        self.vertices = welder.vertices;
        Ok(())
    }
}

/// A set of vertices. The table holds only their indices: a map keyed by vertex would double the memory.
struct Welder {
    vertices: Vec<Vertex>,
    table: Vec<u32>,
}

impl Welder {
    const EMPTY: u32 = u32::MAX;

    fn new(max_vertices: usize) -> Self {
        Self { vertices: Vec::new(), table: vec![Self::EMPTY; (max_vertices + max_vertices / 4).next_power_of_two()] }
    }

    fn index_of(&mut self, vertex: Vertex) -> Result<u32> {
        /// Past this many collisions a vertex is simply not shared, so that no input can make welding quadratic.
        const MAX_PROBES: usize = 16;
        /// 2⁶⁴ divided by the golden ratio, the usual multiplier for hashing.
        const MIX: u64 = 0x9E37_79B9_7F4A_7C15;
        let words: &[u32] = bytemuck::cast_slice(std::slice::from_ref(&vertex));
        let hash = words.iter().fold(0, |hash: u64, &word| (hash.rotate_left(23) ^ u64::from(word)).wrapping_mul(MIX));
        let new = self.vertices.len() as u32;
        for probe in 0..MAX_PROBES {
            let slot = ((hash >> 32) as usize).wrapping_add(probe) & (self.table.len() - 1);
            match self.table[slot] {
                Self::EMPTY => {
                    self.table[slot] = new;
                    break;
                }
                index if self.vertices[index as usize] == vertex => return Ok(index),
                _ => {}
            }
        }
        limits::VERTICES.check(u64::from(new) + 1)?;
        self.vertices.push(vertex);
        Ok(new)
    }
}

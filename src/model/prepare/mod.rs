//! What every model gets before it is drawn: ambient occlusion, wind weights and simpler levels.

mod flutter;
mod levels;
mod openness;
#[cfg(test)]
mod tests;

use super::{Model, Part, Vertex};

impl Model {
    /// Adds what the renderer wants and files do not hold, in time proportional to the triangles.
    ///
    /// A model with foliage (any translucent material) gets [`Vertex::openness`], except on parts that bring an
    /// occlusion texture. Foliage gets [`Vertex::flutter`] and opaque parts get [`Part::simplified`], unless they
    /// have them already. Positions and the full index lists never change.
    #[must_use]
    pub fn prepared(mut self) -> Self {
        if self.parts.iter().any(Part::is_foliage) {
            openness::bake(&mut self.parts, &self.images, self.bounds);
        }
        for part in &mut self.parts {
            if part.is_foliage() {
                if part.vertices.iter().all(|vertex| vertex.flutter == 0) {
                    flutter::weigh(part, self.bounds);
                }
            } else if part.simplified.is_empty() {
                part.simplified = levels::simplify(part, self.bounds);
            }
        }
        self
    }
}

impl Part {
    fn is_foliage(&self) -> bool {
        self.material.translucency > 0.0
    }

    /// The corners of each triangle of an index list over this part's vertices.
    fn corners<'a>(&'a self, indices: &'a [u32]) -> impl Iterator<Item = [&'a Vertex; 3]> {
        indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|index| &self.vertices[index as usize]))
    }
}

fn area([a, b, c]: [&Vertex; 3]) -> f32 {
    (b.position - a.position).cross(c.position - a.position).length() * 0.5
}

//! What every model gets before it is drawn: ambient occlusion, wind weights and LODs.

mod flutter;
mod leaf_lods;
mod lods;
mod occlusion;
mod pieces;
#[cfg(test)]
mod tests;

use super::{AlphaMode, Model, Part};

impl Model {
    /// Adds what the renderer wants and files do not hold, in time proportional to the triangles.
    ///
    /// A model with foliage (any translucent material) gets [`openness`](super::Vertex::openness), except on parts that
    /// bring an occlusion texture. Foliage gets [`flutter`](super::Vertex::flutter) and parts get [`Part::simplified`],
    /// unless they have them already. Positions and the full index lists never change, but a LOD may add vertices.
    #[must_use]
    pub fn prepared(self) -> Self {
        let mut model = self.prepared_with_whole_leaves();
        let wood_errors = leaf_lods::wood_errors(&model.parts);
        for part in model.parts.iter_mut().filter(|part| !is_solid(part) && part.simplified.is_empty()) {
            leaf_lods::simplify(part, model.bounds, wood_errors);
        }
        model
    }

    /// Without LODs for foliage and cut-outs.
    pub(super) fn prepared_with_whole_leaves(mut self) -> Self {
        if self.parts.iter().any(Part::is_foliage) {
            occlusion::bake(&mut self.parts, &self.images, self.bounds);
        }
        for part in &mut self.parts {
            if part.is_foliage() && part.vertices.iter().all(|vertex| vertex.flutter == 0) {
                flutter::weigh(part, self.bounds);
            }
            if is_solid(part) && part.simplified.is_empty() {
                part.simplified = lods::simplify(part, self.bounds);
            }
        }
        self
    }
}

fn is_solid(part: &Part) -> bool {
    part.material.alpha == AlphaMode::Opaque && !part.is_foliage()
}

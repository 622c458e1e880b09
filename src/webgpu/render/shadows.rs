//! Sun shadows: the view's own passes, from the sun. `shaders/shared/sunlight.wgsl` reads them.
//!
//! Impostors cast for meshes too. Their texels are about as wide as the sun's own penumbra under a tree,
//! and a shadow then cannot change when its caster changes class.
//!
//! A cascade is kept until it is wrong. One that is merely stale, since the eye has moved on a little or the wind has
//! blown, waits its turn: a frame draws only one of those.

use super::{
    Output, Scene, Shot,
    cascades::{self, CASCADE_SIDE, Cascade},
    lists::ListSpec,
    uniform::frame_block,
};
use crate::{
    Result,
    scene::{Aabb, Lens},
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, Texture, TextureSpec,
        shaders::{Frame, meshes::CASCADES},
    },
};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

/// Wind moves nothing by as much as a texel of a cascade wider than this, in metres.
const STILL_RADIUS: f64 = 120.0;
/// A cascade still serves while its centre is within this share of its radius from where it should be.
const FARTHEST_ADRIFT: f64 = 0.3;

/// Everything that a cascade's texels depend on.
#[derive(Clone, Copy, PartialEq)]
struct Contents {
    cascade: Cascade,
    /// The revisions of the assets and the instances, and how many chunks have been uploaded.
    casters: ([u64; 2], u32),
    wind: Option<[f32; 3]>,
}

impl Contents {
    fn can_stand_for(&self, wanted: &Self) -> bool {
        let (own, other) = (self.cascade, wanted.cascade);
        (own.basis, own.radius, self.casters) == (other.basis, other.radius, wanted.casters)
            && own.center.distance(other.center) < FARTHEST_ADRIFT * own.radius
    }
}

type Drawn = [Option<Contents>; CASCADES as usize];

pub struct Shadows {
    pub texture: Texture,
    block: Buffer,
    drawn: Drawn,
    /// What `drawn` will be once the prepared frame has been encoded.
    prepared: Drawn,
    /// The stale cascade that was last drawn.
    turn: usize,
}

impl Shadows {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let label = "view's shadows";
        let spec = TextureSpec::new(label, [CASCADE_SIDE; 2], TextureFormat::Rg32Uint, TextureUsages::STORAGE_BINDING);
        Ok(Self {
            texture: gpu.texture(TextureSpec { layers: Some(CASCADES), ..spec })?,
            block: gpu.array::<Frame>(label, 1, BufferUsages::UNIFORM)?,
            drawn: Drawn::default(),
            prepared: Drawn::default(),
            turn: 0,
        })
    }

    pub fn lists(scene: &Scene) -> ListSpec {
        ListSpec { size: [CASCADE_SIDE; 2], chunks: scene.store.all_chunks(), assets: 0, output: Output::Depth }
    }

    /// Binds what the sun's passes use, but for what they share with the view's.
    pub fn bind(&self, scene: &Scene, bindings: &mut Bindings) {
        scene.bind(bindings);
        scene.bind_raster(None, bindings);
        bindings.set(slot::FRAME, &self.block).set(slot::RESOLVED_DEPTH, &self.texture);
    }

    /// Tells the view's block where the cascades lie, and returns the blocks of those that must be drawn.
    pub fn prepare(
        &mut self,
        scene: &Scene,
        shot: &Shot,
        lens: &Lens,
        follows_on: bool,
        view_block: &mut Frame,
    ) -> Vec<Frame> {
        let bounds =
            shot.instances.bounds_seen_from(lens.eye).unwrap_or(Aabb { min: lens.eye - 1.0, max: lens.eye + 1.0 });
        let casters = ([scene.revision, shot.instances.revision()], view_block.chunk_count);
        let [wind_x, wind_z] = view_block.wind;
        let wanted = cascades::fit(lens, bounds, shot.lighting.sun_direction).map(|cascade| {
            let windy = view_block.wind != [0.0; 2] && cascade.radius < STILL_RADIUS;
            Contents { cascade, casters, wind: windy.then_some([wind_x, wind_z, view_block.seconds]) }
        });

        let changed = |index: &usize| self.drawn[*index] != Some(wanted[*index]);
        let can_wait =
            |index: &usize| follows_on && self.drawn[*index].is_some_and(|it| it.can_stand_for(&wanted[*index]));
        let in_turn = (1..=wanted.len()).map(|step| (self.turn + step) % wanted.len()).filter(changed);
        let (stale, mut redrawn): (Vec<_>, Vec<_>) = in_turn.partition(can_wait);
        if let Some(&next) = stale.first() {
            self.turn = next;
            redrawn.push(next);
        }
        self.prepared = self.drawn;
        redrawn.iter().for_each(|&index| self.prepared[index] = Some(wanted[index]));

        let basis = wanted[0].cascade.basis;
        view_block.shadows = 1;
        (view_block.sun_right, view_block.sun_up) = (basis.x_axis.as_vec3().into(), basis.y_axis.as_vec3().into());
        view_block.cascades =
            std::array::from_fn(|index| self.prepared[index].unwrap_or(wanted[index]).cascade.bounds_from(lens.eye));
        let block = |index: usize| Frame {
            cascade: index as u32,
            summary_stamp: view_block.summary_stamp,
            ..frame_block(scene, shot, &wanted[index].cascade.lens(), lens.eye, &Self::lists(scene))
        };
        redrawn.into_iter().map(block).collect()
    }

    pub fn mark_drawn(&mut self) {
        self.drawn = self.prepared;
    }
}

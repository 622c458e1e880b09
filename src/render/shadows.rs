//! Sun shadows: the same cull, sort, splat and resolve, from the sun. `shaders/shared/sunlight.wgsl` reads them.
//!
//! Impostors cast for meshes too. Their texels are about as wide as the sun's own penumbra under a tree,
//! and a shadow then cannot change when its caster changes class.

use super::{
    Output, Scene, Shot,
    cascades::{self, CASCADE_SIDE, Cascade},
    cull::cull,
    frame::block_resource,
    lists::{ListSpec, Lists},
    merge::merge,
    resolve::resolve,
    sort::sort,
    splat::{cell_words, splat},
    textures::Raster,
    uniform::frame_block,
};
use crate::{
    Result,
    gpu::{
        Bindings, Buffer, Gpu, Texture, TextureSpec, Timer,
        shaders::{Frame, meshes::CASCADES},
    },
    world::{Aabb, Lens},
};
use wgpu::{TextureFormat, TextureUsages};

/// Wind moves nothing by as much as a texel of a cascade wider than this, in metres.
const STILL_RADIUS: f64 = 120.0;

/// Everything that a cascade's texels depend on.
type Contents = (Cascade, [u64; 2], u32, Option<[f32; 3]>);

struct Slot {
    bindings: Bindings,
    prepared: Option<Contents>,
    drawn: Option<Contents>,
}

pub struct Shadows {
    pub texture: Texture,
    lists: Option<Lists>,
    cascades: Vec<Slot>,
}

impl Shadows {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let spec = TextureSpec::new(
            "view's shadows",
            [CASCADE_SIDE; 2],
            TextureFormat::Rg32Uint,
            TextureUsages::STORAGE_BINDING,
        );
        Ok(Self {
            texture: gpu.texture(TextureSpec { layers: Some(CASCADES), ..spec })?,
            lists: None,
            cascades: (0..CASCADES)
                .map(|_| Slot { bindings: Bindings::new(gpu), prepared: None, drawn: None })
                .collect(),
        })
    }

    /// Tells the view's block where the cascades lie, and returns their own blocks, which follow it in `uniform`.
    pub fn prepare(
        &mut self,
        scene: &Scene,
        shot: &Shot,
        lens: &Lens,
        uniform: &Buffer,
        view_block: &mut Frame,
    ) -> Result<Vec<Frame>> {
        let (size, chunks) = ([CASCADE_SIDE; 2], scene.store.capacity());
        let lists = Lists::fit(
            &mut self.lists,
            &scene.gpu,
            ListSpec { size, chunks, assets: 0, cell_words: cell_words(Output::Depth) },
        )?;
        let bounds = shot.instances.bounds().unwrap_or(Aabb { min: lens.eye - 1.0, max: lens.eye + 1.0 });
        let fitted = cascades::fit(lens, bounds, shot.lighting.sun_direction);
        view_block.shadows = 1;
        view_block.sun_right = fitted[0].basis.x_axis.as_vec3().into();
        view_block.sun_up = fitted[0].basis.y_axis.as_vec3().into();
        view_block.cascades = fitted.map(|cascade| cascade.bounds_from(lens.eye));

        let mut blocks = Vec::new();
        for (index, (cascade, Slot { bindings, prepared, drawn })) in
            (0..).zip(fitted.into_iter().zip(&mut self.cascades))
        {
            scene.bind(bindings);
            lists.bind(bindings);
            Raster::bind(None, scene, bindings);
            bindings.set("frame", block_resource(uniform, 1 + index)).set("resolved_depth", &self.texture);

            let block = frame_block(scene, shot, &cascade.lens(), &lists.spec);
            let windy = block.wind != [0.0; 2] && cascade.radius < STILL_RADIUS;
            let wind = windy.then_some([block.wind[0], block.wind[1], block.seconds]);
            *prepared = Some((cascade, [scene.revision, shot.instances.revision()], block.chunk_count, wind));
            // The commands are the same every frame; a cascade that is up to date is given no chunks and writes nothing.
            let fresh = u32::from(drawn != prepared);
            blocks.push(Frame { cascade: index, fresh, chunk_count: block.chunk_count * fresh, ..block });
        }
        Ok(blocks)
    }

    pub fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, timer: &mut Timer) {
        let Some(lists) = &self.lists else { return };
        for Slot { bindings, prepared, drawn } in &mut self.cascades {
            *drawn = *prepared;
            lists.clear(encoder);
            let pass = &mut timer.compute_pass(encoder, "shadows");
            cull(pass, bindings, lists);
            sort(pass, bindings, lists);
            merge(pass, bindings, lists, false);
            splat(pass, bindings, lists, Output::Depth, false);
            resolve(pass, bindings, lists.spec.size, Output::Depth, false);
        }
    }
}

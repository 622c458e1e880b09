//! What a viewer shows of an asset that was saved without its mesh: two of its tiles, crossed.

use crate::{
    Result,
    asset::damaged,
    asset::{AssetData, Impostor, Plane, TileFrame},
    model::{AlphaMode, Material, Model, Part, Texture, Vertex, Wrap},
};
use glam::{Quat, Vec3, Vec4, Vec4Swizzles};

/// Under a half, since a viewer's own mipmaps thin out foliage.
const CUTOFF: f32 = 0.35;

impl TileFrame {
    fn toward_camera(&self) -> Vec3 {
        self.v.xyz().normalize_or_zero().cross(self.u.xyz().normalize_or_zero())
    }

    /// The point of the tile's plane through the centre that shows at a place in the tile.
    fn point(&self, [u, v]: [f32; 2]) -> Vec3 {
        let along = |axis: Vec4, at: f32| axis.xyz() * ((at - axis.w) / axis.xyz().length_squared());
        along(self.u, u) + along(self.v, v)
    }
}

pub fn crossed(saved: &AssetData) -> Result<Model> {
    let Impostor { tiles, bounds, .. } = &saved.impostor;
    let layout = saved.texels.layout;
    let (mut parts, mut images) = (Vec::new(), Vec::new());
    for facing in [Vec3::Z, Vec3::X] {
        let likeness = |frame: &TileFrame| frame.toward_camera().dot(facing);
        let nearest = (0..layout.tile_count).zip(tiles).min_by(|a, b| likeness(b.1).total_cmp(&likeness(a.1)));
        let (tile, frame) = nearest.ok_or_else(|| damaged("it has no tiles"))?;
        // A layout may have no view from this side, so the nearest is turned to face it.
        let heading = |direction: Vec3| direction.x.atan2(direction.z);
        let turn = Quat::from_rotation_y(heading(facing) - heading(frame.toward_camera()));
        let corner = |uv| Vertex::new(bounds.center() + turn * frame.point(uv), facing, uv);
        let material = Material {
            alpha: AlphaMode::Mask(CUTOFF),
            double_sided: true,
            specular: 0.0,
            base_color_texture: Some(Texture { wrap: [Wrap::Clamp; 2], ..Texture::new(images.len()) }),
            ..Default::default()
        };
        let vertices = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].map(corner).into();
        parts.push(Part { material, vertices, indices: vec![0, 1, 2, 0, 2, 3], simplified: Vec::new() });
        images.push(saved.texels.picture(Plane::Albedo, [tile % layout.columns(), tile / layout.columns()], [1, 1])?);
    }
    Model::new(parts, images).map_err(|_| damaged("its tiles have no size"))
}

//! An image as a model of one quad, from which to bake a billboard.

use super::{AlphaMode, Image, Material, Model, Part, Texture, Vertex, Wrap};
use crate::{Error, Result};
use glam::{Vec3, vec3};
use tsify::Tsify;

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct ImageOptions {
    /// In model units. The width follows from the image's shape. The default is 1.
    pub height: f32,
    /// Lights it as a matt surface. Otherwise it shows its own colours.
    pub lit: bool,
    /// Puts the origin on its lower edge rather than at its centre.
    pub standing: bool,
}

impl Default for ImageOptions {
    fn default() -> Self {
        Self { height: 1.0, lit: false, standing: false }
    }
}

impl Model {
    /// One quad that faces +Z and shows an sRGB image, blended by its alpha.
    pub fn from_image(image: Image, options: &ImageOptions) -> Result<Self> {
        image.check()?;
        if !(1e-6..=1e6).contains(&options.height) {
            return Err(Error::argument("height", "must be from 1e-6 to 1e6"));
        }
        let (aspect, top) = (image.width as f32 / image.height as f32, if options.standing { 1.0 } else { 0.5 });
        let corner =
            |[u, v]: [f32; 2]| Vertex::new(vec3((u - 0.5) * aspect, top - v, 0.0) * options.height, Vec3::Z, [u, v]);
        let material = Material {
            alpha: AlphaMode::Blend,
            double_sided: true,
            unlit: !options.lit,
            specular: 0.0,
            base_color_texture: Some(Texture { wrap: [Wrap::Clamp; 2], ..Texture::new(0) }),
            ..Default::default()
        };
        let vertices = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].map(corner).into();
        Self::new(vec![Part { material, vertices, indices: vec![0, 1, 2, 0, 2, 3], ..Default::default() }], vec![image])
    }
}

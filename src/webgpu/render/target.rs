//! A host's textures, and whether a frame can be drawn into them.

use crate::{Error, Result};
use wgpu::{TextureFormat, TextureUsages};

/// Textures to draw into. Eight-bit colour is tone mapped sRGB; half-float colour is linear light.
#[derive(Clone, Copy, Default)]
pub struct Target<'a> {
    pub color: Option<&'a wgpu::Texture>,
    /// With one, the frame is depth-tested and blended over what is there. Without, it replaces it.
    pub depth: Option<&'a wgpu::Texture>,
    /// Left, top, width and height in pixels. The default is the whole target.
    pub viewport: Option<[u32; 4]>,
}

impl<'a> Target<'a> {
    pub fn output(&self) -> super::Output {
        if self.color.is_some() { super::Output::Color } else { super::Output::Depth }
    }

    /// The colour texture, if a frame of this size can simply be copied into it.
    pub(in crate::webgpu) fn copyable(&self, size: [u32; 2]) -> Option<&'a wgpu::Texture> {
        // The bytes of a larger frame would not fit a default storage binding.
        let simple = self.depth.is_none() && size[0].next_multiple_of(64) * size[1] <= 32 << 20;
        let eight_bit = |format: TextureFormat| {
            matches!(format.remove_srgb_suffix(), TextureFormat::Rgba8Unorm | TextureFormat::Bgra8Unorm)
        };
        self.color.filter(|color| {
            simple
                && eight_bit(color.format())
                && color.sample_count() == 1
                && color.usage().contains(TextureUsages::COPY_DST)
        })
    }

    /// Checks the textures, and returns the viewport and the number of samples.
    pub fn check(&self) -> Result<([u32; 4], u32)> {
        use TextureFormat::{Bgra8Unorm, Rgb10a2Unorm, Rgba8Unorm, Rgba16Float};
        let rule = |holds: bool, name, rule| if holds { Ok(()) } else { Err(Error::argument(name, rule)) };
        let first = self
            .color
            .or(self.depth)
            .ok_or_else(|| Error::argument("target", "needs a `color` or a `depth` texture"))?;
        for (name, texture) in [("color", self.color), ("depth", self.depth)] {
            let Some(texture) = texture else { continue };
            rule(
                texture.usage().contains(TextureUsages::RENDER_ATTACHMENT),
                name,
                "needs the RENDER_ATTACHMENT usage",
            )?;
            let shape = |texture: &wgpu::Texture| (texture.size(), texture.sample_count());
            rule(shape(texture) == shape(first), name, "must have the size and the sample count of `color`")?;
            rule(texture.depth_or_array_layers() == 1, name, "must have one layer")?;
        }
        let writable = |format: TextureFormat| {
            matches!(format.remove_srgb_suffix(), Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm | Rgba16Float)
        };
        rule(
            self.color.is_none_or(|color| writable(color.format())),
            "color",
            "must be 8-bit RGBA or BGRA, rgb10a2unorm or rgba16float",
        )?;
        rule(self.depth.is_none_or(|depth| depth.format().has_depth_aspect()), "depth", "must have a depth format")?;
        let [x, y, width, height] = self.viewport.unwrap_or([0, 0, first.width(), first.height()]);
        let inside = x.saturating_add(width) <= first.width() && y.saturating_add(height) <= first.height();
        rule(inside && width > 0 && height > 0, "viewport", "must lie inside the target and not be empty")?;
        Ok(([x, y, width, height], first.sample_count()))
    }
}

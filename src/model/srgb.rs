//! Tables between sRGB bytes and linear light. Alpha is linear in both.

use glam::Vec4;

pub struct Srgb {
    linear: [f32; 256],
    encoded: Vec<u8>,
}

impl Srgb {
    /// Enough that the darkest bytes, which are 1/3294 apart, each come back as they were.
    const STEPS: f32 = 8191.0;

    pub fn new() -> Self {
        let decode = |x: f32| if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) };
        let mut encoded = Vec::new();
        for byte in 0..=u8::MAX {
            let next_begins = decode((f32::from(byte) + 0.5) / 255.0).min(1.0);
            encoded.resize((next_begins * Self::STEPS) as usize + 1, byte);
        }
        Self { linear: std::array::from_fn(|byte| decode(byte as f32 / 255.0)), encoded }
    }

    pub fn decode(&self, [r, g, b, a]: [u8; 4]) -> Vec4 {
        let linear = |byte| self.linear[usize::from(byte)];
        Vec4::new(linear(r), linear(g), linear(b), f32::from(a) / 255.0)
    }

    pub fn encode(&self, texel: Vec4) -> [u8; 4] {
        let encoded = |x: f32| self.encoded[(x.min(1.0) * Self::STEPS + 0.5) as usize];
        [encoded(texel.x), encoded(texel.y), encoded(texel.z), (texel.w * 255.0 + 0.5) as u8]
    }
}

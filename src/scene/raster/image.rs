//! Images that hold data. They keep their own depth and their straight alpha, and no gamma or profile is applied.

use std::io::Cursor;

use glam::UVec2;
use png::{ColorType, Transformations};

use super::{Channel, HeightEncoding, MAX_RASTER_SAMPLES, MAX_RASTER_SIDE, SampleFormat};
use crate::model::Image;
use crate::scene::memory::reserved;
use crate::{Error, ErrorCode, Result};

/// The most pixels in a file, which at 16 bits take 2 GB to decode.
const MAX_PIXELS: u64 = 16384 * 16384;

/// Rows of pixels as a PNG stores them: each row starts on a byte, and 16-bit samples are big-endian.
pub struct DataImage {
    size: UVec2,
    /// Grey, grey and alpha, RGB or RGBA.
    channels: usize,
    bits: usize,
    bytes: Vec<u8>,
}

fn unreadable(cause: impl ToString) -> Error {
    Error::new(ErrorCode::InvalidFile, format!("`image` cannot be decoded ({}).", cause.to_string().trim_end()))
}

fn check_pixels(width: u32, height: u32) -> Result<()> {
    if u64::from(width) * u64::from(height) <= MAX_PIXELS {
        return Ok(());
    }
    let message =
        format!("`image` is {width} × {height}, and the limit is 16384 × 16384 pixels in all. Cut it into tiles.");
    Err(Error::new(ErrorCode::LimitExceeded, message))
}

impl DataImage {
    pub fn from_rgba(Image { width, height, rgba }: Image) -> Result<Self> {
        if rgba.len() as u64 != 4 * u64::from(width) * u64::from(height) {
            return Err(Error::argument("image", format!("must hold {width} × {height} RGBA pixels")));
        }
        Ok(Self { size: UVec2::new(width, height), channels: 4, bits: 8, bytes: rgba })
    }

    /// Reads a PNG, a JPEG or a WebP file. Any other is an [`ErrorCode::UnsupportedFile`].
    pub fn decode(file: &[u8], format: &SampleFormat) -> Result<Self> {
        match image::guess_format(file) {
            Ok(image::ImageFormat::Png) => Self::decode_png(file, format),
            Ok(image::ImageFormat::Jpeg | image::ImageFormat::WebP) => Self::decode_photo(file),
            _ => Err(Error::new(ErrorCode::UnsupportedFile, "`image` is not a PNG, JPEG or WebP file.")),
        }
    }

    fn decode_png(file: &[u8], format: &SampleFormat) -> Result<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(file));
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let header = decoder.read_header_info().map_err(unreadable)?;
        check_pixels(header.width, header.height)?;
        // A map of classes stores each class as a palette index or a grey level, which must not be expanded.
        let is_single = matches!(header.color_type, ColorType::Indexed | ColorType::Grayscale);
        let keeps_levels = is_single && format.classes.is_some() && format.channel.is_none();
        decoder.set_transformations(if keeps_levels { Transformations::IDENTITY } else { Transformations::EXPAND });
        let mut reader = decoder.read_info().map_err(unreadable)?;
        let length = reader.output_buffer_size().unwrap_or(usize::MAX);
        let mut bytes = reserved(length)?;
        bytes.resize(length, 0);
        let frame = reader.next_frame(&mut bytes).map_err(unreadable)?;
        let (size, channels) = (UVec2::new(frame.width, frame.height), frame.color_type.samples());
        Ok(Self { size, channels, bits: frame.bit_depth as usize, bytes })
    }

    #[cfg(feature = "codecs")]
    fn decode_photo(file: &[u8]) -> Result<Self> {
        use image::ImageDecoder;
        let reader = image::ImageReader::new(Cursor::new(file)).with_guessed_format().map_err(unreadable)?;
        let mut decoder = reader.into_decoder().map_err(unreadable)?;
        check_pixels(decoder.dimensions().0, decoder.dimensions().1)?;
        let orientation = decoder.orientation().map_err(unreadable)?;
        let mut photo = image::DynamicImage::from_decoder(decoder).map_err(unreadable)?;
        photo.apply_orientation(orientation);
        let (size, channels) = (UVec2::new(photo.width(), photo.height()), photo.color().channel_count().into());
        Ok(Self { size, channels, bits: 8, bytes: photo.into_bytes() })
    }

    #[cfg(not(feature = "codecs"))]
    fn decode_photo(_: &[u8]) -> Result<Self> {
        Err(Error::new(ErrorCode::NeedsCodecs, "`image` is a JPEG or WebP file, which needs the `codecs` feature."))
    }

    fn max_level(&self) -> u32 {
        (1 << self.bits) - 1
    }

    /// Red, green, blue and alpha, from 0 to [`Self::max_level`].
    fn pixel(&self, x: u32, y: u32) -> [u32; 4] {
        let row = &self.bytes[y as usize * (self.size.x as usize * self.channels * self.bits).div_ceil(8)..];
        let level = |channel: usize| {
            let index = x as usize * self.channels + channel;
            match self.bits {
                16 => u16::from_be_bytes([row[2 * index], row[2 * index + 1]]).into(),
                bits => u32::from(row[index * bits / 8]) >> (8 - bits - index * bits % 8) & self.max_level(),
            }
        };
        let alpha = if self.channels.is_multiple_of(2) { level(self.channels - 1) } else { self.max_level() };
        if self.channels < 3 { [level(0), level(0), level(0), alpha] } else { [level(0), level(1), level(2), alpha] }
    }

    /// As 8-bit RGBA.
    pub fn to_rgba(&self) -> Result<Image> {
        let UVec2 { x: width, y: height } = self.size;
        let mut rgba = reserved(4 * width as usize * height as usize)?;
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            rgba.extend(self.pixel(x, y).map(|level| ((255 * level + self.max_level() / 2) / self.max_level()) as u8));
        }
        Ok(Image { width, height, rgba })
    }

    /// The value of each pixel, with NaN for no data, and the number of columns. An image that is larger than a raster
    /// can be is subsampled, which never blends classes or gaps.
    pub fn to_values(&self, format: &SampleFormat) -> Result<(Vec<f32>, u32)> {
        if self.size.min_element() < 2 {
            return Err(Error::argument("image", "must hold at least 2 × 2 pixels"));
        }
        let conflicts = [
            (format.encoding.is_some() && format.channel.is_some(), "channel", "cannot be given with `encoding`"),
            (format.encoding.is_some() && self.bits != 8, "encoding", "needs an image with 8 bits per channel"),
            (
                format.range.is_some() && (format.encoding.is_some() || format.classes.is_some()),
                "range",
                "cannot be given with `encoding` or `classes`",
            ),
        ];
        if let Some((_, name, rule)) = conflicts.into_iter().find(|conflict| conflict.0) {
            return Err(Error::argument(name, rule));
        }
        let fits = |size: &UVec2| {
            size.max_element() <= MAX_RASTER_SIDE && size.element_product() as usize <= MAX_RASTER_SAMPLES
        };
        let reduced = (1..).map(|step| self.size.map(|side| side.div_ceil(step).max(2)));
        let size = reduced.into_iter().find(fits).expect("2 × 2 fits");
        let source = |at: u32, axis: usize| {
            (u64::from(2 * at + 1) * u64::from(self.size[axis]) / u64::from(2 * size[axis])) as u32
        };
        let mut values = reserved(size.element_product() as usize)?;
        for y in (0..size.y).map(|y| source(y, 1)) {
            values.extend((0..size.x).map(|x| self.value(self.pixel(source(x, 0), y), format)));
        }
        Ok((values, size.x))
    }

    fn value(&self, pixel @ [red, green, blue, alpha]: [u32; 4], format: &SampleFormat) -> f32 {
        let channel = format.channel.unwrap_or(Channel::R);
        // In a colour image, such as a splat map, alpha is only another channel.
        if alpha == 0 && channel != Channel::A && (self.channels == 2 || format.encoding.is_some()) {
            return f32::NAN;
        }
        let packed = f64::from(red << 16 | green << 8 | blue);
        let sample = format.read(match format.encoding {
            Some(HeightEncoding::Terrarium) => (packed / 256.0 - 32768.0) as f32,
            Some(HeightEncoding::TerrainRgb) => (packed / 10.0 - 10000.0) as f32,
            None => pixel[channel as usize] as f32,
        });
        if format.encoding.is_some() || format.classes.is_some() {
            return sample;
        }
        let [low, high] = format.range.unwrap_or([0.0, 1.0]);
        low + (high - low) * (sample / self.max_level() as f32)
    }
}

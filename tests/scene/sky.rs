//! Skies, grown and loaded.

use std::f32::consts::{PI, TAU};

use birnam::ErrorCode::{InvalidArgument, InvalidFile, LimitExceeded, UnsupportedFile};
use birnam::scene::{Sky, SkyLevel, sun_direction};
use glam::Vec3;

use crate::support::*;

fn texel(level: &SkyLevel, column: u32, row: u32) -> Vec3 {
    Vec3::from_slice(&level.texels[(row * level.width + column) as usize].map(f32::from))
}

fn diffuse(sky: &Sky, Vec3 { x, y, z }: Vec3) -> Vec3 {
    let terms = [1.0, y, z, x, x * y, y * z, 3.0 * z * z - 1.0, x * z, x * x - y * y];
    sky.irradiance().iter().zip(terms).map(|(factor, term)| factor * term).sum()
}

/// A grey `.hdr` file. With `coded`, each pixel's channel is a span of its own, alternately listed and repeated.
fn hdr(width: u16, coded: bool, radiance: impl Fn(Vec3) -> f32) -> Vec<u8> {
    let height = width / 2;
    let mut file = format!("#?RADIANCE\n# a comment\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n").into_bytes();
    for row in 0..height {
        let pixel = |column: u16| {
            let (across, y) = ((f32::from(row) + 0.5) / f32::from(height) * PI).sin_cos();
            let (x, minus_z) = (((f32::from(column) + 0.5) / f32::from(width) - 0.5) * TAU).sin_cos();
            let value = radiance(Vec3::new(x * across, y, -minus_z * across));
            let exponent = value.log2().floor() + 1.0;
            let mantissa = (value / exponent.exp2() * 256.0).round() as u8;
            [mantissa, mantissa, mantissa, (exponent + 128.0) as u8]
        };
        let pixels: Vec<_> = (0..width).map(pixel).collect();
        if coded {
            file.extend([[2, 2], width.to_be_bytes()].concat());
            for channel in 0..4 {
                file.extend(
                    pixels.iter().zip([1, 129].iter().cycle()).flat_map(|(pixel, &code)| [code, pixel[channel]]),
                );
            }
        } else {
            file.extend(pixels.concat());
        }
    }
    file
}

#[test]
fn the_sun_crosses_the_south_from_east_to_west() {
    assert!(sun_direction(6.0).x > 0.9 && sun_direction(18.0).x < -0.9);
    assert!(sun_direction(12.0).y > 0.8 && sun_direction(12.0).z > 0.5 && sun_direction(0.0).y < -0.5);
    assert!(sun_direction(9.3).is_normalized());
}

#[test]
fn noon_is_blue_evening_is_warm_and_night_is_dim() {
    let [noon, evening, night] = [12.0, 18.5, 0.0].map(|hour| Sky::procedural(sun_direction(hour)).unwrap());
    let image = &noon.levels()[0];
    let (zenith, horizon) = (texel(image, 0, 0), texel(image, 0, image.height / 2));
    assert!(zenith.z > 2.0 * zenith.x && (0.15..0.55).contains(&zenith.z), "{zenith}");
    assert!(horizon.x > 2.0 * zenith.x && horizon.max_element() < 1.0, "{horizon}");
    assert!(horizon.abs_diff_eq(texel(image, 0, image.height / 2 - 1), 0.005));
    assert!(noon.sun_color().abs_diff_eq(Vec3::splat(2.6), 0.25), "{}", noon.sun_color());
    let bounce = diffuse(&noon, Vec3::NEG_Y);
    assert!(bounce.y > bounce.z && bounce.y < 0.3, "{bounce}");

    assert!(evening.sun_color().x > 1.5 && evening.sun_color().x > 2.0 * evening.sun_color().z);
    let moonlit = diffuse(&night, Vec3::Y) + night.sun_color();
    assert!(night.sun_direction().y > 0.0 && moonlit.z > moonlit.x && (0.02..0.5).contains(&moonlit.z));
}

#[test]
fn the_light_changes_smoothly_through_the_day() {
    let mut before: Option<Vec3> = None;
    for minutes in (12 * 60..=21 * 60).step_by(4) {
        let sky = Sky::procedural(sun_direction(minutes as f32 / 60.0)).unwrap();
        let texels = sky.levels().iter().flat_map(|level| level.texels.as_flattened());
        assert!(texels.map(|&value| f32::from(value)).all(|value| (0.0..4.0).contains(&value)));
        let light = diffuse(&sky, Vec3::Y) + sky.sun_color() * sky.sun_direction().y.max(0.0);
        assert!(before.is_none_or(|before| before.abs_diff_eq(light, 0.08)), "{before:?} to {light} at {minutes}");
        before = Some(light);
    }
}

#[test]
fn irradiance_matches_the_closed_form() {
    // The cosine lobe scales a linear term by 2/3 and a quadratic one by 1/4.
    let field = |d: Vec3, linear: f32, quadratic: f32| {
        2.0 + linear * d.dot(Vec3::new(0.5, 0.3, -0.4))
            + quadratic * (d.x * (d.y - d.z) + d.y * d.z + d.z * d.z - d.x * d.x)
    };
    let sky = Sky::from_hdr(&hdr(128, true, |d| field(d, 1.0, 1.0))).unwrap();
    assert_eq!(sky.sun_color(), Vec3::ZERO);
    for normal in [Vec3::X, Vec3::NEG_Y, Vec3::Z, Vec3::new(1.0, 2.0, -2.0) / 3.0, Vec3::new(-6.0, 2.0, 3.0) / 7.0] {
        assert!((diffuse(&sky, normal).x - field(normal, 2.0 / 3.0, 0.25)).abs() < 0.01);
    }
    assert_eq!(diffuse(&Sky::uniform(Vec3::splat(0.7)).unwrap(), Vec3::NEG_Y), Vec3::splat(0.7));
}

#[test]
fn mips_halve_down_to_one_texel_and_keep_the_light() {
    for width in [6, 100, 2100] {
        let sky = Sky::from_hdr(&hdr(width, false, |_| 0.75)).unwrap();
        let top_width = u32::from(width).min(2048);
        assert_eq!(sky.levels().len() as u32, top_width.ilog2() + 1);
        for (index, level) in sky.levels().iter().enumerate() {
            assert_eq!((level.width, level.height), (top_width >> index, ((top_width / 2) >> index).max(1)));
            assert!(level.texels.iter().all(|texel| (f32::from(texel[0]) - 0.75).abs() < 0.001));
        }
    }
}

#[test]
fn a_photographed_sun_leaves_the_image_and_becomes_the_light() {
    let (towards, radius) = (Vec3::new(2.0, 2.0, -1.0) / 3.0, 0.04_f32);
    let radiance = |direction: Vec3| if direction.dot(towards) > radius.cos() { 2000.0 } else { 0.5 };
    let sky = Sky::from_hdr(&hdr(512, true, radiance)).unwrap();
    assert!(sky == Sky::from_hdr(&hdr(512, false, radiance)).unwrap());
    assert!(sky.sun_direction().abs_diff_eq(towards, 0.005));
    assert!((sky.sun_color().x / (2000.0 * radius * radius) - 1.0).abs() < 0.1);
    assert!((diffuse(&sky, towards).x - 0.5).abs() < 0.02);
}

#[test]
fn bad_skies_are_refused() {
    assert_fails(Sky::procedural(Vec3::ZERO), InvalidArgument, "`sunDirection`");
    assert_fails(Sky::uniform(Vec3::NAN), InvalidArgument, "`color`");
    assert_fails(Sky::from_hdr(b"\x89PNG"), UnsupportedFile, "not a Radiance");
    assert_fails(Sky::from_hdr(b"#?RGBE\r\n\r\n-Y 90000 +X 9\r\n"), LimitExceeded, "90000");
    assert_fails(Sky::from_hdr(b"#?RGBE\n\n-Y 0 +X 9\n"), InvalidFile, "size");
    assert_fails(Sky::from_hdr(b"#?RGBE\n\n-Y 1 +X 8\n\x02\x02\x00\x08\xff\x01"), InvalidFile, "does not fit");
    let file = hdr(8, true, |_| 1.0);
    (2..file.len()).for_each(|length| assert_fails(Sky::from_hdr(&file[..length]), InvalidFile, "ends early"));
}

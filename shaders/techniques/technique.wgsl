// The one interface to every technique. Passes call these functions and know no technique by name.

import package::shared::assets::{assets, ASSET_BLENDS};
import package::shared::atlas::Hit;
import package::shared::card::{Card, Views, card_asset};
import package::shared::frame::Ray;
import super::hemi_octahedral::hemi_octahedral_views;
import super::view_atlas::{heaviest_first, trace_view_atlas};

const HEMI_OCTAHEDRAL: u32 = 0;

// One bit for each technique in the scene. The others' code is compiled out.
override TECHNIQUES: u32 = 0xffffu;

fn uses_technique(asset: u32, technique: u32) -> bool {
    let bit = 1u << technique;
    return (TECHNIQUES & bit) != 0u && (TECHNIQUES == bit || assets[asset].technique == technique);
}

// The asset's tiles that show it from a unit direction in object space. With `single`, the one tile
// that best stands for it as a flat picture: splats draw that, whatever the technique.
fn technique_views(asset: u32, toward_eye: vec3f, single: bool) -> Views {
    var views = Views(vec3(0u), vec3(1.0, 0.0, 0.0));
    if uses_technique(asset, HEMI_OCTAHEDRAL) {
        views = hemi_octahedral_views(assets[asset].parameters.x, toward_eye);
    }
    views = heaviest_first(views);
    if single || (assets[asset].flags & ASSET_BLENDS) == 0u {
        views = Views(views.tiles.xxx, vec3(1.0, 0.0, 0.0));
    }
    return views;
}

// What an object-space ray meets.
fn technique_trace(card: Card, ray: Ray) -> Hit {
    return trace_view_atlas(card, ray);
}

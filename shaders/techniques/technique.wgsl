// The one interface to every technique. Passes call these functions and know no technique by name.

import package::rules::card::ASSET_BLENDS;
import package::rules::instance::inverse_rows;
import package::rules::views::{Hit, Views, heaviest_first, view_error};
import package::shared::assets::{assets, capture_axes};
import package::shared::card::{Card, card_asset, object_ray};
import package::shared::frame::{Ray, toward_eye};
import package::shared::instance::Instance;
import super::azimuth_elevation::azimuth_elevation_views;
import super::billboard::{billboard_fade, pose_billboard, trace_billboard};
import super::crossed_cards::{pose_crossed_cards, trace_crossed_cards};
import super::few_views::{face_normal, largest_face, nearest_face, turned_to_eye};
import super::hemi_octahedral::hemi_octahedral_views;
import super::octahedral::octahedral_views;
import super::ring::{largest_of_ring, pose_ring, ring_views, trace_ring};
import super::six_view::trace_six_view;
import super::six_view_single::{pose_six_view_single, trace_six_view_single};
import super::true_impostor::trace_true_impostor;
import super::view_atlas::{trace_view_atlas, view_atlas_may_cover};

// One bit each. `AssetRecord::technique` is the bit's number.
const HEMI_OCTAHEDRAL: u32 = 1;
const OCTAHEDRAL: u32 = 2;
const AZIMUTH_ELEVATION: u32 = 4;
const RING: u32 = 8;
const SIX_VIEW: u32 = 16;
const SIX_VIEW_SINGLE: u32 = 32;
const TRUE_IMPOSTOR: u32 = 64;
const BILLBOARD: u32 = 128;
const CROSSED_CARDS: u32 = 256;
// Those that `trace_view_atlas` reads alone.
const VIEW_ATLASES: u32 = HEMI_OCTAHEDRAL | OCTAHEDRAL | AZIMUTH_ELEVATION;

// The techniques in the scene. The others' code is compiled out. Where all are view atlases, as by default, the device is
// given the text that VIEW_ATLASES_ONLY leaves, which is far shorter.
override TECHNIQUES: u32 = 0xffffu;

// Whether the asset's technique is one of these.
fn uses_technique(asset: u32, bits: u32) -> bool {
    return (TECHNIQUES & bits) != 0u && ((TECHNIQUES & ~bits) == 0u || ((bits >> assets[asset].technique) & 1u) != 0u);
}

// The instance as its impostor stands: a technique may turn it and scale it about its centre.
// With `single`, it is about to be drawn as one flat tile.
fn technique_pose(instance: Instance, single: bool) -> Instance {
    let asset = instance.asset;
    @if(!VIEW_ATLASES_ONLY) if uses_technique(asset, BILLBOARD) {
        return pose_billboard(instance);
    }
    @if(!VIEW_ATLASES_ONLY) if uses_technique(asset, RING | SIX_VIEW | SIX_VIEW_SINGLE | TRUE_IMPOSTOR | CROSSED_CARDS) {
        let eye = normalize(normalize(toward_eye(instance.center)) * inverse_rows(instance.world_from_object));
        if uses_technique(asset, CROSSED_CARDS) {
            return pose_crossed_cards(instance, eye, single);
        }
        if uses_technique(asset, SIX_VIEW_SINGLE) {
            return pose_six_view_single(instance, eye, single);
        }
        if single && uses_technique(asset, RING) {
            return pose_ring(instance, assets[asset].parameters.x, eye, 1.0);
        }
        if single {
            return turned_to_eye(instance, face_normal(largest_face(asset, eye)), eye, 1.0);
        }
    }
    return instance;
}

// The posed asset's tiles that show it from a unit direction in object space. With `single`, the one tile
// that best stands for it as a flat picture: splats draw that, whatever the technique.
fn technique_views(asset: u32, direction: vec3f, single: bool) -> Views {
    let parameters = assets[asset].parameters;
    let nearest = single || (assets[asset].flags & ASSET_BLENDS) == 0u;
    var views = Views(vec3(0u), vec3(1.0, 0.0, 0.0));
    if uses_technique(asset, HEMI_OCTAHEDRAL) {
        views = hemi_octahedral_views(parameters.x, direction);
    } else if uses_technique(asset, OCTAHEDRAL) {
        views = octahedral_views(parameters.x, direction);
    } else if uses_technique(asset, AZIMUTH_ELEVATION) {
        views = azimuth_elevation_views(parameters.x, parameters.y, direction, nearest);
    }
    @if(!VIEW_ATLASES_ONLY) if uses_technique(asset, RING) {
        views = ring_views(parameters.x, direction, nearest);
    } else if uses_technique(asset, SIX_VIEW | SIX_VIEW_SINGLE | TRUE_IMPOSTOR) {
        views.tiles.x = nearest_face(direction);
    } else if uses_technique(asset, CROSSED_CARDS) {
        views.tiles.x = u32(largest_of_ring(asset, 2.0 * parameters.x, direction));
    }
    views = heaviest_first(views);
    if nearest {
        views = Views(views.tiles.xxx, vec3(1.0, 0.0, 0.0));
    }
    return views;
}

// How far a direction is from the one that these views stand for.
fn technique_view_error(asset: u32, views: Views, direction: vec3f) -> vec3f {
    if uses_technique(asset, VIEW_ATLASES) {
        return view_error(capture_axes(views.tiles), views.weights, direction);
    }
    return vec3(0.0);
}

// False only if rays within a texel of this one, at the given coarse mip, meet nothing. True is always safe.
fn technique_may_cover(card: Card, ray: Ray, mip: u32) -> bool {
    return !uses_technique(card_asset(card), VIEW_ATLASES) || view_atlas_may_cover(card, ray, mip);
}

// What an object-space ray meets.
fn technique_trace(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    @if(!VIEW_ATLASES_ONLY) if uses_technique(asset, RING) {
        return trace_ring(card, ray);
    }
    @if(!VIEW_ATLASES_ONLY) if uses_technique(asset, SIX_VIEW) {
        return trace_six_view(card, ray);
    }
    @if(!VIEW_ATLASES_ONLY) if uses_technique(asset, SIX_VIEW_SINGLE) {
        return trace_six_view_single(card, ray);
    }
    @if(!VIEW_ATLASES_ONLY) if uses_technique(asset, TRUE_IMPOSTOR) {
        return trace_true_impostor(card, ray);
    }
    @if(!VIEW_ATLASES_ONLY) if uses_technique(asset, BILLBOARD) {
        return trace_billboard(card, ray);
    }
    @if(!VIEW_ATLASES_ONLY) if uses_technique(asset, CROSSED_CARDS) {
        return trace_crossed_cards(card, ray);
    }
    if uses_technique(asset, VIEW_ATLASES) {
        return trace_view_atlas(card, ray);
    }
    return Hit();
}

// The share of a hit's coverage that is left when a mesh or the ground lies `gap` deeper along the world ray.
fn technique_fade(card: Card, ray: Ray, gap: f32) -> f32 {
    @if(!VIEW_ATLASES_ONLY) if uses_technique(card_asset(card), BILLBOARD) {
        return billboard_fade(card_asset(card), min(gap, 1e9) * length(object_ray(card, ray).direction));
    }
    return 1.0;
}

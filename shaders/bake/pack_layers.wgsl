// Gathers the depths of four peeled layers into one tile of the normal plane, at every mip, so that a march reads
// them at once. A depth of 1 stands for no layer. `techniques/true_impostor.wgsl` gives the order of the tiles.

import package::rules::views::PAGE_SIZE;
import package::shared::batch::batch;

@group(0) @binding(8) var<storage, read_write> albedo_sheet: array<u32>;
@group(0) @binding(9) var<storage, read_write> normal_sheet: array<u32>;

fn sheet_index(tile: u32, mip: u32, texel: vec2u) -> u32 {
    let columns = PAGE_SIZE / batch.tile_size;
    let at = vec2(tile % columns, tile / columns) * (batch.tile_size >> mip) + texel;
    return batch.mips[mip].y + at.y * batch.mips[mip].w + at.x;
}

// One thread per texel, and one layer of workgroups for each tile that is written, from `batch.first_tile` on.
@compute @workgroup_size(8, 8)
fn pack_depths(@builtin(global_invocation_id) id: vec3u) {
    for (var mip = 0u; mip <= batch.last_mip && all(id.xy < vec2(batch.tile_size >> mip)); mip++) {
        // A solid's smaller mips are point-sampled from the first. Foliage keeps its faint texels, and is weighted by them.
        let source_mip = select(mip, 0u, batch.unfiltered != 0u);
        let source = ((2u * id.xy + 1u) << vec2(mip - source_mip)) / 2u;
        var depths = 0u;
        for (var i = 0u; i < 4u; i++) {
            let index = sheet_index(6u * (1u + id.z / 6u * 4u + i) + id.z % 6u, source_mip, source);
            let present = (albedo_sheet[index] >> 24u) > 2u;
            depths |= select(255u, min(normal_sheet[index] >> 24u, 254u), present) << (8u * i);
        }
        let index = sheet_index(batch.first_tile + id.z, mip, id.xy);
        normal_sheet[index] = depths;
        // Only so that a viewer of the atlas has something to show.
        albedo_sheet[index] = select(~depths | 0xff000000u, 0u, depths == 0xffffffffu);
    }
}

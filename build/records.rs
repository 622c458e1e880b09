//! Writes the shaders' structs and constants as Rust, so that each has one source and cannot drift.

use naga::{ArraySize, Expression, Literal, Module, ScalarKind, TypeInner};

/// The structs that Rust fills, reads or needs the size of.
const SHARED: &[&str] = &[
    "AssetRecord",
    "Batch",
    "Card",
    "CardEntry",
    "ChunkSummaries",
    "CoverRecord",
    "FieldRecord",
    "Frame",
    "Inspection",
    "KindRecord",
    "ListedCard",
    "MaterialRecord",
    "MeshDraw",
    "MeshEntry",
    "Outline",
    "Picked",
    "Plot",
    "ScreenView",
    "SplatJob",
    "Square",
    "SquareCard",
    "Strip",
    "Summary",
    "Tally",
    "TileLook",
    "TileRecord",
    "Totals",
    "Walk",
];

fn rust_type(module: &Module, inner: &TypeInner) -> String {
    let scalar = |kind| if kind == ScalarKind::Float { "f32" } else { "u32" };
    match *inner {
        TypeInner::Scalar(value) => scalar(value.kind).into(),
        TypeInner::Vector { size, scalar: value } => format!("[{}; {}]", scalar(value.kind), size as u8),
        // A column of three is padded to four.
        TypeInner::Matrix { columns, rows, .. } => {
            format!("[[f32; {}]; {}]", (rows as u8).next_power_of_two(), columns as u8)
        }
        TypeInner::Array { base, size: ArraySize::Constant(count), .. } => {
            format!("[{}; {count}]", rust_type(module, &module.types[base].inner))
        }
        _ => (module.types.iter().find(|(_, ty)| ty.inner == *inner).and_then(|(_, ty)| ty.name.clone()))
            .unwrap_or_else(|| panic!("a shared struct holds a {inner:?}")),
    }
}

/// Each shared struct's name and definition, with its padding spelt out and its offsets asserted.
pub fn structs(module: &Module) -> Vec<(String, String)> {
    let definition = |ty: &naga::Type| {
        let name = ty.name.as_deref().filter(|name| SHARED.contains(name))?;
        let TypeInner::Struct { members, span } = &ty.inner else { return None };
        let (mut fields, mut checks) = (String::new(), format!("size_of::<{name}>() == {span}"));
        let ends = members.iter().skip(1).map(|member| member.offset).chain([*span]);
        for (member, end) in members.iter().zip(ends) {
            let (field, inner) = (member.name.as_deref()?, &module.types[member.ty].inner);
            fields += &format!("pub {field}: {},", rust_type(module, inner));
            checks += &format!(" && std::mem::offset_of!({name}, {field}) == {}", member.offset);
            let gap = end - member.offset - inner.size(module.to_ctx());
            if gap > 0 {
                fields += &format!("pub padding_{end}: [u32; {}],", gap / 4);
            }
        }
        let derives = "#[repr(C)] #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]";
        Some((
            name.to_owned(),
            format!("{derives} pub struct {name} {{ {fields} }} const _: () = assert!({checks});\n"),
        ))
    };
    module.types.iter().filter_map(|(_, ty)| definition(ty)).collect()
}

/// The program's `u32` constants.
pub fn constants(module: &Module) -> String {
    let definition = |constant: &naga::Constant| match module.global_expressions[constant.init] {
        Expression::Literal(Literal::U32(value)) => {
            Some(format!("pub const {}: u32 = {value};", constant.name.as_ref()?))
        }
        _ => None,
    };
    module.constants.iter().filter_map(|(_, constant)| definition(constant)).collect()
}

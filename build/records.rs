//! Writes the shaders' structs and constants as Rust, so that each has one source and cannot drift.

use naga::{ArraySize, Expression, Handle, Literal, Module, ScalarKind, Type, TypeInner};

/// Adds the structs within a buffer's type that have a fixed size and no atomics. Returns whether this type is such.
fn find_plain_structs(module: &Module, ty: Handle<Type>, found: &mut Vec<Handle<Type>>) -> bool {
    match &module.types[ty].inner {
        TypeInner::Array { base, size, .. } => find_plain_structs(module, *base, found) && *size != ArraySize::Dynamic,
        TypeInner::Struct { members, .. } => {
            let is_plain = members.iter().filter(|member| !find_plain_structs(module, member.ty, found)).count() == 0;
            found.extend(is_plain.then_some(ty));
            is_plain
        }
        other => !matches!(other, TypeInner::Atomic(_)),
    }
}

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

/// The name and definition of each struct in a buffer, with its padding spelt out and its offsets asserted.
pub fn structs(module: &Module) -> Vec<(String, String)> {
    let definition = |ty: &Type| {
        let name = ty.name.as_deref()?;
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
        let derives = "#[repr(C)] #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]";
        let default = format!("impl Default for {name} {{ fn default() -> Self {{ bytemuck::Zeroable::zeroed() }} }}");
        Some((
            name.to_owned(),
            format!("{derives} pub struct {name} {{ {fields} }} {default} const _: () = assert!({checks});\n"),
        ))
    };
    let mut found = Vec::new();
    for (_, variable) in module.global_variables.iter().filter(|(_, variable)| variable.binding.is_some()) {
        find_plain_structs(module, variable.ty, &mut found);
    }
    found.into_iter().filter_map(|ty| definition(&module.types[ty])).collect()
}

/// The program's `u32` and `f32` constants.
pub fn constants(module: &Module) -> String {
    let definition = |constant: &naga::Constant| match module.global_expressions[constant.init] {
        Expression::Literal(Literal::U32(value)) => {
            Some(format!("pub const {}: u32 = {value};", constant.name.as_ref()?))
        }
        Expression::Literal(Literal::F32(value)) => {
            Some(format!("pub const {}: f32 = f32::from_bits({});", constant.name.as_ref()?, value.to_bits()))
        }
        _ => None,
    };
    module.constants.iter().filter_map(|(_, constant)| definition(constant)).collect()
}

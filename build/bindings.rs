//! Lists the resources in group 0 that each entry point uses, so that no layout is written by hand.

use naga::{
    AddressSpace, GlobalVariable, ImageClass, Module, ScalarKind, StorageAccess, TypeInner, valid::FunctionInfo,
};

fn binding_type(module: &Module, variable: &GlobalVariable, filtered: bool) -> String {
    let buffer = |ty: &str| {
        format!("Buffer {{ ty: BufferBindingType::{ty}, has_dynamic_offset: false, min_binding_size: None }}")
    };
    match (variable.space, &module.types[variable.ty].inner) {
        (AddressSpace::Uniform, _) => buffer("Uniform"),
        (AddressSpace::Storage { access }, _) => {
            buffer(&format!("Storage {{ read_only: {} }}", !access.contains(StorageAccess::STORE)))
        }
        (_, TypeInner::Sampler { .. }) => "Sampler(SamplerBindingType::Filtering)".into(),
        (_, TypeInner::Image { arrayed, class, .. }) => {
            let dimension =
                format!("view_dimension: TextureViewDimension::{}", if *arrayed { "D2Array" } else { "D2" });
            let texture = |sample: &str, multi: bool| {
                format!("Texture {{ sample_type: TextureSampleType::{sample}, multisampled: {multi}, {dimension} }}")
            };
            match *class {
                ImageClass::Sampled { kind: ScalarKind::Uint, multi } => texture("Uint", multi),
                ImageClass::Sampled { multi, .. } => texture(&format!("Float {{ filterable: {filtered} }}"), multi),
                ImageClass::Depth { multi } => texture("Depth", multi),
                ImageClass::Storage { format, .. } => format!(
                    "StorageTexture {{ access: StorageTextureAccess::WriteOnly, format: TextureFormat::{format:?}, {dimension} }}"
                ),
                ImageClass::External => panic!("no shader reads an external texture"),
            }
        }
        _ => panic!("{:?} is of a type that cannot be bound", variable.name),
    }
}

/// The `Binding`s of an entry point, as Rust.
pub fn of_entry(module: &Module, uses: &FunctionInfo) -> String {
    module
        .global_variables
        .iter()
        .filter(|(handle, _)| !uses[*handle].is_empty())
        .filter_map(|(handle, variable)| {
            let slot = variable.binding.as_ref().filter(|binding| binding.group == 0)?.binding;
            let filtered = uses.sampling_set.iter().any(|pair| pair.image == handle);
            let ty = binding_type(module, variable, filtered);
            Some(format!("Binding {{ name: {:?}, slot: {slot}, ty: BindingType::{ty} }},", variable.name.as_ref()?))
        })
        .collect()
}

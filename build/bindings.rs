//! Lists the resources in group 0 that each entry point uses, and gives each name a typed slot.

use naga::{
    AddressSpace, ArraySize, GlobalVariable, ImageClass, Module, ScalarKind, StorageAccess, TypeInner,
    valid::FunctionInfo,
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
        (_, TypeInner::Sampler { comparison: true }) => "Sampler(SamplerBindingType::Comparison)".into(),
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

/// The slot's Rust type. For a buffer, also its size before any runtime-sized array, and that array's stride.
fn slot_kind(module: &Module, variable: &GlobalVariable) -> (&'static str, [u32; 2]) {
    let inner = &module.types[variable.ty].inner;
    let (offset, last) = match inner {
        TypeInner::Sampler { .. } => return ("SamplerSlot", [0; 2]),
        TypeInner::Image { .. } => return ("TextureSlot", [0; 2]),
        TypeInner::Struct { members, .. } => {
            members.last().map_or((0, inner), |it| (it.offset, &module.types[it.ty].inner))
        }
        _ => (0, inner),
    };
    match *last {
        TypeInner::Array { size: ArraySize::Dynamic, stride, .. } => ("BufferSlot", [offset, stride]),
        _ => ("BufferSlot", [inner.size(module.to_ctx()), 0]),
    }
}

/// Every resource name in any shader. Shaders that use one name bind one resource.
#[derive(Default)]
pub struct Slots(Vec<(String, &'static str, [u32; 2])>);

impl Slots {
    fn add(&mut self, name: &str, (kind, size): (&'static str, [u32; 2])) -> usize {
        let Some(id) = self.0.iter().position(|(known, ..)| known == name) else {
            self.0.push((name.into(), kind, size));
            return self.0.len() - 1;
        };
        assert_eq!(self.0[id].1, kind, "shaders disagree on what `{name}` is");
        // A shader may declare only the start of a struct.
        self.0[id].2 = self.0[id].2.max(size);
        id
    }

    pub fn to_rust(&self) -> String {
        let constant = |(id, (name, kind, [header, stride])): (usize, &(String, &str, [u32; 2]))| {
            let size =
                if *kind == "BufferSlot" { format!("header: {header}, stride: {stride}") } else { String::new() };
            format!("pub const {}: {kind} = {kind} {{ id: {id}, {size} }};", name.to_uppercase())
        };
        let constants: String = self.0.iter().enumerate().map(constant).collect();
        format!("pub mod slot {{ use super::*; pub const COUNT: usize = {}; {constants} }}", self.0.len())
    }
}

/// The `Binding`s of an entry point, as Rust.
pub fn of_entry(module: &Module, uses: &FunctionInfo, slots: &mut Slots) -> String {
    module
        .global_variables
        .iter()
        .filter(|(handle, _)| !uses[*handle].is_empty())
        .filter_map(|(handle, variable)| {
            let index = variable.binding.as_ref().filter(|binding| binding.group == 0)?.binding;
            let filtered = uses.sampling_set.iter().any(|pair| pair.image == handle);
            let ty = binding_type(module, variable, filtered);
            let slot = slots.add(variable.name.as_ref()?, slot_kind(module, variable));
            Some(format!("Binding {{ slot: {slot}, index: {index}, ty: BindingType::{ty} }},"))
        })
        .collect()
}

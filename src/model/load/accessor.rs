//! The one checked reader of accessors.
//!
//! Bounds are checked once, on opening. Elements are then read in place and in any order, so a primitive costs only
//! the vertices that it uses, and a huge count with no data behind it allocates nothing.

use super::buffers::Buffers;
use super::report::damaged;
use super::schema::Int;
use super::slice::Slice;
use crate::Result;
use glam::{Vec3, Vec4};
use gltf::json::accessor::{self as json, ComponentType};
use gltf::json::validation::Checked;

#[derive(Clone, Copy)]
pub struct Format {
    component: ComponentType,
    normalized: bool,
    /// Components to an element.
    pub width: usize,
}

impl Format {
    pub fn of(accessor: &super::schema::Accessor) -> Result<Self> {
        let Checked::Valid(shape) = accessor.shape else { return Err(damaged("an accessor has an unknown type")) };
        let component = component_type(accessor.component_type)?;
        Ok(Self { component, normalized: accessor.normalized, width: shape.multiplicity() })
    }

    /// Brings a stored integer into the range from -1 or 0 to 1, if the accessor asks for that.
    pub fn normalize(&self, stored: f32) -> f32 {
        match self.component {
            _ if !self.normalized => stored,
            ComponentType::I8 => (stored / 127.0).max(-1.0),
            ComponentType::U8 => stored / 255.0,
            ComponentType::I16 => (stored / 32767.0).max(-1.0),
            ComponentType::U16 => stored / 65535.0,
            ComponentType::U32 | ComponentType::F32 => stored,
        }
    }

    fn element_bytes(&self) -> usize {
        self.component.size() * self.width
    }

    fn float(&self, element: &[u8], lane: usize) -> f32 {
        let bytes = &element[lane * self.component.size()..];
        self.normalize(match self.component {
            ComponentType::I8 => f32::from(bytes[0] as i8),
            ComponentType::I16 => f32::from(self.integer(bytes) as i16),
            ComponentType::F32 => f32::from_bits(self.integer(bytes)),
            _ => self.integer(bytes) as f32,
        })
    }

    fn integer(&self, bytes: &[u8]) -> u32 {
        match self.component.size() {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }
}

fn component_type(code: Int) -> Result<ComponentType> {
    Ok(match code.0 {
        json::BYTE => ComponentType::I8,
        json::UNSIGNED_BYTE => ComponentType::U8,
        json::SHORT => ComponentType::I16,
        json::UNSIGNED_SHORT => ComponentType::U16,
        json::UNSIGNED_INT => ComponentType::U32,
        json::FLOAT => ComponentType::F32,
        other => return Err(damaged(format_args!("an accessor has the unknown component type {other}"))),
    })
}

/// Elements at a fixed stride, all within their bytes.
#[derive(Clone)]
struct Run {
    bytes: Slice,
    stride: usize,
}

impl Run {
    fn new(view: &Slice, offset: Int, count: usize, stride: usize, format: Format) -> Option<Self> {
        let length = match count {
            0 => 0,
            _ => (count - 1).checked_mul(stride)?.checked_add(format.element_bytes())?,
        };
        Some(Self { bytes: view.part(offset.get(), length)?, stride })
    }

    fn element(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..]
    }
}

#[derive(Clone)]
pub struct Accessor {
    pub count: usize,
    format: Format,
    /// Absent where every element is zero.
    dense: Option<Run>,
    /// The ascending indices of the elements that are replaced, and their values.
    sparse: Option<(Vec<u32>, Run)>,
}

impl Accessor {
    pub fn open(buffers: &Buffers, index: Int) -> Result<Self> {
        let json = index.of(&buffers.root.accessors, "accessor")?;
        let (format, count) = (Format::of(json)?, json.count.get());
        let overrun = || damaged(format_args!("accessor {} reaches past the end of its data", index.0));
        let mut accessor = Self { count, format, dense: None, sparse: None };
        if let Some(view) = json.buffer_view {
            let bytes = buffers.view(view)?;
            let stride = match buffers.root.buffer_views[view.get()].byte_stride.get() {
                0 => format.element_bytes(),
                stride if stride < format.element_bytes() => {
                    return Err(damaged("a buffer view's stride is too small"));
                }
                stride => stride,
            };
            accessor.dense = Some(Run::new(bytes, json.byte_offset, count, stride, format).ok_or_else(overrun)?);
        }
        if let Some(sparse) = &json.sparse {
            let packed = |list: &super::schema::SparseList, format: Format| {
                let view = buffers.view(list.buffer_view)?;
                Run::new(view, list.byte_offset, sparse.count.get(), format.element_bytes(), format).ok_or_else(overrun)
            };
            let scalar = Format { component: component_type(sparse.indices.component_type)?, width: 1, ..format };
            let indices = packed(&sparse.indices, scalar)?;
            buffers.spend_values(sparse.count.get())?;
            let indices: Vec<_> = (0..sparse.count.get()).map(|i| scalar.integer(indices.element(i))).collect();
            if !indices.is_sorted() || indices.last().is_some_and(|&last| last as usize >= count) {
                return Err(damaged(format_args!("accessor {} has sparse indices out of order or range", index.0)));
            }
            accessor.sparse = Some((indices, packed(&sparse.values, format)?));
        }
        Ok(accessor)
    }

    /// Wraps values that a decompressor made, `width` to an element.
    #[cfg(feature = "codecs")]
    pub fn from_floats(values: &[f32], width: usize) -> Self {
        let bytes = std::rc::Rc::new(values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
        let format = Format { component: ComponentType::F32, normalized: false, width };
        let dense = Some(Run { bytes: bytes.into(), stride: format.element_bytes() });
        Self { count: values.len() / width, format, dense, sparse: None }
    }

    /// Checks that the accessor, which holds `name`, has at least `count` elements of at least `width` components.
    pub fn holding(self, name: &str, count: usize, width: usize) -> Result<Self> {
        if self.count < count || self.format.width < width {
            return Err(damaged(format_args!("{name} has too few values")));
        }
        Ok(self)
    }

    pub fn width(&self) -> usize {
        self.format.width
    }

    /// Treats integers as normalised even where the file forgets to say so, as colours and weights always are.
    pub fn normalized(mut self) -> Self {
        self.format.normalized = true;
        self
    }

    /// An element's first `N` components. Any that it lacks are 1, which suits a colour without alpha.
    pub fn floats<const N: usize>(&self, index: usize) -> [f32; N] {
        let element = self.element(index);
        std::array::from_fn(|lane| match element {
            _ if lane >= self.format.width => 1.0,
            Some(element) => self.format.float(element, lane),
            None => 0.0,
        })
    }

    pub fn vec3(&self, index: usize) -> Vec3 {
        self.floats(index).into()
    }

    pub fn vec4(&self, index: usize) -> Vec4 {
        self.floats(index).into()
    }

    /// Every element, as indices of vertices.
    pub fn indices(&self) -> Result<Vec<u32>> {
        if self.format.component == ComponentType::F32 || self.format.width != 1 {
            return Err(damaged("a mesh's indices are not single integers"));
        }
        Ok((0..self.count).map(|index| self.element(index).map_or(0, |bytes| self.format.integer(bytes))).collect())
    }

    fn element(&self, index: usize) -> Option<&[u8]> {
        if let Some((indices, values)) = &self.sparse
            && let Ok(slot) = indices.binary_search(&(index as u32))
        {
            return Some(values.element(slot));
        }
        self.dense.as_ref().map(|run| run.element(index))
    }
}

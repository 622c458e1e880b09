//! The parts of an asset that are resident only while something needs them, and where they come from.

use super::{AssetData, MAX_MIPS, Texels, damaged};
use crate::{Result, Task, model::Model};
use std::{ops::Range, pin::Pin, rc::Rc};

/// One fine mip, or the mesh with its textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Mip(u32),
    Mesh,
}

impl Detail {
    /// How many values [`Self::index`] has.
    pub const COUNT: usize = MAX_MIPS + 1;

    /// The mesh is 0, and the mips follow.
    pub fn index(self) -> usize {
        if let Self::Mip(mip) = self { mip as usize + 1 } else { 0 }
    }

    pub fn from_index(index: u32) -> Self {
        index.checked_sub(1).map_or(Self::Mesh, Self::Mip)
    }
}

#[derive(Clone)]
pub enum DetailData {
    Mip(Rc<Texels>),
    Mesh(Rc<Model>),
}

impl DetailData {
    /// The bytes that [`Self::from_bytes`] reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Mip(texels) => texels.to_bytes(),
            Self::Mesh(model) => model.to_bytes(),
        }
    }

    pub fn from_bytes(detail: Detail, bytes: &[u8]) -> Result<Self> {
        Ok(match detail {
            Detail::Mip(_) => Self::Mip(Rc::new(Texels::from_bytes(bytes)?)),
            Detail::Mesh => Self::Mesh(Rc::new(Model::from_bytes(bytes)?)),
        })
    }
}

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + 'a>>;

/// A file, or memory, from which details can be read any number of times.
pub trait DetailSource {
    /// It may pause the task before work of its own.
    fn read<'a>(&'a self, detail: Detail, task: &'a dyn Task) -> Pending<'a, DetailData>;

    /// Whether reading takes no network.
    fn is_local(&self) -> bool {
        true
    }
}

impl DetailSource for DetailData {
    fn read<'a>(&'a self, _: Detail, _: &'a dyn Task) -> Pending<'a, DetailData> {
        Box::pin(std::future::ready(Ok(self.clone())))
    }
}

/// The start of an asset, which is enough to draw it from afar.
#[derive(Clone)]
pub struct AssetHead {
    /// With only the coarse mips, and no model.
    pub data: AssetData,
    /// About how much GPU memory its mesh takes, or 0 if it has none.
    pub mesh_bytes: u64,
}

impl AssetHead {
    pub fn check(&self) -> Result<()> {
        self.data.check_mips(self.data.texels.layout.coarse_mips())
    }

    /// The rest of it, in the order of its file.
    pub fn details(&self) -> impl Iterator<Item = Detail> + use<> {
        (0..self.data.texels.mips.start).rev().map(Detail::Mip).chain((self.mesh_bytes > 0).then_some(Detail::Mesh))
    }
}

impl AssetData {
    fn check_mips(&self, mips: Range<u32>) -> Result<()> {
        if self.texels.mips == mips { self.check() } else { Err(damaged("it lacks some of its mips")) }
    }

    /// As [`Self::check`], and that it has every mip.
    pub fn check_whole(&self) -> Result<()> {
        self.check_mips(self.texels.layout.mips())
    }

    pub fn head(&self) -> AssetHead {
        let texels = Rc::new(self.texels.only(self.texels.layout.coarse_mips()));
        let mesh_bytes = self.model.as_deref().map_or(0, gpu_bytes);
        AssetHead { data: Self { texels, model: None, ..self.clone() }, mesh_bytes }
    }

    /// Adds the mesh, or the mip before its finest.
    pub fn add(&mut self, data: DetailData) -> Result<()> {
        match data {
            DetailData::Mesh(model) => self.model = Some(model),
            DetailData::Mip(mut finer) => {
                Rc::make_mut(&mut finer).append(&self.texels)?;
                self.texels = finer;
            }
        }
        Ok(())
    }
}

/// About how much GPU memory a model takes: 32 bytes a vertex, its indices, and its images with their mips.
pub fn gpu_bytes(model: &Model) -> u64 {
    let geometry = model.parts().iter().map(|part| {
        let indices = part.indices.len() + part.simplified.iter().map(|lod| lod.indices.len()).sum::<usize>();
        32 * part.vertices.len() as u64 + 4 * indices as u64
    });
    geometry.chain(model.images().iter().map(|image| image.rgba.len() as u64 * 4 / 3)).sum()
}

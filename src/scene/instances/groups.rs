//! Reading instances out, for saving and undo.

use super::edit::EDITABLE_FLAGS;
use super::tints::Color;
use super::transforms::{check_colors, check_entries, check_tints};
use super::{AssetIndex, Instance, Instances, Transforms};
use crate::Result;
use crate::scene::memory::{reserve, reserved};

/// Everything about some instances of one asset, as flat arrays in the order of `ids`.
///
/// For [`Instances::restore`], any array after `positions` may be empty, which means the defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub asset: AssetIndex,
    pub ids: Vec<u32>,
    pub positions: Vec<f64>,
    pub rotations: Vec<f32>,
    pub scales: Vec<f32>,
    /// Linear RGB multipliers.
    pub tints: Vec<f32>,
    /// Linear RGB and the mix, which is 0 for an instance without a colour. It is empty if none has one.
    pub colors: Vec<f32>,
    /// The bits that [`Instances::set_flags`] takes.
    pub flags: Vec<u8>,
}

impl Group {
    fn with_capacity(asset: AssetIndex, count: usize) -> Result<Self> {
        Ok(Self {
            asset,
            ids: reserved(count)?,
            positions: reserved(count * 3)?,
            rotations: reserved(count * 4)?,
            scales: reserved(count * 3)?,
            tints: reserved(count * 3)?,
            colors: Vec::new(),
            flags: reserved(count)?,
        })
    }

    fn push(&mut self, instance: Instance, (tint, color): ([f32; 3], Color)) -> Result<()> {
        if self.colors.is_empty() && color[3] > 0.0 {
            reserve(&mut self.colors, self.ids.capacity() * 4)?;
            self.colors.resize(self.ids.len() * 4, 0.0);
        }
        if !self.colors.is_empty() || color[3] > 0.0 {
            self.colors.extend(color);
        }
        self.ids.push(instance.id);
        self.positions.extend(instance.position.to_array());
        self.rotations.extend(instance.rotation);
        self.scales.extend(instance.scale.to_array());
        self.tints.extend(tint);
        self.flags.push(instance.flags & EDITABLE_FLAGS as u8);
        Ok(())
    }

    fn transforms(&self) -> Transforms<'_> {
        Transforms { positions: Some(&self.positions), rotations: given(&self.rotations), scales: given(&self.scales) }
    }

    pub(super) fn check(&self) -> Result<()> {
        let count = self.ids.len();
        self.transforms().check(count)?;
        given(&self.tints).map_or(Ok(()), |tints| check_tints(tints, count))?;
        given(&self.colors).map_or(Ok(()), |colors| check_colors(colors, count))?;
        let is_valid = |&[flags]: &[u8; 1]| u32::from(flags) & !EDITABLE_FLAGS == 0;
        given(&self.flags).map_or(Ok(()), |flags| check_entries("flags", flags, count, "known flags", is_valid))
    }

    pub(super) fn instance(&self, index: usize) -> Instance {
        let plain = self.transforms().apply(index, Instance::at_origin(self.ids[index], self.asset));
        let (tint, color) = self.paint(index);
        Instance { flags: self.flags.get(index).copied().unwrap_or(0), ..plain }.painted(tint, color)
    }

    pub(super) fn paint(&self, index: usize) -> ([f32; 3], Color) {
        let tint = self.tints.as_chunks().0.get(index).copied().unwrap_or([1.0; 3]);
        (tint, self.colors.as_chunks().0.get(index).copied().unwrap_or_default())
    }
}

fn given<T>(values: &[T]) -> Option<&[T]> {
    (!values.is_empty()).then_some(values)
}

impl Instances {
    /// These instances in the order given, or all in the order of their ids, in groups of rising asset index.
    pub fn read(&self, ids: Option<&[u32]>) -> Result<Vec<Group>> {
        let mut counts: Vec<usize> = self.assets.iter().map(|asset| asset.usage.count).collect();
        let slots = match ids {
            Some(ids) => {
                let slots = self.slots_of(ids)?;
                counts.fill(0);
                slots.iter().for_each(|&slot| counts[usize::from(self.instance(slot).asset)] += 1);
                slots
            }
            None => {
                let mut slots = reserved(self.len)?;
                slots.extend(self.ids.slots());
                slots
            }
        };
        let empty_groups = counts.iter().enumerate().map(|(asset, &n)| Group::with_capacity(asset as AssetIndex, n));
        let mut groups = empty_groups.collect::<Result<Vec<_>>>()?;
        for instance in slots.into_iter().map(|slot| self.instance(slot)) {
            groups[usize::from(instance.asset)].push(instance, self.tints.get(&instance))?;
        }
        groups.retain(|group| !group.ids.is_empty());
        Ok(groups)
    }
}

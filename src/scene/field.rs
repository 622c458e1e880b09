//! Numbers that vary over the ground, and say where and how a scatter's instances stand.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use glam::DVec2;

use super::TiledFields;
use super::raster::{MAX_VALUE, Raster};
use crate::{Error, Result};

/// A number at each x and z.
#[derive(Clone)]
pub enum Field {
    Raster(Raster),
    /// It is asked only about places where an instance may stand, in no stated order and perhaps more than once.
    Function(Rc<dyn Fn(f64, f64) -> Result<f32>>),
    /// A layer of the tiles that a cover is fed. It has no data where no tile has come.
    Tiled(Rc<RefCell<TiledFields>>, usize),
}

impl Field {
    pub fn function(value: impl Fn(f64, f64) -> f32 + 'static) -> Self {
        Self::Function(Rc::new(move |x, z| Ok(value(x, z))))
    }

    pub fn raster(&self) -> Option<&Raster> {
        if let Self::Raster(raster) = self { Some(raster) } else { None }
    }

    pub(super) fn check(&self, role: Role) -> Result<()> {
        let invalid =
            self.raster().and_then(|raster| raster.range().into_iter().find(|value| !role.range().contains(value)));
        invalid.map_or(Ok(()), |value| Err(role.refuse(value, "in places")))
    }

    /// The value at a point, or NaN where there is no data. A raster's values have all been checked already.
    #[inline]
    pub(super) fn at(&self, point: DVec2, role: Role) -> Result<f32> {
        match self {
            Self::Raster(raster) => Ok(raster.surface(point).0),
            Self::Tiled(tiles, layer) => Ok(tiles.borrow().surface(point, *layer).map_or(f32::NAN, |it| it.0)),
            Self::Function(function) => {
                let place = || format!("at x = {:.2}, z = {:.2}", point.x, point.y);
                let value = function(point.x, point.y).map_err(|error| {
                    Error::new(error.code, format!("`{}` failed {}: {}", role.name(), place(), error.message))
                })?;
                if role.range().contains(&value) { Ok(value) } else { Err(role.refuse(value, &place())) }
            }
        }
    }
}

impl From<Raster> for Field {
    fn from(raster: Raster) -> Self {
        Self::Raster(raster)
    }
}

/// Rasters are equal by their contents. Other fields are equal only to their clones.
impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Raster(own), Self::Raster(other)) => own == other,
            (Self::Function(own), Self::Function(other)) => Rc::ptr_eq(own, other),
            (Self::Tiled(own, layer), Self::Tiled(other, other_layer)) => {
                Rc::ptr_eq(own, other) && layer == other_layer
            }
            _ => false,
        }
    }
}

impl std::fmt::Debug for Field {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Raster(_) => "Raster",
            Self::Function(_) => "Function",
            Self::Tiled(..) => "Tiled",
        })
    }
}

/// The fields of a scatter or a cover.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields {
    /// Heights in metres, in place of the terrain's. Nothing is drawn for it.
    pub ground: Option<Field>,
    /// The share of cells that are filled, from 0 to 1.
    pub mask: Option<Field>,
    /// One for each rule, or none.
    pub rules: Vec<RuleFields>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RuleFields {
    /// How much of its weight the asset has, from 0 to 1.
    pub mask: Option<Field>,
    /// Multiplies its scale, by up to 1000. At 0 nothing stands.
    pub size: Option<Field>,
}

/// What a field is used for. A rule's carries the rule's index.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Ground,
    Mask,
    RuleMask(usize),
    Size(usize),
}

impl Role {
    pub fn name(self) -> String {
        match self {
            Self::Ground => "ground".into(),
            Self::Mask => "mask".into(),
            Self::RuleMask(index) => format!("rules[{index}].mask"),
            Self::Size(index) => format!("rules[{index}].size"),
        }
    }

    fn range(self) -> RangeInclusive<f32> {
        match self {
            Self::Ground => -MAX_VALUE..=MAX_VALUE,
            Self::Mask | Self::RuleMask(_) => 0.0..=1.0,
            Self::Size(_) => 0.0..=1e3,
        }
    }

    fn refuse(self, value: f32, place: &str) -> Error {
        let (min, max) = self.range().into_inner();
        Error::argument(&self.name(), format!("must be a number from {min} to {max}, and is {value} {place}"))
    }
}

impl Fields {
    /// Each that is given.
    pub(super) fn all(&self) -> impl Iterator<Item = (Role, &Field)> {
        let of_rules = (self.rules.iter().enumerate())
            .flat_map(|(index, rule)| [(Role::RuleMask(index), &rule.mask), (Role::Size(index), &rule.size)]);
        let own = [(Role::Ground, &self.ground), (Role::Mask, &self.mask)];
        own.into_iter().chain(of_rules).filter_map(|(role, field)| Some((role, field.as_ref()?)))
    }

    pub(super) fn check(&self, rule_count: usize) -> Result<()> {
        if ![0, rule_count].contains(&self.rules.len()) {
            return Err(Error::argument("fields.rules", "must hold one entry for each rule, or none"));
        }
        self.all().try_for_each(|(role, field)| field.check(role))
    }
}

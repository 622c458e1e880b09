//! What shows at a point of a view's last frame.

use super::{Asset, Birnam, State, View, views::Purpose};
use crate::{
    Error, Result,
    scene::{CoverId, Spot},
    webgpu::render::PickReadback,
};
use glam::{DVec2, DVec3, IVec2};
use serde::Serialize;

const PICK_ATTEMPTS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Pick {
    pub id: u32,
    pub position: DVec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub target: PickTarget,
    /// Where the ray met it.
    pub position: DVec3,
    /// The instance's own position. On the ground, it is `position`.
    pub base: DVec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PickTarget {
    Instance(u32),
    /// [`Birnam::take`] gives it an id.
    Cover {
        cover: CoverId,
        cell: IVec2,
        asset: Asset,
    },
    /// The terrain.
    Ground,
}

impl State {
    /// A cover's instance and its position. Nothing, if it has been erased or disposed since the GPU saw it.
    fn cover_target(&mut self, cover: CoverId, cell: IVec2) -> Option<(PickTarget, DVec3)> {
        let instance = self.query_cover(cover, Spot::Cell(cell)).ok()?.pop()?;
        Some((PickTarget::Cover { cover, cell, asset: instance.asset }, instance.position))
    }
}

impl Birnam {
    /// As [`Self::hit`], for stored instances alone.
    pub async fn pick(&self, view: View, x: f64, y: f64) -> Result<Option<Pick>> {
        Ok(match self.hit(view, x, y).await? {
            Some(Hit { target: PickTarget::Instance(id), position, .. }) => Some(Pick { id, position }),
            _ => None,
        })
    }

    /// What shows at a point of the view's last frame, with x and y from 0 to 1 from its top left.
    pub async fn hit(&self, view: View, x: f64, y: f64) -> Result<Option<Hit>> {
        if let Some((name, _)) = [("x", x), ("y", y)].into_iter().find(|(_, value)| !value.is_finite()) {
            return Err(Error::argument(name, "must be a number from 0 to 1"));
        }
        let Some((camera, size, _)) = self.state()?.backend.views.get(view)?.shown else { return Ok(None) };
        if ![x, y].iter().all(|value| (0.0..=1.0).contains(value)) {
            return Ok(None);
        }
        let point = DVec2::new(x, y) * DVec2::from(size.map(f64::from));
        self.prepare_picking().await?;
        // An edit meanwhile can move instances between slots, so the answer counts only if there was none.
        // Under constant editing, it is enough that the slot's instance still lies where the GPU saw one.
        for attempt in 0..PICK_ATTEMPTS {
            let (found, revision) = {
                let mut state = self.state()?;
                state.finish_uploads()?;
                let (scene, input, entry) = state.stage(view)?;
                (
                    entry.renderer(Purpose::Pick, scene)?.pick(scene, &input, &camera, size, point)?,
                    input.instances.revision(),
                )
            };
            let Some((readback, position)) = found.await? else { return Ok(None) };
            let mut state = self.state()?;
            let instances = &state.world.instances;
            let target = match readback {
                PickReadback::Ground => Some((PickTarget::Ground, position)),
                PickReadback::Cell(cover, cell) => state.cover_target(cover, cell),
                PickReadback::Slot(slot)
                    if instances.revision() == revision || (attempt > 0 && instances.slot_reaches(slot, position)) =>
                {
                    instances.id_at(slot).and_then(|id| Some((PickTarget::Instance(id), instances.position_of(id)?)))
                }
                PickReadback::Slot(_) => continue,
            };
            return Ok(target.map(|(target, base)| Hit { target, position, base }));
        }
        Ok(None)
    }
}

//! The scratch buffers and textures that all views of a scene share. Frames are submitted in turn, so none overlap.

use super::graph::{SCRATCH_LABEL, ScratchNeeds};
use crate::{
    Result,
    webgpu::device::{
        Bindings, Buffer, Gpu, Texture,
        shaders::{BufferSlot, TextureSlot, slot},
    },
};
use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};
use wgpu::BufferUsages;

/// Each resource is as large as the largest lease needs.
pub struct Scratch {
    gpu: Gpu,
    leases: RefCell<BTreeMap<u64, ScratchNeeds>>,
    next_lease: Cell<u64>,
    buffers: RefCell<Vec<(BufferSlot, Buffer)>>,
    textures: RefCell<Vec<(TextureSlot, Texture)>>,
    /// The lease whose frame the resources still hold.
    last_writer: Cell<Option<u64>>,
}

impl Scratch {
    pub fn new(gpu: &Gpu) -> Rc<Self> {
        let (leases, next_lease, buffers, textures, last_writer) = Default::default();
        Rc::new(Self { gpu: gpu.clone(), leases, next_lease, buffers, textures, last_writer })
    }

    pub fn lease(self: &Rc<Self>, needs: ScratchNeeds) -> Result<Lease> {
        let lease = Lease { scratch: self.clone(), id: self.next_lease.replace(self.next_lease.get() + 1) };
        self.leases.borrow_mut().insert(lease.id, needs);
        self.reallocate().map(|()| lease)
    }

    /// Frees the resources of the wrong size before it makes any, so that old and new never share a budget.
    fn reallocate(&self) -> Result<()> {
        let mut needs = ScratchNeeds::default();
        self.leases.borrow().values().for_each(|lease| needs.merge(lease));
        let (mut buffers, mut textures) = (self.buffers.borrow_mut(), self.textures.borrow_mut());
        let count = buffers.len() + textures.len();
        buffers.retain(|(slot, buffer)| needs.buffers.contains(&(*slot, buffer.size())));
        textures.retain(|(slot, texture)| needs.textures.contains(&(*slot, texture.spec)));
        if buffers.len() + textures.len() < count {
            self.last_writer.set(None);
        }
        for (slot, bytes) in needs.buffers {
            if buffers.iter().all(|(known, _)| *known != slot) {
                buffers.push((
                    slot,
                    self.gpu.buffer(SCRATCH_LABEL, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?,
                ));
            }
        }
        for (slot, spec) in needs.textures {
            if textures.iter().all(|(known, texture)| (*known, texture.spec) != (slot, spec)) {
                textures.push((slot, self.gpu.texture(spec)?));
            }
        }
        Ok(())
    }
}

/// One view's share of the scratch resources. Dropping it shrinks them to what the other views need.
pub struct Lease {
    scratch: Rc<Scratch>,
    id: u64,
}

impl Lease {
    pub fn bind(&self, bindings: &mut Bindings) {
        for (slot, buffer) in self.scratch.buffers.borrow().iter() {
            bindings.set(*slot, buffer);
            if *slot == slot::COUNTERS {
                // Passes that only read the counters declare them without atomics, under another name.
                bindings.set(slot::TOTALS, buffer);
            }
        }
        let own = &self.scratch.leases.borrow()[&self.id].textures;
        for (slot, texture) in self.scratch.textures.borrow().iter() {
            if own.iter().any(|(known, spec)| known == slot && spec.is_like(&texture.spec)) {
                bindings.set(*slot, texture);
            }
        }
    }

    pub fn is_for(&self, needs: &ScratchNeeds) -> bool {
        self.scratch.leases.borrow()[&self.id] == *needs
    }

    /// Whether the resources still hold what this view last drew.
    pub fn is_intact(&self) -> bool {
        self.scratch.last_writer.get() == Some(self.id)
    }

    pub fn mark_written(&self) {
        self.scratch.last_writer.set(Some(self.id));
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.scratch.leases.borrow_mut().remove(&self.id);
        // The other leases fitted the budget before, so this cannot fail.
        self.scratch.reallocate().unwrap_or_default();
    }
}

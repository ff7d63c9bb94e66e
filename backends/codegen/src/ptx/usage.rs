//! What a kernel does that limits how its launch may be arranged, and what may be promised about its pointers.

use crate::llvm::{Function, Place, Value};
use crate::primitive::{BARRIER, GROUP_ID, LOCAL_ID, LOCAL_SIZE, NUM_GROUPS};

/// The primitives whose answers depend on how work-items are grouped.
const GROUP_PRIMITIVES: [&str; 5] = [LOCAL_ID, LOCAL_SIZE, GROUP_ID, NUM_GROUPS, BARRIER];

pub struct Usage {
    /// It can tell one work-group from another.
    pub sees_groups: bool,
    /// A work-item may read what another has written.
    communicates: bool,
    never_written: Vec<bool>,
    restricted: Vec<bool>,
}

impl Usage {
    /// Of a kernel whose attributes have been inferred.
    pub fn of(kernel: Function) -> Self {
        let instructions = kernel.instructions();
        let any = |test: &dyn Fn(Value) -> bool| instructions.iter().copied().any(test);
        let parameters_with = |names: &[&str]| {
            let has = |index| names.iter().any(|name| kernel.has_attribute(Place::Parameter(index), name));
            (0..kernel.parameters().len()).map(has).collect()
        };
        Self {
            sees_groups: any(&|value| GROUP_PRIMITIVES.iter().any(|name| value.calls(name))),
            communicates: any(&|value| value.calls(BARRIER) || value.is_atomic() || value.is_volatile()),
            never_written: parameters_with(&["readonly", "readnone"]),
            restricted: parameters_with(&["noalias"]),
        }
    }

    /// Whether a pointer parameter may be `noalias`, given whether the launch says that no other reaches its bytes.
    ///
    /// LLVM takes `noalias` to hold across barriers, although other threads write through the same parameter.
    pub fn allows_noalias(&self, index: usize, exclusive: bool) -> bool {
        (exclusive || self.restricted[index]) && (self.never_written[index] || !self.communicates)
    }
}

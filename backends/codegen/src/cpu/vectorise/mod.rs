//! The vectoriser: turns a function that runs one work-item into one that runs several neighbours on SIMD lanes.
//!
//! The new function takes the same parameters, those of its first lane. Values that are the same in all lanes stay
//! scalar, and so do the branches on them. No code runs unless at least one lane is active in it, which makes it safe
//! to load or divide once for all. Whatever crosses a block is kept in a variable, for LLVM to promote afterwards,
//! so a block can be emitted twice: once for all lanes and once under a mask.

mod control;
mod lanes;
mod linear;
mod memory;
mod serial;
mod shuffle;
mod transpose;
mod values;
mod widen;

pub use memory::Access;
pub use serial::combinable;
pub use widen::is_widened;

use indexmap::IndexMap;

use self::values::{Lanes, Variables};
use super::processor::Simd;
use crate::analysis::Divergence;
use crate::llvm::{Builder, Function, Layout, Type, Value};

/// Marks a masked access that has at least one active lane.
pub const SOME_LANE: &str = "some-lane";
/// Marks a gather or a scatter that only runs where a guard has failed.
pub const RARE: &str = "rare";

/// The lanes that are active. Where code runs under a mask, it is never empty.
#[derive(Clone, Copy, PartialEq)]
enum Mask {
    Full,
    Partial(Value),
}

struct Vectoriser<'a> {
    build: Builder,
    divergence: &'a Divergence,
    /// Whether an access has a place of its own in every lane, active or not.
    is_own: &'a dyn Fn(Value) -> bool,
    layout: Layout,
    width: usize,
    simd: Simd,
    parameters: IndexMap<Value, Value>,
    /// The values of the block that is being emitted.
    current: IndexMap<Value, Lanes>,
    variables: Variables,
    /// How many more instructions may be emitted before all-lanes copies of the code are given up.
    budget: usize,
}

/// Fills `vector`, an empty function of the same type as `scalar`. `divergence` describes `scalar`.
pub fn vectorise(
    scalar: Function,
    vector: Function,
    divergence: &Divergence,
    width: usize,
    simd: Simd,
    is_own: &dyn Fn(Value) -> bool,
) {
    let mut vectoriser = Vectoriser {
        build: Builder::at_end(vector.append_block("entry")),
        divergence,
        is_own,
        layout: scalar.layout(),
        width,
        simd,
        parameters: scalar.parameters().into_iter().zip(vector.parameters()).collect(),
        current: IndexMap::new(),
        variables: Variables::default(),
        budget: 3 * scalar.instructions().len() + 1000,
    };
    vectoriser.declare_variables();
    vectoriser.emit_function();
}

impl Vectoriser<'_> {
    fn mask_type(&self) -> Type {
        Type::int(1).vector(self.width)
    }

    fn mask_vector(&self, mask: Mask) -> Value {
        match mask {
            Mask::Full => self.mask_type().constant(1),
            Mask::Partial(lanes) => lanes,
        }
    }
}

//! The documents that cross the boundary as JSON. Unknown keys are ignored and missing ones take their default, so
//! either side may be the newer. For the same reason a struct literal ends in `..Default::default()`: see [`More`].

mod compile;
mod device;
mod metrics;
mod options;
mod shape;
mod signature;

pub use compile::*;
pub use device::*;
pub use metrics::*;
pub use options::*;
pub use shape::*;
pub use signature::*;

/// Stands for the fields that later releases add to a struct. A hidden field of this type makes every literal end in
/// `..Default::default()`, so that it still compiles then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct More;

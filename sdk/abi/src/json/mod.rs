//! The documents that cross the boundary as JSON. Unknown keys are ignored and missing ones take their default, so
//! either side may be the newer.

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

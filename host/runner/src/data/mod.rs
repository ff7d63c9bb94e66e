//! The contents of buffers: how they are made, read from files and compared. Nothing here knows a device.

mod compare;
mod content;
mod dtype;
mod fill;
mod lookalike;
pub(crate) mod npy;
mod number;
pub(crate) mod random;
mod recode;
mod transpose;

pub(crate) use compare::{Comparison, Tolerance};
pub(crate) use content::Content;
pub(crate) use dtype::Dtype;
pub(crate) use fill::{Fill, Pattern};
pub(crate) use lookalike::lookalike;
pub(crate) use number::Number;

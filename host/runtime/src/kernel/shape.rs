//! Turns launches into the shapes that kernels are specialised for, and keeps the number of shapes small.

use std::collections::HashMap;
use std::hash::Hash;

use kernmux_abi::Sampler;
use kernmux_abi::json::{ArgumentFact, Shape, Signature};

use super::WorkRange;
use crate::{Placement, Result};

/// More alignment than the widest vector's gains nothing, and would tie a variant to one device.
pub(crate) const USEFUL_ALIGNMENT: u64 = 64;

/// The most variants of one kernel that one batch of launches makes.
const BATCH_VARIANTS: usize = 4;

/// What a compiler may be told about an argument. It needs no device.
#[derive(Clone, Copy, Debug)]
pub enum Known<'a> {
    /// A buffer that lies here.
    Buffer(Placement),
    /// A value with these bytes.
    Value(&'a [u8]),
    /// This many bytes of local memory.
    Local(u64),
    /// A null pointer.
    Null,
    /// A sampler.
    Sampler(Sampler),
    /// An image, or a value that will change.
    Nothing,
}

/// The shape of a launch that is planned with no device, for [`Module::create_binary_for`](crate::Module::create_binary_for). It takes
/// allocations to be aligned to 64 bytes; on a device that promises less, the general variant runs.
pub fn launch_shape(signature: &Signature, range: WorkRange, arguments: &[Known<'_>]) -> Result<Shape> {
    let range = range.meeting(signature.required_local_size)?;
    Ok(shape(&signature.name, &range, arguments, USEFUL_ALIGNMENT))
}

/// `alignment` is that of an allocation's start, and a power of two.
pub(crate) fn shape(kernel: &str, range: &WorkRange, arguments: &[Known<'_>], alignment: u64) -> Shape {
    let users = |place: &Placement| {
        arguments.iter().filter(|other| matches!(other, Known::Buffer(other) if other.overlaps(place))).count()
    };
    let fact = |argument: &Known| match argument {
        Known::Buffer(place) => ArgumentFact::Buffer {
            alignment: 1 << (place.offset | alignment).trailing_zeros(),
            exclusive: !place.shared && users(place) == 1,
            max_bytes: place.size,
        },
        Known::Value(bytes) => ArgumentFact::Value { bytes: bytes.to_vec() },
        Known::Sampler(sampler) => ArgumentFact::Value { bytes: sampler.0.to_le_bytes().into() },
        Known::Local(bytes) => ArgumentFact::Local { bytes: *bytes },
        Known::Null => ArgumentFact::Null,
        Known::Nothing => ArgumentFact::Unknown,
    };
    let sizes = range.sizes();
    Shape {
        kernel: kernel.to_owned(),
        dimensions: Some(sizes.dimensions),
        global: Some(sizes.global),
        local: Some(sizes.local),
        offset: Some(sizes.offset),
        arguments: arguments.iter().map(fact).collect(),
    }
}

pub(crate) fn is_general(shape: &Shape) -> bool {
    *shape == Shape::general(&shape.kernel)
}

/// A few shapes for each kernel, which between them admit all of `shapes`. Arguments are given up before ranges, and
/// global sizes before local ones. The order is that of first appearance, so that the cache key is stable.
pub(crate) fn condense(shapes: impl IntoIterator<Item = Shape>) -> Vec<Shape> {
    let condense_kernel = |shapes: Vec<Shape>| {
        let mut shapes = joined(shapes, Shape::clone);
        if shapes.len() > BATCH_VARIANTS {
            shapes = joined(shapes, |shape| (shape.dimensions, shape.global, shape.local));
        }
        if shapes.len() > BATCH_VARIANTS {
            shapes = joined(shapes, |shape| shape.local);
        }
        if shapes.len() > BATCH_VARIANTS {
            shapes = joined(shapes, |_| ());
        }
        shapes
    };
    grouped(shapes, |shape| shape.kernel.clone()).into_iter().flat_map(condense_kernel).collect()
}

fn joined<K: Eq + Hash>(shapes: Vec<Shape>, key: impl Fn(&Shape) -> K) -> Vec<Shape> {
    let groups = grouped(shapes, key).into_iter();
    groups.filter_map(|group| group.into_iter().reduce(|all, shape| all.join(&shape))).collect()
}

/// Groups in the order of their first items.
pub(crate) fn grouped<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<T>>::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(item);
    }
    groups
}

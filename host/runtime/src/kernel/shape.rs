//! Turns launches into the shapes that kernels are specialised for, and keeps the number of shapes small.

use std::hash::Hash;

use kernmux_abi::Sampler;
use kernmux_abi::json::{ArgumentFact, Shape, Signature};

use super::WorkRange;
use crate::group::grouped;
use crate::{Placement, Result};

/// More alignment than the widest vector's gains nothing, and would tie a variant to one device.
pub(crate) const USEFUL_ALIGNMENT: u64 = 64;

/// The most variants of one kernel that one batch of launches makes.
const BATCH_VARIANTS: usize = 4;

/// What a compiler may be told about an argument. It needs no device.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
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
        ..Shape::default()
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn buffer(allocation: usize, offset: u64, size: u64) -> Known<'static> {
        Known::Buffer(Placement { allocation, offset, size, shared: false })
    }

    fn facts(arguments: &[Known], alignment: u64) -> Vec<(u64, bool)> {
        let pick = |fact| match fact {
            ArgumentFact::Buffer { alignment, exclusive, .. } => (alignment, exclusive),
            other => panic!("{other:?}"),
        };
        shape("k", &WorkRange::ONE, arguments, alignment).arguments.into_iter().map(pick).collect()
    }

    #[test]
    fn only_overlapping_bytes_alias() {
        let arguments = [buffer(1, 0, 12), buffer(1, 12, 5), buffer(1, 16, 4), buffer(2, 128, 4)];
        assert_eq!(facts(&arguments, 64), [(64, true), (4, false), (16, false), (64, true)]);
    }

    #[test]
    fn shared_memory_is_never_exclusive() {
        assert_eq!(
            facts(&[Known::Buffer(Placement { size: 4, shared: true, ..Placement::default() })], 8),
            [(8, false)]
        );
    }

    fn launches() -> impl Strategy<Value = Vec<Shape>> {
        let launch = ("[ab]", 1..4u64, 1..7u64, 0..3u8, 0..5u64).prop_map(|(kernel, groups, local, value, offset)| {
            let range = WorkRange::new(&[groups * local], &[local], &[]).unwrap();
            shape(&kernel, &range, &[Known::Value(&[value]), buffer(1, 0, 2), buffer(1, offset, 8)], 64)
        });
        prop::collection::vec(launch, 0..40)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn few_shapes_admit_every_launch(launches in launches()) {
            let shapes = condense(launches.clone());
            prop_assert!(launches.iter().all(|launch| shapes.iter().any(|shape| shape.admits(launch))));
            prop_assert!(grouped(&shapes, |shape| &shape.kernel).iter().all(|own| own.len() <= BATCH_VARIANTS));
            prop_assert!(launches.len() > BATCH_VARIANTS || shapes.iter().all(|shape| launches.contains(shape)));
        }
    }
}

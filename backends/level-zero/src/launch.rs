//! A kernel object that is set up for one launch.

use std::ptr::null;

use kernmux_sdk::{Argument, Error, Launch, Result};

use crate::context::Context;
use crate::device::LevelZeroDevice;
use crate::driver::*;
use crate::error::check;
use crate::image::create_sampler;
use crate::memory::address_of;

pub struct PreparedLaunch {
    kernel: Owned,
    _samplers: Vec<Owned>,
    groups: [u32; 3],
}

/// Whether a launch takes shared memory, and so may follow pointers to any other.
pub fn follows_pointers(launch: &Launch<LevelZeroDevice>) -> bool {
    launch.arguments.iter().any(|argument| matches!(argument, Argument::Buffer(range) if range.buffer.is_shared()))
}

impl PreparedLaunch {
    pub fn new(context: &Context, launch: &Launch<LevelZeroDevice>) -> Result<PreparedLaunch> {
        let described = &launch.kernel.described;
        kernmux_cm::check_launch(described, launch)?;
        PreparedLaunch::bind(context, launch)
            .map_err(|error| error.about(format_args!("kernel `{}`", described.signature.name)))
    }

    fn bind(context: &Context, launch: &Launch<LevelZeroDevice>) -> Result<PreparedLaunch> {
        let kernel = launch.kernel.instantiate()?;
        let mut samplers = Vec::new();
        for (index, argument) in (0..).zip(&launch.arguments) {
            let sampler = set_argument(context, &kernel, index, argument);
            samplers.extend(sampler.map_err(|error| error.about(format_args!("argument {index}")))?);
        }
        if follows_pointers(launch) {
            // SAFETY: the kernel is alive, and only this thread has it.
            unsafe { call!(zeKernelSetIndirectAccess(kernel.raw(), INDIRECT_SHARED)) }?;
        }
        set_offset(&kernel, launch.range.offset)?;
        let [x, y, z] = group_size(&kernel, launch)?;
        // SAFETY: as above.
        unsafe { call!(zeKernelSetGroupSize(kernel.raw(), x, y, z)) }?;
        let groups = group_counts(launch.range.global, [x, y, z], context.adapter.max_group_count)?;
        Ok(PreparedLaunch { kernel, _samplers: samplers, groups })
    }

    /// # Safety
    /// - `list` is open, and `signal` is null or an event.
    /// - This and its arguments last as long as the list.
    pub unsafe fn append(&self, list: Raw, signal: Raw) -> Result<()> {
        // SAFETY: the caller's duty.
        unsafe { call!(zeCommandListAppendLaunchKernel(list, self.kernel.raw(), &self.groups, signal, 0, null())) }
    }
}

/// Returns the sampler that had to be made for the argument, if any.
fn set_argument(
    context: &Context,
    kernel: &Owned,
    index: u32,
    argument: &Argument<LevelZeroDevice>,
) -> Result<Option<Owned>> {
    // SAFETY: only this thread has the kernel, and `value` is null or has `size` bytes.
    let set = |size, value| unsafe { call!(zeKernelSetArgumentValue(kernel.raw(), index, size, value)) };
    let set_handle = |handle: Raw| set(size_of::<Raw>(), (&raw const handle).cast());
    let set_address = |address: *const u8| set(size_of_val(&address), (&raw const address).cast());
    match argument {
        Argument::Unset => Err(Error::invalid_value("Level Zero needs a value for it")),
        Argument::Value(bytes) => set(bytes.len(), bytes.as_ptr()),
        Argument::Local(size) => set(*size as usize, null()),
        Argument::Null => set(size_of::<usize>(), null()),
        Argument::Buffer(range) => set_address(address_of(range)),
        Argument::Image(image) => set_handle(image.raw()),
        Argument::Sampler(sampler) => {
            let sampler = create_sampler(context, *sampler)?;
            return set_handle(sampler.raw()).map(|()| Some(sampler));
        }
    }
    .map(|()| None)
}

fn narrow(what: &str, sizes: [u64; 3]) -> Result<[u32; 3]> {
    match sizes.map(u32::try_from) {
        [Ok(x), Ok(y), Ok(z)] => Ok([x, y, z]),
        _ => Err(Error::invalid_value(format!("the {what} {sizes:?} does not fit Level Zero's 32 bits"))),
    }
}

fn set_offset(kernel: &Owned, offset: [u64; 3]) -> Result<()> {
    if offset == [0; 3] {
        return Ok(());
    }
    let [x, y, z] = narrow("global offset", offset)?;
    let set = api()?.zeKernelSetGlobalOffsetExp;
    let set = set.ok_or_else(|| Error::unsupported("this Level Zero driver has no global offsets"))?;
    // SAFETY: the kernel is alive, and only this thread has it.
    check("zeKernelSetGlobalOffsetExp", unsafe { set(kernel.raw(), x, y, z) })
}

fn group_size(kernel: &Owned, launch: &Launch<LevelZeroDevice>) -> Result<[u32; 3]> {
    let (range, described) = (launch.range, &launch.kernel.described);
    let given = range.given_local();
    if let Some(local) = given.or(described.signature.required_local_size) {
        return narrow("local size", local);
    }
    // A CM work-item is a whole hardware thread, so a group of one wastes no lanes.
    if described.is_cm() {
        return Ok([1; 3]);
    }
    let ([width, height, depth], [mut x, mut y, mut z]) = (narrow("global size", range.global)?, [0; 3]);
    // SAFETY: the kernel is alive, and the results are writable.
    let suggested =
        unsafe { call!(zeKernelSuggestGroupSize(kernel.raw(), width, height, depth, &mut x, &mut y, &mut z)) };
    let divides = width.is_multiple_of(x) && height.is_multiple_of(y) && depth.is_multiple_of(z);
    Ok(if suggested.is_ok() && divides { [x, y, z] } else { [1; 3] })
}

fn group_counts(global: [u64; 3], local: [u32; 3], limits: [u32; 3]) -> Result<[u32; 3]> {
    if (0..3).any(|axis| !global[axis].is_multiple_of(local[axis].into())) {
        return Err(Error::invalid_value(format!(
            "the global size {global:?} is no multiple of the local size {local:?}"
        )));
    }
    let counts = [0, 1, 2].map(|axis| global[axis] / u64::from(local[axis]));
    if (0..3).any(|axis| counts[axis] > limits[axis].into()) {
        return Err(Error::invalid_value(format!("{counts:?} work-groups are more than the device's {limits:?}")));
    }
    narrow("number of work-groups", counts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launches_count_whole_groups() {
        assert_eq!(group_counts([1 << 33, 6, 1], [64, 2, 1], [u32::MAX; 3]).unwrap(), [1 << 27, 3, 1]);
        assert!(group_counts([10, 1, 1], [4, 1, 1], [9; 3]).unwrap_err().message.contains("no multiple"));
        assert!(group_counts([10, 1, 1], [1; 3], [9; 3]).unwrap_err().message.contains("more than"));
    }
}

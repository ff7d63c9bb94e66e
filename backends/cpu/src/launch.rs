//! A launch of a compiled kernel, with everything worked out that does not change from run to run.

use std::io;
use std::ops::Range;

use kernmux_codegen_client::cpu_binary::{self, Entry, KernelEntry, SCRATCH_ALIGNMENT, choose_local_size};
use kernmux_codegen_client::print::print;
use kernmux_sdk::{Argument, Error, NdRange, Result};

use crate::device::CpuDevice;
use crate::executable::CompiledKernel;
use crate::markers::Counting;
use crate::memory::Address;
use crate::workspace;

/// The local memory of one work-group.
pub const LOCAL_MEMORY_BYTES: u64 = 16 << 20;
/// For a launch that gives no local size, of a kernel that was not compiled for one.
const DEFAULT_WORK_GROUP_SIZE: u64 = 256;

/// It points at its kernel and its arguments, without keeping them alive.
pub struct PreparedLaunch {
    entry: Entry,
    launch: cpu_binary::Launch,
    arguments: Box<[u8]>,
    scratch_bytes: usize,
    units: u64,
    pub counting: Option<Counting>,
}

impl PreparedLaunch {
    pub fn new(kernel: &CompiledKernel, range: &NdRange, arguments: &[Argument<CpuDevice>]) -> Result<Self> {
        let facts = kernel.facts();
        let local = local_size(facts, range)?;
        let launch = cpu_binary::Launch {
            global: range.global,
            local,
            offset: range.offset,
            groups: [0, 1, 2].map(|dimension| range.global[dimension] / local[dimension]),
            units: facts.units(range.global, local),
            dimensions: range.dimensions.into(),
            print,
        };
        let units = launch.units.into_iter().try_fold(1, u64::checked_mul).ok_or_else(|| {
            Error::invalid_value(format!("the global size {:?} has more than 2^64 work-items", range.global))
        })?;
        check_local_memory(facts, arguments)?;
        let mut scratch_bytes = facts.scratch_bytes(local);
        let arguments = pack(facts, arguments, &mut scratch_bytes)?;
        let counting = Counting::new(facts, launch.units);
        Ok(Self { entry: kernel.entry, launch, arguments, scratch_bytes: scratch_bytes as usize, units, counting })
    }

    pub fn units(&self) -> u64 {
        self.units
    }

    /// How many work-groups' worth of items the first `units` hold. A unit need not be one work-group.
    pub fn groups_before(&self, units: u64) -> u64 {
        let groups = self.launch.groups.into_iter().fold(1, u64::saturating_mul);
        (u128::from(units) * u128::from(groups) / u128::from(self.units)) as u64
    }

    /// # Safety
    /// The kernel and the arguments given to [`Self::new`] are alive, and `units` is a part of the launch's.
    #[inline]
    pub unsafe fn run(&self, units: Range<u64>) -> io::Result<()> {
        // SAFETY: `new` laid everything out by the kernel's manifest.
        unsafe { workspace::run(self.entry, &self.launch, &self.arguments, self.scratch_bytes, units) }
    }

    /// [`Self::run`], which also tells how many markers the units passed.
    ///
    /// # Safety
    /// As for [`Self::run`], and `counting` is this launch's.
    pub unsafe fn run_counted(&self, counting: &Counting, units: Range<u64>) -> io::Result<u64> {
        // SAFETY: the block is the launch's own, with only the counters exchanged for as many others.
        unsafe {
            let run = |block: &[u8]| workspace::run(self.entry, &self.launch, block, self.scratch_bytes, units);
            counting.count(&self.arguments, run)
        }
    }
}

fn local_size(facts: &KernelEntry, range: &NdRange) -> Result<[u64; 3]> {
    let name = &facts.signature.name;
    let fixed = facts.local_size.or(facts.signature.required_local_size);
    let given = range.given_local();
    let local = given.or(fixed).unwrap_or_else(|| choose_local_size(range.global, DEFAULT_WORK_GROUP_SIZE));
    if let Some(fixed) = fixed.filter(|fixed| *fixed != local) {
        return Err(Error::invalid_value(format!("`{name}` was compiled for the local size {fixed:?}, not {local:?}")));
    }
    if range.global.iter().zip(local).any(|(global, local)| !global.is_multiple_of(local)) {
        let global = range.global;
        return Err(Error::invalid_value(format!(
            "`{name}` has the local size {local:?}, which does not divide {global:?}"
        )));
    }
    Ok(local)
}

fn check_local_memory(facts: &KernelEntry, arguments: &[Argument<CpuDevice>]) -> Result<()> {
    let asked = arguments.iter().fold(facts.local_memory_bytes, |sum, argument| match argument {
        Argument::Local(bytes) => sum.saturating_add(*bytes),
        _ => sum,
    });
    if asked > LOCAL_MEMORY_BYTES {
        return Err(Error::invalid_value(format!(
            "`{}` needs {asked} bytes of local memory, and the limit is {LOCAL_MEMORY_BYTES}",
            facts.signature.name
        )));
    }
    Ok(())
}

/// Lays out the argument block. Local arguments take their room from the end of `scratch_bytes`.
fn pack(facts: &KernelEntry, arguments: &[Argument<CpuDevice>], scratch_bytes: &mut u64) -> Result<Box<[u8]>> {
    let name = &facts.signature.name;
    let (given, wanted) = (arguments.len(), facts.argument_offsets.len());
    if given != wanted {
        return Err(Error::invalid_value(format!("`{name}` takes {wanted} arguments, and got {given}")));
    }
    let mut block = vec![0; facts.argument_bytes as usize].into_boxed_slice();
    for (index, (argument, &offset)) in arguments.iter().zip(&facts.argument_offsets).enumerate() {
        let bytes: &[u8] = match argument {
            Argument::Buffer(range) => &Address::of(range).pointer().expose_provenance().to_ne_bytes(),
            Argument::Image(image) => &image.descriptor().expose_provenance().to_ne_bytes(),
            Argument::Value(value) => value,
            Argument::Sampler(sampler) => &sampler.0.to_ne_bytes(),
            Argument::Local(bytes) => {
                let end = *scratch_bytes + bytes.next_multiple_of(SCRATCH_ALIGNMENT);
                &std::mem::replace(scratch_bytes, end).to_ne_bytes()
            }
            Argument::Null | Argument::Unset => &[],
        };
        let slot = block.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..bytes.len()));
        slot.ok_or_else(|| Error::invalid_value(format!("argument {index} of `{name}` is too large")))?
            .copy_from_slice(bytes);
    }
    Ok(block)
}

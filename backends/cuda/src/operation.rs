//! The steps that commands come down to. Each can go on a stream, or become a node of a graph.

use std::sync::Arc;

use kernmux_sdk::vendor::doubling_copies;
use kernmux_sdk::{Command, Result};

use crate::CudaDevice;
use crate::context::{Context, Stream};
use crate::driver::{CopyNode, Driver, Handle, SetNode, call};
use crate::launch::{self, Grid};
use crate::memory::address_of;
use crate::mirror::Mirror;

/// Holds addresses and handles that its command list keeps alive.
pub(crate) enum Operation {
    Launch(Grid),
    Copy { source: u64, destination: u64, bytes: u64 },
    SetBytes { destination: u64, value: u8, count: u64 },
    SetWords { destination: u64, value: u32, count: u64 },
    Record(Handle),
}

impl Operation {
    pub(crate) fn of_command(command: &Command<CudaDevice>, mirror: &Mirror) -> Result<Vec<Self>> {
        let copy = |source, destination, bytes| vec![Self::Copy { source, destination, bytes }];
        Ok(match command {
            Command::Launch(it) => {
                launch::grids(&it.kernel, &it.range, &it.arguments)?.into_iter().map(Self::Launch).collect()
            }
            Command::Read { source, host } => copy(address_of(source), mirror.address(host), source.size),
            Command::Write { destination: to, host } => copy(mirror.address(host), address_of(to), to.size),
            Command::Copy { source, destination } => copy(address_of(source), address_of(destination), source.size),
            Command::Fill { destination, pattern } => fill(address_of(destination), destination.size, pattern),
        })
    }

    /// # Safety
    /// What the operation refers to stays alive until the stream has finished it.
    #[inline]
    pub(crate) unsafe fn enqueue(&self, cu: &Driver, stream: &Stream) -> Result<()> {
        let stream = stream.handle();
        // SAFETY: the caller's duty.
        unsafe {
            match *self {
                Self::Launch(ref grid) => {
                    let it = grid.node();
                    let ([x, y, z], [i, j, k], none) = (it.grid, it.block, Handle::default());
                    call!(
                        cu,
                        cuLaunchKernel(it.function, x, y, z, i, j, k, it.shared_bytes, stream, it.parameters, none)
                    )
                }
                Self::Copy { source, destination, bytes } => {
                    call!(cu, cuMemcpyAsync(destination, source, bytes as usize, stream))
                }
                Self::SetBytes { destination, value, count } => {
                    call!(cu, cuMemsetD8Async(destination, value, count as usize, stream))
                }
                Self::SetWords { destination, value, count } => {
                    call!(cu, cuMemsetD32Async(destination, value, count as usize, stream))
                }
                Self::Record(event) => call!(cu, cuEventRecord(event, stream)),
            }
        }
    }

    /// Adds a node that follows `after`, and returns it.
    ///
    /// # Safety
    /// `after` holds nodes of `graph`, and what the operation refers to stays alive while the graph may run.
    pub(crate) unsafe fn add_node(&self, context: &Arc<Context>, graph: Handle, after: &[Handle]) -> Result<Handle> {
        let cu = context.enter()?;
        let mut node = Handle::default();
        let (out, count, after) = (&raw mut node, after.len(), after.as_ptr());
        // SAFETY: the caller's duty. The driver copies each description.
        unsafe {
            let set = |destination, value, element_bytes, width: u64| {
                let set = SetNode { destination, pitch: 0, value, element_bytes, width: width as usize, height: 1 };
                call!(cu, cuGraphAddMemsetNode(out, graph, after, count, &set, context.handle))
            };
            match *self {
                Self::Launch(ref grid) => call!(cu, cuGraphAddKernelNode_v2(out, graph, after, count, &grid.node())),
                Self::Copy { source, destination, bytes } => {
                    let copy = CopyNode::linear(source, destination, bytes as usize);
                    call!(cu, cuGraphAddMemcpyNode(out, graph, after, count, &copy, context.handle))
                }
                Self::SetBytes { destination, value, count } => set(destination, value.into(), 1, count),
                Self::SetWords { destination, value, count } => set(destination, value, 4, count),
                Self::Record(event) => call!(cu, cuGraphAddEventRecordNode(out, graph, after, count, event)),
            }
        }?;
        Ok(node)
    }
}

/// The GPU repeats a byte or an aligned word by itself. Any other pattern is written once, and then doubled.
fn fill(destination: u64, size: u64, pattern: &[u8]) -> Vec<Operation> {
    let byte = |index: u64| pattern[index as usize % pattern.len()];
    let word = |index| u32::from_le_bytes([0, 1, 2, 3].map(|step| byte(index + step)));
    let has_period = |period| (0..pattern.len() as u64).all(|index| byte(index) == byte(index + period));
    let holds_word = |index: u64, end| (destination + index).is_multiple_of(4) && index + 4 <= end;
    if has_period(1) {
        return vec![Operation::SetBytes { destination, value: byte(0), count: size }];
    }
    if has_period(4) && holds_word(0, size) && size.is_multiple_of(4) {
        return vec![Operation::SetWords { destination, value: word(0), count: size / 4 }];
    }
    let (mut operations, mut filled, seed) = (Vec::new(), 0, pattern.len() as u64);
    while filled < seed {
        let (at, is_word) = (destination + filled, holds_word(filled, seed));
        operations.push(match is_word {
            true => Operation::SetWords { destination: at, value: word(filled), count: 1 },
            false => Operation::SetBytes { destination: at, value: byte(filled), count: 1 },
        });
        filled += if is_word { 4 } else { 1 };
    }
    let copy = |(offset, bytes)| Operation::Copy { source: destination, destination: destination + offset, bytes };
    operations.extend(doubling_copies(seed, size).map(copy));
    operations
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn apply(operation: &Operation, memory: &mut [u8]) {
        let (destination, bytes) = match *operation {
            Operation::Copy { source, destination, bytes } => {
                (destination, memory[source as usize..][..bytes as usize].to_vec())
            }
            Operation::SetBytes { destination, value, count } => (destination, vec![value; count as usize]),
            Operation::SetWords { destination, value, count } => {
                assert!(destination.is_multiple_of(4));
                (destination, value.to_le_bytes().repeat(count as usize))
            }
            _ => unreachable!(),
        };
        memory[destination as usize..][..bytes.len()].copy_from_slice(&bytes);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_fill_repeats_its_pattern(pattern in prop::collection::vec(1..3u8, 1..9), start in 0..8usize, times in 1..40usize) {
            let size = pattern.len() * times;
            let mut memory = vec![0; start + size + 8];
            fill(start as u64, size as u64, &pattern).iter().for_each(|operation| apply(operation, &mut memory));
            prop_assert_eq!(memory, [vec![0; start], pattern.repeat(times), vec![0; 8]].concat());
        }
    }
}

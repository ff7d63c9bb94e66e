//! The steps that commands come down to. Each can go on a stream, or become a node of a graph.

use std::sync::Arc;

use kernmux_sdk::{Command, Result};

use crate::context::Context;
use crate::device::CudaDevice;
use crate::driver::{CopyNode, Driver, Handle, SetNode, call};
use crate::launch::{self, Grid};
use crate::memory::address_of;
use crate::mirror::Mirror;
use crate::stream::Stream;
use crate::transfer::fill;

/// Holds addresses and handles that its command list keeps alive.
pub enum Step {
    Launch(Grid),
    Copy { source: u64, destination: u64, bytes: u64 },
    SetBytes { destination: u64, value: u8, count: u64 },
    SetWords { destination: u64, value: u32, count: u64 },
    Record(Handle),
}

impl Step {
    pub fn of_command(command: &Command<CudaDevice>, mirror: &Mirror) -> Result<Vec<Self>> {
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
    /// What the step refers to stays alive until the stream has finished it.
    #[inline]
    pub unsafe fn enqueue(&self, cu: &Driver, stream: &Stream) -> Result<()> {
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
    /// `after` holds nodes of `graph`, and what the step refers to stays alive while the graph may run.
    pub unsafe fn add_node(&self, context: &Arc<Context>, graph: Handle, after: &[Handle]) -> Result<Handle> {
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

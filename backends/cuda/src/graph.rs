//! A chain of steps as a CUDA graph, which the GPU replays for the price of one launch.

use std::sync::Arc;

use kernmux_sdk::Result;

use crate::context::{Context, Owned};
use crate::driver::{Driver, EARLY_START_EDGE, Handle, call};
use crate::error::check;
use crate::launch::Grid;
use crate::step::Step;
use crate::stream::Stream;

pub struct Graph {
    executable: Owned,
    /// One for each step. They belong to `_template`.
    nodes: Vec<Handle>,
    _template: Owned,
}

impl Graph {
    /// # Safety
    /// What the steps refer to stays alive while the graph may run.
    pub unsafe fn new(context: &Arc<Context>, steps: &[Step], stream: &Stream) -> Result<Self> {
        // SAFETY: each object is destroyed by the call for its kind, and each node follows one of the same graph.
        unsafe {
            let template = Owned::new(context, |cu, out| call!(cu, cuGraphCreate(out, 0)), |cu| cu.cuGraphDestroy)?;
            let mut nodes = Vec::with_capacity(steps.len());
            let cu = context.enter()?;
            for (index, step) in steps.iter().enumerate() {
                let after = &nodes[index.saturating_sub(1)..];
                let node = match (&steps[..=index], cu.cuGraphAddDependencies_v2) {
                    ([.., Step::Launch(_), Step::Launch(grid)], Some(add_edge)) if grid.starts_early => {
                        let node = step.add_node(context, template.handle, &[])?;
                        let code = add_edge(template.handle, after.as_ptr(), &node, &EARLY_START_EDGE, 1);
                        check(cu, "cuGraphAddDependencies", code).map(|()| node)
                    }
                    _ => step.add_node(context, template.handle, after),
                };
                nodes.push(node?);
            }
            let instantiate = |cu: &Driver, out| call!(cu, cuGraphInstantiateWithFlags(out, template.handle, 0));
            let executable = Owned::new(context, instantiate, |cu| cu.cuGraphExecDestroy)?;
            // Otherwise the first replay would pay for the upload.
            call!(cu, cuGraphUpload(executable.handle, stream.handle()))?;
            Ok(Self { executable, nodes, _template: template })
        }
    }

    #[inline]
    pub fn launch(&self, cu: &Driver, stream: &Stream) -> Result<()> {
        // SAFETY: both objects are alive, and so, by the contract of `new`, is what the graph uses.
        unsafe { call!(cu, cuGraphLaunch(self.executable.handle, stream.handle())) }
    }

    /// Changes the launch that was made from step `index`, in place.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub unsafe fn update(&self, cu: &Driver, index: usize, grid: &Grid) -> Result<()> {
        // SAFETY: the node is this graph's, and the driver copies the parameters.
        unsafe { call!(cu, cuGraphExecKernelNodeSetParams_v2(self.executable.handle, self.nodes[index], &grid.node())) }
    }
}

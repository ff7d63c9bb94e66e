//! Turns an OpenCL-style launch into grids of blocks.

use std::ffi::c_uint;

use kernmux_codegen_client::ptx_binary::{self, Geometry, LOCAL_ALIGNMENT, MAX_GRID, MAX_LOCAL_SIZE};
use kernmux_sdk::{Argument, Error, NdRange, Result};

use crate::device::CudaDevice;
use crate::driver::{Handle, KernelNode};
use crate::executable::Kernel;
use crate::memory::address_of;

/// Far more than any launch that ends needs.
const MOST_GRIDS: u64 = 1 << 16;

/// One call of a kernel, ready for the driver.
pub struct Grid {
    function: Handle,
    /// The kernel itself waits for the launch before it.
    pub starts_early: bool,
    groups: [c_uint; 3],
    local: [c_uint; 3],
    shared_bytes: c_uint,
    _values: Vec<Vec<u8>>,
    /// The address of each of the values.
    parameters: Vec<*const u8>,
}

// SAFETY: the pointers lead into the grid's own values, which never change.
unsafe impl Send for Grid {}

impl Grid {
    /// Valid while the grid lives.
    pub fn node(&self) -> KernelNode {
        KernelNode {
            function: self.function,
            grid: self.groups,
            block: self.local,
            shared_bytes: self.shared_bytes,
            parameters: self.parameters.as_ptr(),
            ..KernelNode::default()
        }
    }
}

/// The grids of a launch: one, unless it has more work-groups along some dimension than a grid may.
pub fn grids(kernel: &Kernel, range: &NdRange, arguments: &[Argument<CudaDevice>]) -> Result<Vec<Grid>> {
    let local = local_size(kernel, range)?;
    let groups = [0, 1, 2].map(|dimension| range.global[dimension].div_ceil(local[dimension]));
    let (values, shared_bytes) = values(kernel, arguments)?;
    let starts = grid_starts(groups)?;
    if !kernel.entry.takes_geometry && starts.len() > 1 {
        return Err(Error::invalid_value(format!("{groups:?} work-groups exceed CUDA's largest grid, {MAX_GRID:?}")));
    }
    if kernel.is_foreign() && range.offset != [0; 3] {
        return Err(Error::invalid_value("a kernel from CUDA C++, PTX or a cubin cannot take a global offset"));
    }
    let grid = |first_group: [u64; 3]| {
        let mut values = values.clone();
        if kernel.entry.takes_geometry {
            let dimensions = range.dimensions.into();
            values.push(bytes_of(Geometry {
                global: range.global,
                offset: range.offset,
                groups,
                first_group,
                dimensions,
            }));
        }
        Grid {
            function: kernel.function,
            starts_early: kernel.entry.starts_early,
            groups: [0, 1, 2].map(|axis| (groups[axis] - first_group[axis]).min(MAX_GRID[axis]) as c_uint),
            local: local.map(|size| size as c_uint),
            shared_bytes: shared_bytes as c_uint,
            parameters: values.iter().map(|value| value.as_ptr()).collect(),
            _values: values,
        }
    };
    Ok(starts.into_iter().map(grid).collect())
}

fn bytes_of(geometry: Geometry) -> Vec<u8> {
    // SAFETY: it consists of integers, with no padding.
    unsafe { std::mem::transmute::<Geometry, [u8; size_of::<Geometry>()]>(geometry) }.into()
}

/// The first work-group of each grid.
fn grid_starts(groups: [u64; 3]) -> Result<Vec<[u64; 3]>> {
    let [x, y, z] = [0, 1, 2].map(|dimension| groups[dimension].div_ceil(MAX_GRID[dimension]));
    let count = x.saturating_mul(y).saturating_mul(z);
    if count > MOST_GRIDS {
        return Err(Error::invalid_value(format!("{groups:?} work-groups are too many for one launch")));
    }
    Ok((0..count).map(|at| [at % x * MAX_GRID[0], at / x % y * MAX_GRID[1], at / (x * y) * MAX_GRID[2]]).collect())
}

fn local_size(kernel: &Kernel, range: &NdRange) -> Result<[u64; 3]> {
    let (global, most) = (range.global, kernel.most_work_items);
    let given = range.given_local();
    let local = kernel.entry.local_size.or(given).unwrap_or_else(|| ptx_binary::dividing_local_size(global, most));
    let problem = if given.is_some_and(|given| given != local) {
        format!("the kernel was compiled for the local size {local:?}, not {:?}", range.local)
    } else if !kernel.entry.overhangs && global.iter().zip(local).any(|(size, local)| !size.is_multiple_of(local)) {
        format!("the local size {local:?} does not divide the global size {global:?}")
    } else if local.iter().zip(MAX_LOCAL_SIZE).any(|(size, limit)| *size > limit) {
        format!("the local size {local:?} exceeds the GPU's largest, {MAX_LOCAL_SIZE:?}")
    } else if local.iter().product::<u64>() > most {
        format!("the local size {local:?} is too large: this kernel allows {most} work-items in a work-group")
    } else {
        return Ok(local);
    };
    Err(Error::invalid_value(problem))
}

/// The bytes of each parameter, and the dynamic shared memory.
fn values(kernel: &Kernel, arguments: &[Argument<CudaDevice>]) -> Result<(Vec<Vec<u8>>, u64)> {
    let mut values = Vec::with_capacity(arguments.len());
    let mut shared_bytes = 0_u64;
    for (index, argument) in arguments.iter().enumerate() {
        values.push(match argument {
            Argument::Buffer(range) => address_of(range).to_le_bytes().into(),
            Argument::Image(image) => image.descriptor.address().to_le_bytes().into(),
            Argument::Null => 0_u64.to_le_bytes().into(),
            Argument::Value(bytes) => bytes.clone(),
            Argument::Sampler(sampler) => sampler.0.to_le_bytes().into(),
            Argument::Local(bytes) => {
                let offset = shared_bytes.checked_next_multiple_of(LOCAL_ALIGNMENT).unwrap_or(u64::MAX);
                shared_bytes = offset.saturating_add(*bytes);
                if kernel.is_foreign() {
                    // CUDA C++ reaches its `extern __shared__` memory through no parameter.
                    continue;
                }
                (offset as u32).to_le_bytes().into()
            }
            Argument::Unset => return Err(Error::invalid_value(format!("argument {index} is missing"))),
        });
    }
    if shared_bytes > kernel.most_dynamic_bytes {
        return Err(Error::invalid_value(format!(
            "the local arguments need {shared_bytes} bytes, and this GPU has {} left for them",
            kernel.most_dynamic_bytes
        )));
    }
    check_sizes(kernel, &values)?;
    Ok((values, shared_bytes))
}

/// The driver reads as many bytes as the kernel declares, and checks nothing.
fn check_sizes(kernel: &Kernel, values: &[Vec<u8>]) -> Result<()> {
    let signature = &kernel.entry.signature;
    let declared = signature.parameters.len() + usize::from(!signature.marker_sites.is_empty());
    let wanted = kernel.parameter_sizes.as_ref().map_or(declared, Vec::len);
    if values.len() != wanted {
        return Err(Error::invalid_value(format!("the kernel takes {wanted} arguments, and got {}", values.len())));
    }
    let sizes = kernel.parameter_sizes.iter().flatten().zip(values.iter().map(Vec::len));
    match sizes.enumerate().find(|(_, (wanted, given))| *wanted != given) {
        Some((index, (wanted, given))) => {
            Err(Error::invalid_value(format!("argument {index} has {given} bytes, and the kernel takes {wanted}")))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_beyond_the_largest_grid_is_cut_up() {
        assert_eq!(grid_starts(MAX_GRID).unwrap(), [[0; 3]]);
        let starts = grid_starts([7, 65536, 70000]).unwrap();
        assert_eq!(starts, [[0, 0, 0], [0, 65535, 0], [0, 0, 65535], [0, 65535, 65535]]);
        assert!(grid_starts([u64::MAX; 3]).is_err());
    }
}

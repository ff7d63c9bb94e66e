//! A launch whose arguments are set, so that running it is one call.

use std::ptr::{null, null_mut};

use kernmux_sdk::{Argument, BufferRange, Error, Launch, Result};
use opencl_sys::*;

use crate::context::Context;
use crate::device::OpenClDevice;
use crate::driver::{Owned, Raw, call, create};
use crate::image::create_sampler;
use crate::transfer::Place;

pub struct PreparedLaunch {
    kernel: Owned,
    /// The sub-buffers and samplers that were made for its arguments.
    _views: Vec<Owned>,
    dimensions: cl_uint,
    global: [usize; 3],
    local: Option<[usize; 3]>,
    offset: Option<[usize; 3]>,
}

impl PreparedLaunch {
    pub fn new(context: &Context, launch: &Launch<OpenClDevice>) -> Result<PreparedLaunch> {
        if let Some(described) = &launch.kernel.described {
            kernmux_cm::check_launch(described, launch)?;
        }
        let (kernel, range) = (launch.kernel.instantiate()?, launch.range);
        let mut views = Vec::new();
        for (index, argument) in launch.arguments.iter().enumerate() {
            views.extend(
                set_argument(context, &kernel, index as cl_uint, argument)
                    .map_err(|error| error.about(format_args!("kernel `{}`, argument {index}", launch.kernel.name)))?,
            );
        }
        let given = |sizes: [u64; 3]| Some(sizes).filter(|sizes| *sizes != [0; 3]);
        let native = |sizes: [u64; 3]| sizes.map(|size| size as usize);
        Ok(PreparedLaunch {
            kernel,
            _views: views,
            dimensions: range.dimensions,
            global: native(range.global),
            local: given(range.local).or(launch.kernel.required_local_size).map(native),
            offset: given(range.offset).map(native),
        })
    }

    /// Lets the kernel follow pointers into these SVM blocks.
    pub fn allow(&self, blocks: &[usize]) -> Result<()> {
        let (size, value) = (size_of_val(blocks), blocks.as_ptr().cast());
        // SAFETY: the kernel is alive, and the value is an array of pointers with its size.
        unsafe { call!(clSetKernelExecInfo?(self.kernel.raw(), CL_KERNEL_EXEC_INFO_SVM_PTRS, size, value)) }
    }

    /// # Safety
    /// - `queue` is alive, and `event` is null or writable.
    /// - The arguments last until the launch has finished.
    #[inline]
    pub unsafe fn enqueue(&self, queue: Raw, event: *mut Raw) -> Result<()> {
        let pointer = |sizes: &Option<[usize; 3]>| sizes.as_ref().map_or(null(), |sizes| sizes.as_ptr());
        let (offset, global, local) = (pointer(&self.offset), self.global.as_ptr(), pointer(&self.local));
        // SAFETY: the caller's duty; each array has three sizes.
        unsafe {
            call!(clEnqueueNDRangeKernel(
                queue,
                self.kernel.raw(),
                self.dimensions,
                offset,
                global,
                local,
                0,
                null(),
                event
            ))
        }
    }
}

/// Returns the object that had to be made for the argument, if any.
fn set_argument(
    context: &Context,
    kernel: &Owned,
    index: cl_uint,
    argument: &Argument<OpenClDevice>,
) -> Result<Option<Owned>> {
    let kernel = kernel.raw();
    // SAFETY: only this thread has the kernel, and `value` is null or has `size` bytes.
    let set = |size, value: *const u8| unsafe { call!(clSetKernelArg(kernel, index, size, value.cast())) };
    let set_object = |object: Raw| set(size_of::<Raw>(), (&raw const object).cast());
    let set_view = |view: Owned| set_object(view.raw()).map(|()| Some(view));
    match argument {
        Argument::Unset => Err(Error::invalid_value("OpenCL needs a value for it")),
        Argument::Value(bytes) => set(bytes.len(), bytes.as_ptr()),
        Argument::Local(size) => set(*size as usize, null()),
        Argument::Null => set_object(null_mut()),
        Argument::Image(image) => set_object(image.memory.raw()),
        Argument::Sampler(sampler) => return set_view(create_sampler(context, *sampler)?),
        Argument::Buffer(BufferRange { buffer, offset, size }) => match buffer.place(*offset) {
            Place::Buffer(whole, 0) => set_object(whole),
            Place::Buffer(whole, origin) => return set_view(sub_buffer(whole, origin, *size as usize)?),
            // SAFETY: the address is inside an SVM block of this context.
            Place::Address(address) => unsafe { call!(clSetKernelArgSVMPointer?(kernel, index, address)) },
        },
    }
    .map(|()| None)
}

fn sub_buffer(whole: Raw, origin: usize, size: usize) -> Result<Owned> {
    let region = cl_buffer_region { origin, size };
    // SAFETY: the launch keeps the buffer alive, and the host checked the range.
    unsafe { create!(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region), clReleaseMemObject) }
}

//! Images and samplers. The ABI keeps OpenCL's numbers for formats.

use std::ptr::{null, null_mut};

use kernmux_sdk::abi::{ImageAccess, ImageKind};
use kernmux_sdk::{Error, ImageDesc, Result, Sampler};
use opencl_sys::*;

use crate::context::Context;
use crate::driver::{Owned, call, create};

pub struct Image {
    pub memory: Owned,
    /// The buffer under an `image1d_buffer_t`.
    _pixels: Option<Owned>,
    desc: ImageDesc,
}

impl kernmux_cm::Surface for Image {
    fn desc(&self) -> &ImageDesc {
        &self.desc
    }
}

impl Image {
    pub fn new(context: &Context, desc: &ImageDesc) -> Result<Image> {
        let [width, height, depth] = desc.size.map(|pixels| pixels as usize);
        let (image_type, image_height, image_depth, image_array_size) = match desc.kind {
            ImageKind::D1 => (CL_MEM_OBJECT_IMAGE1D, 0, 0, 0),
            ImageKind::D1_BUFFER => (CL_MEM_OBJECT_IMAGE1D_BUFFER, 0, 0, 0),
            ImageKind::D1_ARRAY => (CL_MEM_OBJECT_IMAGE1D_ARRAY, 0, 0, height),
            ImageKind::D2 | ImageKind::D2_MEDIA_BLOCK => (CL_MEM_OBJECT_IMAGE2D, height, 0, 0),
            ImageKind::D2_ARRAY => (CL_MEM_OBJECT_IMAGE2D_ARRAY, height, 0, depth),
            ImageKind::D3 => (CL_MEM_OBJECT_IMAGE3D, height, depth, 0),
            ImageKind(other) => return Err(Error::unsupported(format!("OpenCL has no image kind {other}"))),
        };
        let flags = match desc.access {
            ImageAccess::READ_ONLY => CL_MEM_READ_ONLY,
            ImageAccess::WRITE_ONLY => CL_MEM_WRITE_ONLY,
            _ => CL_MEM_READ_WRITE,
        };
        let bytes = desc.bytes().unwrap_or(0) as usize;
        // SAFETY: the context is alive, and no host memory is passed.
        let storage =
            || unsafe { create!(clCreateBuffer(context.raw(), flags, bytes, null_mut()), clReleaseMemObject) };
        let pixels = (desc.kind == ImageKind::D1_BUFFER).then(storage).transpose()?;
        let format = cl_image_format { image_channel_order: desc.order.0, image_channel_data_type: desc.channel.0 };
        let shape = cl_image_desc {
            image_type,
            image_width: width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: pixels.as_ref().map_or(null_mut(), Owned::raw),
        };
        // SAFETY: as above, and the buffer is large enough for the image.
        let memory =
            unsafe { create!(clCreateImage(context.raw(), flags, &format, &shape, null_mut()), clReleaseMemObject) };
        // Here this code says that the device has no such images. PoCL gives it for a format that it lacks.
        let memory = memory.map_err(|error| match error.message.contains("CL_INVALID_OPERATION") {
            true => Error::unsupported(error.message),
            false => error,
        })?;
        Ok(Image { memory, _pixels: pixels, desc: *desc })
    }

    /// The whole image as a region, if that is `bytes` long.
    fn region(&self, bytes: usize) -> Result<[usize; 3]> {
        match self.desc.bytes() {
            Some(size) if size == bytes as u64 => Ok(self.desc.size.map(|pixels| pixels as usize)),
            _ => Err(Error::invalid_value(format!("{bytes} bytes are not the whole image"))),
        }
    }

    pub fn read(&self, queue: &Owned, into: &mut [u8]) -> Result<()> {
        let (image, origin, region, to) = (self.memory.raw(), [0; 3], self.region(into.len())?, into.as_mut_ptr());
        // SAFETY: `into` has the region's size, and the call blocks.
        unsafe {
            call!(clEnqueueReadImage(
                queue.raw(),
                image,
                CL_TRUE,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                0,
                to,
                0,
                null(),
                null_mut()
            ))
        }
    }

    pub fn write(&self, queue: &Owned, from: &[u8]) -> Result<()> {
        let (image, origin, region, from) = (self.memory.raw(), [0; 3], self.region(from.len())?, from.as_ptr());
        // SAFETY: `from` has the region's size, and the call blocks. That only frees the bytes; `clFinish` lands them.
        unsafe {
            call!(clEnqueueWriteImage(
                queue.raw(),
                image,
                CL_TRUE,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                0,
                from,
                0,
                null(),
                null_mut()
            ))?;
            call!(clFinish(queue.raw()))
        }
    }
}

pub fn create_sampler(context: &Context, Sampler(bits): Sampler) -> Result<Owned> {
    let address = match bits & Sampler::ADDRESS_MASK {
        Sampler::ADDRESS_CLAMP_TO_EDGE => CL_ADDRESS_CLAMP_TO_EDGE,
        Sampler::ADDRESS_CLAMP => CL_ADDRESS_CLAMP,
        Sampler::ADDRESS_REPEAT => CL_ADDRESS_REPEAT,
        Sampler::ADDRESS_MIRRORED_REPEAT => CL_ADDRESS_MIRRORED_REPEAT,
        _ => CL_ADDRESS_NONE,
    };
    let filter = if bits & Sampler::FILTER_LINEAR != 0 { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
    // SAFETY: the context is alive.
    unsafe { create!(clCreateSampler(context.raw(), bits & Sampler::NORMALIZED, address, filter), clReleaseSampler) }
}

//! Images: their memory, the commands on them, and kernels that read and write them.

use kernmux_runtime::{
    ChannelOrder, ChannelType, ErrorKind, Image, ImageAccess, ImageDesc, ImageKind, ImageRegion, Launch, WorkRange,
};

use crate::Subject;
use crate::check::*;
use crate::kernels::Unit;

/// Four bytes a pixel, which every device with images has.
pub(super) fn rgba(kind: ImageKind, size: [u64; 3]) -> ImageDesc {
    ImageDesc { kind, access: ImageAccess::READ_WRITE, order: ChannelOrder::RGBA, channel: ChannelType::U8, size }
}

fn need_images(on: &Subject) -> Check {
    need(on.info().capabilities.images, "it has no images")
}

/// A backend may decline a kind or a format as `UNSUPPORTED`.
pub(super) fn image(on: &Subject, desc: ImageDesc, pixels: &[u8]) -> Check<Image> {
    need_images(on)?;
    let image = optional(on.device.create_image(&desc))?;
    image.write(pixels)?;
    Ok(image)
}

/// 4 by 3 pixels, each the word of its own index.
fn numbered(on: &Subject) -> Check<Image> {
    image(on, rgba(ImageKind::D2, [4, 3, 1]), &bytes_of(0..12))
}

const MIDDLE: ImageRegion = ImageRegion { origin: [1, 1, 0], size: [2, 2, 1] };

/// Writes an image, reads it back, and has a kernel read it too. Odd sizes show a wrong pitch.
fn keeps_its_pixels(on: &Subject, kind: ImageKind, size: [u64; 3], reader: &str) -> Check {
    let count = size.iter().product::<u64>();
    let (pixels, out) = (noise(4 * count as usize), on.zeros(count)?);
    let image = image(on, ImageDesc { access: ImageAccess::READ_ONLY, ..rgba(kind, size) }, &pixels)?;
    same(&image.to_vec()?, pixels.clone())?;
    let range = WorkRange::new(&size, &[], &[])?;
    on.run([Launch::new(&on.kernel_of(Unit::Images, reader)?, range, [(&image).into(), (&out).into()])])?;
    holds(&out, pixels.into_iter().step_by(4).map(u32::from))
}

cases! {
    /// A 1D image keeps its pixels, for the host and for kernels.
    fn one_dimension(on: &Subject) -> Check {
        keeps_its_pixels(on, ImageKind::D1, [13, 1, 1], "read_1d")
    }

    /// A 1D image over a buffer keeps its pixels.
    fn one_dimension_over_a_buffer(on: &Subject) -> Check {
        keeps_its_pixels(on, ImageKind::D1_BUFFER, [13, 1, 1], "read_1d_buffer")
    }

    /// An array of 1D images has its layers on the second axis.
    fn array_of_one_dimension(on: &Subject) -> Check {
        keeps_its_pixels(on, ImageKind::D1_ARRAY, [13, 3, 1], "read_1d_array")
    }

    /// A 2D image is transferred tightly packed, whatever its pitch on the device.
    fn two_dimensions(on: &Subject) -> Check {
        keeps_its_pixels(on, ImageKind::D2, [13, 5, 1], "read_2d")
    }

    /// Outside CM, a media-block image is a plain 2D image.
    fn media_block(on: &Subject) -> Check {
        keeps_its_pixels(on, ImageKind::D2_MEDIA_BLOCK, [13, 5, 1], "read_2d")
    }

    /// An array of 2D images has its layers on the third axis.
    fn array_of_two_dimensions(on: &Subject) -> Check {
        keeps_its_pixels(on, ImageKind::D2_ARRAY, [7, 5, 3], "read_2d_array")
    }

    /// A 3D image keeps its pixels.
    fn three_dimensions(on: &Subject) -> Check {
        keeps_its_pixels(on, ImageKind::D3, [7, 5, 3], "read_3d")
    }

    /// Every format that `create_image` accepts has the pixel size that the ABI gives it.
    fn every_accepted_format_keeps_its_bytes(on: &Subject) -> Check {
        need_images(on)?;
        let channels = [
            ChannelType::UNORM8,
            ChannelType::UNORM16,
            ChannelType::I8,
            ChannelType::I16,
            ChannelType::U32,
            ChannelType::F16,
            ChannelType::F32,
        ];
        let mut accepted = 0;
        for order in [ChannelOrder::R, ChannelOrder::RG, ChannelOrder::RGBA, ChannelOrder::BGRA] {
            for channel in channels {
                let desc = ImageDesc { order, channel, ..rgba(ImageKind::D2, [5, 3, 1]) };
                // No NaNs, which a driver may rewrite.
                let pixels: Vec<_> =
                    noise(desc.bytes().unwrap_or(0) as usize).iter().map(|byte| byte & 0x3f | 4).collect();
                match image(on, desc, &pixels) {
                    Err(Stop::Skipped(_)) => continue,
                    made => require(made?.to_vec()? == pixels, format_args!("{order:x?} of {channel:x?} changed"))?,
                }
                accepted += 1;
            }
        }
        require(accepted > 0, "it claims images, and accepts no format")
    }

    /// The host sees the pixels that a kernel wrote.
    fn kernel_writes_pixels(on: &Subject) -> Check {
        let image =
            image(on, ImageDesc { access: ImageAccess::WRITE_ONLY, ..rgba(ImageKind::D2, [5, 3, 1]) }, &[0; 60])?;
        on.run([Launch::new(
            &on.kernel_of(Unit::Images, "paint")?,
            WorkRange::new(&[5, 3], &[], &[])?,
            [(&image).into()],
        )])?;
        same(&image.to_vec()?, (0..15).flat_map(|at| [at % 5, at / 5, at % 5 + at / 5, 7]))
    }

    /// A launch sees the pixels that the one before it wrote.
    fn launches_on_an_image_run_in_order(on: &Subject) -> Check {
        let (image, out, range) = (numbered(on)?, on.zeros(12)?, WorkRange::new(&[4, 3], &[], &[])?);
        let paint = Launch::new(&on.kernel_of(Unit::Images, "paint")?, range, [(&image).into()]);
        on.run([paint, Launch::new(&on.kernel_of(Unit::Images, "read_2d")?, range, [(&image).into(), (&out).into()])])?;
        holds(&out, (0..12).map(|at| at % 4))
    }

    /// A kernel sees an image's size, and `update_arguments` replaces an image.
    fn update_replaces_an_image(on: &Subject) -> Check {
        let (first, second, out) = (numbered(on)?, image(on, rgba(ImageKind::D2, [2, 7, 1]), &[0; 56])?, on.zeros(2)?);
        let measure = on.kernel_of(Unit::Images, "measure")?;
        let mut commands = on.launches([Launch::new(&measure, WorkRange::ONE, [(&first).into(), (&out).into()])])?;
        commands.run()?;
        holds(&out, [4, 3])?;
        commands.update(&[super::updates::set(0, 0, &second)])?;
        commands.run()?;
        holds(&out, [2, 7])
    }

    /// A fill changes only its region.
    fn fill_a_region(on: &Subject) -> Check {
        let image = numbered(on)?;
        on.once(|commands| commands.fill_image(&image, MIDDLE, &bytes_of([99])))?;
        same(&image.to_vec()?, bytes_of([0, 1, 2, 3, 4, 99, 99, 7, 8, 99, 99, 11]))
    }

    /// A copy between images honours both origins.
    fn copy_a_region(on: &Subject) -> Check {
        let (source, destination) = (numbered(on)?, image(on, rgba(ImageKind::D2, [3, 2, 1]), &[0; 24])?);
        on.once(|commands| commands.copy_image(&source, MIDDLE, &destination, [1, 0, 0]))?;
        same(&destination.to_vec()?, bytes_of([0, 5, 6, 0, 9, 10]))
    }

    /// A region arrives in a buffer tightly packed.
    fn copy_a_region_to_a_buffer(on: &Subject) -> Check {
        let (image, out) = (numbered(on)?, on.zeros(5)?);
        on.once(|commands| commands.copy_image_to_buffer(&image, MIDDLE, &out))?;
        holds(&out, [5, 6, 9, 10, 0])
    }

    /// A buffer's packed pixels arrive in their region.
    fn copy_a_buffer_to_a_region(on: &Subject) -> Check {
        let (image, pixels) = (numbered(on)?, on.words(20..24)?);
        on.once(|commands| commands.copy_buffer_to_image(&pixels, &image, MIDDLE))?;
        same(&image.to_vec()?, bytes_of([0, 1, 2, 3, 4, 20, 21, 7, 8, 22, 23, 11]))
    }

    /// An image has pixels, only its kind's axes, and a size that can exist.
    fn bad_size_is_refused(on: &Subject) -> Check {
        need_images(on)?;
        [[0, 1, 1], [4, 4, 2], [1 << 40, 1 << 40, 1]]
            .into_iter()
            .try_for_each(|size| invalid(on.device.create_image(&rgba(ImageKind::D2, size))))
    }

    /// A transfer covers the image exactly, and a region lies inside it.
    fn overrun_is_refused(on: &Subject) -> Check {
        let image = numbered(on)?;
        invalid(image.write(&[0; 47]))?;
        invalid(on.device.create_command_buffer().fill_image(
            &image,
            ImageRegion { origin: [3, 0, 0], ..MIDDLE },
            &[0; 4],
        ))
    }

    /// A device without the capability `images` makes none.
    fn absent_images_are_unsupported(on: &Subject) -> Check {
        need(!on.info().capabilities.images, "it has images")?;
        fails(on.device.create_image(&rgba(ImageKind::D2, [1; 3])), ErrorKind::Unsupported).map(drop)
    }
}

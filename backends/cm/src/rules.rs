//! Checks a launch against its kernel's description. Intel's drivers accept wrong sizes, and crash on wrong kinds.

use kernmux_sdk::abi::{ImageAccess, ImageKind};
use kernmux_sdk::json::{Parameter, ParameterKind};
use kernmux_sdk::{Argument, Device, Error, ImageDesc, Launch, NdRange, Result};

use crate::zebin::Kernel;

const MAX_SURFACE_BYTES: u64 = 1 << 32;
/// The compiler describes both of CM's 1D surfaces alike.
pub(crate) const CM_1D_IMAGE: &str = "image1d_t or image1d_buffer_t";

/// A backend's image.
pub trait Surface {
    /// What it was made from.
    fn desc(&self) -> &ImageDesc;
}

/// An argument, as far as the rules care.
#[derive(Clone, Copy, Debug)]
enum Given {
    Nothing,
    Buffer(u64),
    Value(u64),
    Local,
    Image(ImageDesc),
    Sampler,
}

/// Refuses a launch that breaks CM's restrictions, or whose arguments are not what the machine code expects.
pub fn check_launch<D: Device<Image: Surface>>(kernel: &Kernel, launch: &Launch<D>) -> Result<()> {
    let given = launch.arguments.iter().map(|argument| match argument {
        Argument::Unset => Given::Nothing,
        Argument::Buffer(range) => Given::Buffer(range.size),
        Argument::Null => Given::Buffer(0),
        Argument::Value(bytes) => Given::Value(bytes.len() as u64),
        Argument::Local(_) => Given::Local,
        Argument::Image(image) => Given::Image(*image.desc()),
        Argument::Sampler(_) => Given::Sampler,
    });
    check(kernel, &launch.range, &given.collect::<Vec<_>>())
        .map_err(|cause| Error::invalid_value(format!("kernel `{}`: {cause}", kernel.signature.name)))
}

fn check(kernel: &Kernel, range: &NdRange, arguments: &[Given]) -> Result<(), String> {
    if kernel.is_cm() && range.offset != [0; 3] {
        let offset = &range.offset[..range.dimensions as usize];
        return Err(format!("CM has no global offset, but the run asks for {offset:?}; pass it as an argument"));
    }
    for (index, parameter) in kernel.signature.parameters.iter().enumerate() {
        let given = arguments.get(index).copied().unwrap_or(Given::Nothing);
        check_argument(parameter, given).map_err(|cause| format!("argument {index} {cause}"))?;
        let bytes = match given {
            Given::Buffer(bytes) => bytes,
            Given::Image(image) => image.bytes().unwrap_or(u64::MAX),
            _ => 0,
        };
        if bytes > MAX_SURFACE_BYTES && kernel.surfaces.contains(&index) {
            let remedy =
                if kernel.is_cm() { "use svmptr_t" } else { "compile with -ze-opt-greater-than-4GB-buffer-required" };
            return Err(format!("argument {index} has {bytes} bytes, but a surface holds at most 4 GB; {remedy}"));
        }
    }
    if samples_media_blocks(kernel) {
        let name = &kernel.signature.name;
        log::warn!("kernel `{name}` has a sampler, but only media-block images; it may need -vc-use-plain-2d-images");
    }
    Ok(())
}

fn samples_media_blocks(kernel: &Kernel) -> bool {
    let of_kind = |kind| kernel.signature.parameters.iter().filter(move |it| it.kind == kind);
    of_kind(ParameterKind::Sampler).count() > 0
        && of_kind(ParameterKind::Image).count() > 0
        && of_kind(ParameterKind::Image).all(|image| image.type_name == "image2d_media_block_t")
}

fn check_argument(parameter: &Parameter, given: Given) -> Result<(), String> {
    let wanted = match (parameter.kind, given) {
        (ParameterKind::Image, Given::Image(image)) => return check_image(parameter, &image),
        (ParameterKind::Value, Given::Value(bytes)) => match parameter.size {
            Some(size) if size != bytes => return Err(format!("takes {size} bytes, but was given {bytes}")),
            _ => return Ok(()),
        },
        (ParameterKind::Buffer, Given::Buffer(_))
        | (ParameterKind::Local, Given::Local)
        | (ParameterKind::Sampler, Given::Sampler) => return Ok(()),
        (ParameterKind::Buffer, _) => "a buffer",
        (ParameterKind::Local, _) => "local memory",
        (ParameterKind::Value, _) => "a value",
        (ParameterKind::Image, _) => "an image",
        (ParameterKind::Sampler, _) => "a sampler",
        _ => return Ok(()),
    };
    let got = match given {
        Given::Nothing => "nothing",
        Given::Buffer(_) => "a buffer",
        Given::Value(_) => "a value",
        Given::Local => "local memory",
        Given::Image(_) => "an image",
        Given::Sampler => "a sampler",
    };
    Err(format!("takes {wanted}, but was given {got}"))
}

fn check_image(parameter: &Parameter, image: &ImageDesc) -> Result<(), String> {
    // A 2D image is the same object either way: the kernel decides whether it is reached by media blocks.
    let fits: &[&str] = match image.kind {
        ImageKind::D1 => &["image1d_t", CM_1D_IMAGE],
        ImageKind::D1_BUFFER => &["image1d_buffer_t", CM_1D_IMAGE],
        ImageKind::D1_ARRAY => &["image1d_array_t"],
        ImageKind::D2 => &["image2d_t", "image2d_media_block_t"],
        ImageKind::D2_MEDIA_BLOCK => &["image2d_media_block_t", "image2d_t"],
        ImageKind::D2_ARRAY => &["image2d_array_t"],
        _ => &["image3d_t"],
    };
    if !parameter.type_name.is_empty() && !fits.contains(&parameter.type_name.as_str()) {
        return Err(format!("takes an {}, but was given an {}", parameter.type_name, fits[0]));
    }
    match image.access {
        ImageAccess::READ_ONLY if !parameter.read_only => Err("may be written, but the image is read_only".into()),
        ImageAccess::WRITE_ONLY if !parameter.write_only => Err("may be read, but the image is write_only".into()),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use kernmux_sdk::abi::{ChannelOrder, ChannelType};

    use super::*;
    use crate::zebin::tests::sample;

    const RANGE: NdRange = NdRange { dimensions: 1, global: [4, 1, 1], local: [1; 3], offset: [0; 3] };

    fn image(kind: ImageKind, access: ImageAccess) -> Given {
        Given::Image(ImageDesc { kind, access, order: ChannelOrder::R, channel: ChannelType::U8, size: [4, 1, 1] })
    }

    fn with(index: usize, given: Given) -> Result<(), String> {
        let (output, input) =
            (image(ImageKind::D2, ImageAccess::WRITE_ONLY), image(ImageKind::D1, ImageAccess::READ_ONLY));
        let mut arguments = [Given::Buffer(64), Given::Buffer(64), Given::Sampler, output, input, Given::Value(2)];
        arguments[index] = given;
        check(&sample(0), &RANGE, &arguments)
    }

    #[test]
    fn kinds_and_sizes_must_match() {
        assert_eq!(with(5, Given::Value(2)), Ok(()));
        assert_eq!(with(5, Given::Value(4)).unwrap_err(), "argument 5 takes 2 bytes, but was given 4");
        assert_eq!(with(3, Given::Buffer(8)).unwrap_err(), "argument 3 takes an image, but was given a buffer");
        assert_eq!(with(2, Given::Nothing).unwrap_err(), "argument 2 takes a sampler, but was given nothing");
    }

    #[test]
    fn images_must_match_in_kind_and_access() {
        assert_eq!(with(4, image(ImageKind::D1_BUFFER, ImageAccess::READ_WRITE)), Ok(()));
        assert!(with(3, image(ImageKind::D3, ImageAccess::READ_WRITE)).unwrap_err().ends_with("an image3d_t"));
        assert!(with(3, image(ImageKind::D2, ImageAccess::READ_ONLY)).unwrap_err().ends_with("is read_only"));
        assert!(with(4, image(ImageKind::D1, ImageAccess::WRITE_ONLY)).unwrap_err().ends_with("is write_only"));
    }

    #[test]
    fn only_surfaces_stop_at_4_gb() {
        assert_eq!(with(0, Given::Buffer(MAX_SURFACE_BYTES)), Ok(()));
        assert!(with(0, Given::Buffer(MAX_SURFACE_BYTES + 1)).unwrap_err().ends_with("at most 4 GB; use svmptr_t"));
        assert_eq!(with(1, Given::Buffer(MAX_SURFACE_BYTES + 1)), Ok(()));
    }

    #[test]
    fn only_cm_refuses_a_global_offset() {
        let range = NdRange { offset: [3, 0, 0], ..RANGE };
        assert!(check(&sample(0), &range, &[]).unwrap_err().starts_with("CM has no global offset"));
        assert_eq!(check(&sample(1), &range, &[Given::Value(1), Given::Buffer(4)]), Ok(()));
    }
}

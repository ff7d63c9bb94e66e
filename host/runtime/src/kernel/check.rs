//! Checks a launch against its kernel's signature and its device's limits.

use kernmux_abi::json::{KernelInfo, Parameter, ParameterKind, Scalar, Signature};
use kernmux_abi::{ImageAccess, Sampler};

use super::{Argument, WorkRange};
use crate::error::{ensure, error, listed};
use crate::{Buffer, Device, Image, Result};

/// Checks that there is an argument for each parameter, and that each fits.
pub(crate) fn arguments(device: &Device, signature: Option<&Signature>, arguments: &[Argument]) -> Result<()> {
    if let Some(signature) = signature {
        count(signature, arguments)?;
    }
    arguments.iter().enumerate().try_for_each(|(index, argument)| {
        let parameter = signature.and_then(|signature| signature.parameters.get(index));
        let checked = usable(device, argument).and_then(|()| parameter.map_or(Ok(()), |wanted| fits(wanted, argument)));
        checked.map_err(|cause| match parameter {
            Some(parameter) => cause.about(format_args!("argument {index} (`{}`)", declaration(parameter))),
            None => cause.about(format_args!("argument {index}")),
        })
    })
}

/// Checks the size and the local memory of a work-group, against the kernel's own limits too if it is loaded.
pub(crate) fn limits(
    device: &Device,
    kernel: Option<&KernelInfo>,
    range: &WorkRange,
    arguments: &[Argument],
) -> Result<()> {
    let limits = &device.info().limits;
    if let Some(local) = range.local() {
        let items: u64 = local.iter().product();
        for most in [limits.work_group_size, kernel.and_then(|info| info.work_group_size)].into_iter().flatten() {
            ensure!(
                items <= most,
                InvalidValue,
                "a work-group of {items} work-items is over the limit of {most} on {device}"
            );
        }
        let most = limits.local_size.unwrap_or(local);
        let fits = local.iter().zip(most).all(|(&size, most)| size <= most);
        ensure!(fits, InvalidValue, "the local size {local:?} is over the limit of {most:?} on {device}");
    }
    let declared = kernel.and_then(|info| info.local_memory_bytes).unwrap_or(0);
    let bytes = arguments.iter().fold(declared, |sum, argument| match argument {
        Argument::Local(bytes) => sum.saturating_add(*bytes),
        _ => sum,
    });
    let most = limits.local_memory_bytes.unwrap_or(u32::MAX.into());
    ensure!(bytes <= most, InvalidValue, "{bytes} bytes of local memory are over the limit of {most} on {device}");
    Ok(())
}

fn count(signature: &Signature, arguments: &[Argument]) -> Result<()> {
    let (wanted, sites) = (signature.parameters.len(), signature.marker_sites.len());
    if sites > 0 && arguments.len() == wanted + 1 {
        let holds_them =
            matches!(&arguments[wanted], Argument::Buffer(counters) if counters.size() >= 8 * sites as u64);
        ensure!(holds_them, InvalidValue, "argument {wanted} must be a buffer for {sites} 8-byte marker counters");
        return Ok(());
    }
    let (given, parameters) = (arguments.len(), signature.parameters.iter().map(declaration));
    ensure!(
        given == wanted,
        InvalidValue,
        "it takes {wanted} arguments ({}), and was given {given}",
        listed(parameters)
    );
    Ok(())
}

fn declaration(parameter: &Parameter) -> String {
    format!("{} {}", parameter.type_name, parameter.name).trim().to_owned()
}

/// The rules that hold whatever the parameter is.
fn usable(device: &Device, argument: &Argument) -> Result<()> {
    match argument {
        Argument::Buffer(buffer) => {
            device.check_owns(buffer.device(), "buffer")?;
            ensure!(buffer.raw().is_some(), InvalidValue, "kernels cannot reach a host buffer");
            aligned(buffer, device.info().limits.sub_buffer_alignment, device)?;
        }
        Argument::Image(image) => device.check_owns(image.device(), "image")?,
        Argument::Value { bytes, .. } => ensure!(!bytes.is_empty(), InvalidValue, "a value cannot have 0 bytes"),
        Argument::Local(bytes) => ensure!(*bytes > 0, InvalidValue, "local memory cannot have 0 bytes"),
        Argument::Sampler(sampler) => {
            ensure!(device.info().capabilities.images, Unsupported, "{device} has no samplers");
            valid_sampler(*sampler)?;
        }
        Argument::Unset | Argument::Null => {}
    }
    Ok(())
}

fn valid_sampler(Sampler(bits): Sampler) -> Result<()> {
    let (address, filter) = (bits & Sampler::ADDRESS_MASK, bits & !(Sampler::ADDRESS_MASK | Sampler::NORMALIZED));
    let known = address <= Sampler::ADDRESS_MIRRORED_REPEAT
        && [Sampler::FILTER_NEAREST, Sampler::FILTER_LINEAR].contains(&filter);
    ensure!(known, InvalidValue, "the sampler {bits:#x} does not have one address mode and one filter");
    let defined = address < Sampler::ADDRESS_REPEAT || bits & Sampler::NORMALIZED != 0;
    ensure!(defined, InvalidValue, "a sampler that repeats needs normalized coordinates");
    Ok(())
}

fn aligned(buffer: &Buffer, alignment: Option<u64>, needer: impl std::fmt::Display) -> Result<()> {
    let (offset, alignment) = (buffer.offset(), alignment.unwrap_or(1).max(1));
    let even = offset.is_multiple_of(alignment);
    ensure!(even, InvalidValue, "the sub-buffer starts at byte {offset}, and {needer} needs a multiple of {alignment}");
    Ok(())
}

fn fits(parameter: &Parameter, argument: &Argument) -> Result<()> {
    let wanted = match (parameter.kind, argument) {
        (ParameterKind::Buffer, Argument::Buffer(buffer)) => {
            let element = parameter.scalar.map(|scalar| scalar.bytes() as u64);
            return aligned(buffer, parameter.alignment.or(element), "its element type");
        }
        (ParameterKind::Value, Argument::Value { bytes, scalar }) if value_fits(parameter, bytes, *scalar) => {
            return Ok(());
        }
        (ParameterKind::Image, Argument::Image(image)) => return image_fits(parameter, image),
        (ParameterKind::Buffer, Argument::Null)
        | (ParameterKind::Local, Argument::Local(_))
        | (ParameterKind::Sampler, Argument::Sampler(_)) => return Ok(()),
        (ParameterKind::Buffer, _) => "a buffer or null".to_owned(),
        (ParameterKind::Local, _) => "a size of local memory".to_owned(),
        (ParameterKind::Image, _) => "an image".to_owned(),
        (ParameterKind::Sampler, _) => "a sampler".to_owned(),
        (ParameterKind::Value, _) => match (parameter.size, parameter.scalar) {
            (Some(size), Some(scalar)) => format!("{size} bytes of {scalar:?}").to_lowercase(),
            (None, Some(scalar)) => format!("a value of {scalar:?}").to_lowercase(),
            (Some(size), None) => format!("a value of {size} bytes"),
            (None, None) => "a value".to_owned(),
        },
        _ => return Ok(()),
    };
    Err(error!(InvalidValue, "it takes {wanted}, and was given {}", argument.describe()))
}

/// Integers of one size fit each other, as a SPIR-V module does not keep their signs.
fn value_fits(parameter: &Parameter, bytes: &[u8], given: Option<Scalar>) -> bool {
    let same_type = |(wanted, given): (Scalar, Scalar)| {
        wanted == given || (!wanted.is_float() && !given.is_float() && wanted.bytes() == given.bytes())
    };
    parameter.size.is_none_or(|size| size == bytes.len() as u64) && parameter.scalar.zip(given).is_none_or(same_type)
}

fn image_fits(parameter: &Parameter, image: &Image) -> Result<()> {
    // Outside CM a media-block image is a plain one, and CM's `image2d_t` may mean either.
    let plain = |name: &str| name.replace("_media_block", "");
    let names_a_kind = |word: &&str| word.starts_with("image") && word.contains(char::is_numeric);
    let kinds: Vec<_> = parameter.type_name.split(' ').filter(names_a_kind).map(plain).collect();
    let given = image.type_name();
    ensure!(kinds.is_empty() || kinds.contains(&plain(given)), InvalidValue, "it was given an {given}");
    let access = image.desc().access;
    let unreadable = parameter.read_only && access == ImageAccess::WRITE_ONLY;
    ensure!(!unreadable, InvalidValue, "the kernel reads it, and the image is write-only");
    let unwritable = parameter.write_only && access == ImageAccess::READ_ONLY;
    ensure!(!unwritable, InvalidValue, "the kernel writes it, and the image is read-only");
    Ok(())
}

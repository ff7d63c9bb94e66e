//! Image builtins: each overload becomes a call of the library, with its coordinates in one form.

use kernmux_abi::Sampler;

use super::Call;
use super::types::{FLOAT, HALF, INT, SIZE, Type, UINT, VOID};
use super::value::Value;

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    let (body, &image) = (call.body, call.arguments.first()?);
    let (dimensions, arrayed) = shape(call.parameters[0].opaque?)?;
    let size = || body.call(INT.with_lanes(4), "__kmx_image_size", &[image], "");
    let axes = body.integer(INT, dimensions);
    let position = |coordinates| padded(coordinates, dimensions + u32::from(arrayed));
    let read = |suffix, sampler, coordinates: Value<'a>| {
        let (ty, pixel) = pixel_type(suffix)?;
        let symbol = format!("__kmx_read_{pixel}_at_{}", coordinates.ty.spelling("int", "int", "float"));
        Some(body.call(ty.promoted(), &symbol, &[image, sampler, position(coordinates), axes], "").to(ty))
    };
    match (call.name.split_once("_image")?, &call.arguments[1..]) {
        (("read", suffix), &[at]) => read(suffix, body.integer(UINT, Sampler::FILTER_NEAREST), at),
        (("read", suffix), &[sampler, at]) if call.parameters[1].opaque.is_some() => read(suffix, sampler, at),
        (("write", suffix), &[at, colour]) => {
            let symbol = format!("__kmx_write_{}", pixel_type(suffix)?.1);
            Some(body.call(VOID, &symbol, &[image, position(at), axes, colour.promoted()], ""))
        }
        (("get", "_width"), []) => Some(size().lane(0)),
        (("get", "_height"), []) => Some(size().lane(1)),
        (("get", "_depth"), []) => Some(size().lane(2)),
        (("get", "_array_size"), []) => Some(size().lane(dimensions).to(SIZE)),
        (("get", "_dim"), []) if dimensions == 2 => Some(body.per_lane(2, |axis| size().lane(axis))),
        (("get", "_dim"), []) => Some(padded(size(), dimensions)),
        (("get", "_channel_order"), []) => Some(body.call(INT, "__kmx_image_order", &[image], "")),
        (("get", "_channel_data_type"), []) => Some(body.call(INT, "__kmx_image_channel", &[image], "")),
        _ => None,
    }
}

/// The dimensions of the image type `name`, and whether it is an array.
fn shape(name: &str) -> Option<(u32, bool)> {
    let kind = name.strip_prefix("ocl_image")?;
    match ["_ro", "_wo", "_rw"].iter().find_map(|access| kind.strip_suffix(access)).unwrap_or(kind) {
        "1d" | "1d_buffer" => Some((1, false)),
        "1d_array" => Some((1, true)),
        "2d" => Some((2, false)),
        "2d_array" => Some((2, true)),
        "3d" => Some((3, false)),
        _ => None,
    }
}

/// The colour type of `read_imageSUFFIX`, and its name in the library.
fn pixel_type(suffix: &str) -> Option<(Type, &'static str)> {
    let (element, name) = match suffix {
        "f" => (FLOAT, "float"),
        "h" => (HALF, "float"),
        "i" | "ui" => (INT, "int"),
        _ => return None,
    };
    Some((element.with_lanes(4), name))
}

/// The first `used` lanes, and zeros up to four.
fn padded(coordinates: Value<'_>, used: u32) -> Value<'_> {
    let zero = coordinates.body.integer(INT, 0).to(coordinates.ty);
    coordinates.body.per_lane(4, |axis| if axis < used { coordinates.lane(axis) } else { zero })
}

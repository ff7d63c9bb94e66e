//! Samplers, on a row of four pixels whose red channels are 0.2, 0.4, 0.6 and 0.8.

use kernmux_runtime::{
    Argument, ChannelOrder, ChannelType, ImageAccess, ImageDesc, ImageKind, Launch, Sampler, WorkRange,
};

use super::images::{image, rgba};
use crate::Subject;
use crate::check::*;
use crate::kernels::Unit;

const NEAREST: u32 = Sampler::FILTER_NEAREST;

/// Texture units blend with 8 bits of fraction.
const TOLERANCE: f32 = 0.005;

fn sampling(on: &Subject, order: ChannelOrder, sampler: u32, x: f32) -> Check<(Launch, kernmux_runtime::Buffer)> {
    let desc = ImageDesc {
        order,
        channel: ChannelType::UNORM8,
        access: ImageAccess::READ_ONLY,
        ..rgba(ImageKind::D2, [4, 1, 1])
    };
    let (image, out) = (image(on, desc, &bytes_of([51, 102, 153, 204]))?, on.zeros(4)?);
    let arguments = [(&image).into(), Argument::Sampler(Sampler(sampler)), x.into(), (&out).into()];
    Ok((Launch::new(&on.kernel_of(Unit::Images, "sample")?, WorkRange::ONE, arguments), out))
}

fn channel_is(on: &Subject, order: ChannelOrder, sampler: u32, x: f32, (channel, wanted): (usize, f32)) -> Check {
    let (launch, out) = sampling(on, order, sampler, x)?;
    on.run([launch])?;
    let got = f32::from_bits(words_of(&out)?[channel]);
    require((got - wanted).abs() <= TOLERANCE, format_args!("at x = {x}, got {got}, wanted {wanted}"))
}

fn samples(on: &Subject, sampler: u32, points: [(f32, f32); 2]) -> Check {
    points.into_iter().try_for_each(|(x, red)| channel_is(on, ChannelOrder::RGBA, sampler, x, (0, red)))
}

cases! {
    /// The nearest filter gives the pixel that holds the coordinate.
    fn nearest(on: &Subject) -> Check {
        samples(on, NEAREST | Sampler::ADDRESS_NONE, [(0.9, 0.2), (2.1, 0.6)])
    }

    /// The linear filter blends the pixels on either side.
    fn linear(on: &Subject) -> Check {
        samples(on, Sampler::FILTER_LINEAR | Sampler::ADDRESS_CLAMP_TO_EDGE, [(1.0, 0.3), (2.75, 0.65)])
    }

    /// Normalized coordinates run from 0 to 1.
    fn normalized(on: &Subject) -> Check {
        samples(on, NEAREST | Sampler::NORMALIZED | Sampler::ADDRESS_CLAMP_TO_EDGE, [(0.3, 0.4), (0.9, 0.8)])
    }

    /// `ADDRESS_CLAMP_TO_EDGE` gives the edge pixel outside.
    fn clamp_to_edge(on: &Subject) -> Check {
        samples(on, NEAREST | Sampler::ADDRESS_CLAMP_TO_EDGE, [(-3.0, 0.2), (9.0, 0.8)])
    }

    /// `ADDRESS_CLAMP` gives the border colour outside.
    fn clamp_to_border(on: &Subject) -> Check {
        samples(on, NEAREST | Sampler::ADDRESS_CLAMP, [(-3.0, 0.0), (9.0, 0.0)])
    }

    /// `ADDRESS_REPEAT` wraps around.
    fn repeat(on: &Subject) -> Check {
        samples(on, NEAREST | Sampler::NORMALIZED | Sampler::ADDRESS_REPEAT, [(1.3, 0.4), (-0.1, 0.8)])
    }

    /// `ADDRESS_MIRRORED_REPEAT` turns around at each edge.
    fn mirrored_repeat(on: &Subject) -> Check {
        samples(on, NEAREST | Sampler::NORMALIZED | Sampler::ADDRESS_MIRRORED_REPEAT, [(1.3, 0.6), (-0.1, 0.2)])
    }

    /// In a `BGRA` image the first byte is blue.
    fn channel_order(on: &Subject) -> Check {
        channel_is(on, ChannelOrder::BGRA, NEAREST, 0.5, (2, 0.2))
    }

    /// A sampler that OpenCL leaves undefined is refused.
    fn undefined_sampler_is_refused(on: &Subject) -> Check {
        [NEAREST | Sampler::ADDRESS_REPEAT, 0, NEAREST | Sampler::FILTER_LINEAR].into_iter().try_for_each(|sampler| {
            invalid(on.device.create_command_buffer().launch(sampling(on, ChannelOrder::RGBA, sampler, 0.0)?.0))
        })
    }
}

//! Images of every kind and format, and samplers, against the formulas of the specification.

use kernmux_e2e::{Sandbox, Trial, Value, job, json, trials};

use super::processor::binding;
use super::random::Random;
use crate::samples::declare;

pub fn trials() -> Vec<Trial> {
    trials![every_sampler_reads_every_kind, every_format_is_written_and_read_back]
}

/// Writes a job in which the buffer `image` is one.
fn image_job(sandbox: &Sandbox, source: &str, runs: &[Value], bindings: &[Value], image: Value) {
    sandbox.job(source, runs, bindings, &[]);
    declare(sandbox, "image", json!({"image": image}));
}

#[derive(Clone, Copy, Debug)]
struct Sampler {
    normalized: bool,
    address: &'static str,
    filter: &'static str,
}

impl Sampler {
    /// The pixels along one axis that count, with their weights. `None` is the border.
    fn taps(self, coordinate: f32, size: i32) -> Vec<(Option<i32>, f32)> {
        let along = match self.address {
            "repeat" => coordinate - coordinate.floor(),
            "mirrored_repeat" => (coordinate - 2.0 * (0.5 * coordinate).round_ties_even()).abs(),
            _ => coordinate,
        } * if self.normalized { size as f32 } else { 1.0 };
        let resolve = |index: i32| match self.address {
            "repeat" => Some(index.rem_euclid(size)),
            "clamp" => (0..size).contains(&index).then_some(index),
            _ => Some(index.clamp(0, size - 1)),
        };
        let (first, share) = ((along - 0.5).floor() as i32, (along - 0.5).rem_euclid(1.0));
        match self.filter {
            "nearest" => vec![(resolve(along.floor() as i32), 1.0)],
            _ => vec![(resolve(first), 1.0 - share), (resolve(first + 1), share)],
        }
    }

    /// The value at `position` of an image whose pixels hold their own index plus one.
    fn read(self, position: [f32; 4], size: &[i32], dimensions: usize) -> f32 {
        let mut taps = vec![(Some(0), 1.0)];
        for (axis, &length) in size.iter().enumerate().rev() {
            let layer = (position[axis].round_ties_even() as i32).clamp(0, length - 1);
            let here = if axis < dimensions { self.taps(position[axis], length) } else { vec![(Some(layer), 1.0)] };
            let refine = |&(outer, weight): &(Option<i32>, f32)| {
                here.iter()
                    .map(move |&(at, share)| (outer.zip(at).map(|(outer, at)| outer * length + at), weight * share))
            };
            taps = taps.iter().flat_map(refine).collect();
        }
        taps.into_iter().map(|(index, weight)| index.map_or(0.0, |index| (index + 1) as f32 * weight)).sum()
    }
}

fn samplers() -> Vec<Sampler> {
    let plain = ["clamp", "clamp_to_edge"].map(|address| (false, address));
    let normalized = ["clamp", "clamp_to_edge", "repeat", "mirrored_repeat"].map(|address| (true, address));
    let with_filters =
        |(normalized, address)| ["nearest", "linear"].map(|filter| Sampler { normalized, address, filter });
    plain.into_iter().chain(normalized).flat_map(with_filters).collect()
}

fn every_sampler_reads_every_kind(sandbox: &Sandbox) {
    const ITEMS: usize = 200;
    let kinds: [(&str, &[i32], usize, &str); 5] = [
        ("image1d_t", &[5], 1, "x"),
        ("image1d_array_t", &[5, 3], 1, "xy"),
        ("image2d_t", &[4, 3], 2, "xy"),
        ("image2d_array_t", &[4, 3, 2], 2, "xyzw"),
        ("image3d_t", &[2, 3, 4], 3, "xyzw"),
    ];
    let mut random = Random(11);
    let positions: Vec<[f32; 4]> =
        (0..ITEMS).map(|_| [(); 4].map(|()| random.below(130) as f32 / 16.0 - 2.5)).collect();
    for (kind, size, dimensions, lanes) in kinds {
        let source = format!(
            "kernel void k({kind} image, sampler_t sampler, global float4 *at, global float *out, int start) {{
                out[start + get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)].{lanes}).x;
            }}"
        );
        let launch = |(row, Sampler { normalized, address, filter }): (usize, Sampler)| {
            let sampler = json!({"sampler": {"normalized": normalized, "address": address, "filter": filter}});
            job::launch(
                "k",
                &[ITEMS as u64],
                &["image".into(), sampler, "at".into(), "out".into(), (row * ITEMS).into()],
            )
        };
        let runs: Vec<_> = samplers().into_iter().enumerate().map(launch).collect();
        let bindings = [
            job::filled("image", "f32", 1..=size.iter().product::<i32>()),
            binding(sandbox, "at", bytemuck::cast_slice(&positions)),
            job::zeros("out", "f32", ITEMS * runs.len()),
        ];
        image_job(sandbox, &source, &runs, &bindings, json!({"kind": kind, "format": "r_f32", "size": size}));
        for (sampler, results) in samplers().into_iter().zip(sandbox.saved::<f32>("out", &[]).chunks(ITEMS)) {
            for (&position, &got) in positions.iter().zip(results) {
                let want = sampler.read(position, size, dimensions);
                assert!((got - want).abs() < 1e-4, "{kind}, {sampler:?} at {position:?}: {got}, not {want}");
            }
        }
    }
}

fn every_format_is_written_and_read_back(sandbox: &Sandbox) {
    let source = "
        kernel void k(read_write image1d_buffer_t image, global double4 *out) {
            write_imagef(image, 2, (float4)1);
            write_imagef(image, -1, (float4)1);
            int type = get_image_channel_data_type(image), last = get_image_width(image) - 1;
            if (type >= CLK_SIGNED_INT8 && type <= CLK_SIGNED_INT32) {
                write_imagei(image, last, (int4)(-70000, 300, -2, 3));
                *out = convert_double4(read_imagei(image, last));
            } else if (type >= CLK_UNSIGNED_INT8 && type <= CLK_UNSIGNED_INT32) {
                write_imageui(image, last, (uint4)(4000000000, 300, 2, 3));
                *out = convert_double4(read_imageui(image, last));
            } else {
                write_imagef(image, last, (float4)(-0.5f, 2, 0.25f, 0));
                *out = convert_double4(read_imagef(image, last));
            }
        }";
    let formats: [(&str, &[u8], [f64; 4]); 14] = [
        ("rgba_unorm8", &[0, 255, 64, 0], [0.0, 1.0, 64.0 / 255.0, 0.0]),
        ("bgra_unorm8", &[64, 255, 0, 0], [0.0, 1.0, 64.0 / 255.0, 0.0]),
        ("rg_snorm8", &[0xc0, 127], [-64.0 / 127.0, 1.0, 0.0, 1.0]),
        ("rg_unorm16", &[0, 0, 255, 255], [0.0, 1.0, 0.0, 1.0]),
        ("r_snorm16", &[0, 0xc0], [-16384.0 / 32767.0, 0.0, 0.0, 1.0]),
        ("rgba_f16", &[0, 0xb8, 0, 0x40, 0, 0x34, 0, 0], [-0.5, 2.0, 0.25, 0.0]),
        ("rg_f32", &[0, 0, 0, 0xbf, 0, 0, 0, 0x40], [-0.5, 2.0, 0.0, 1.0]),
        ("r_i8", &[0x80], [-128.0, 0.0, 0.0, 1.0]),
        ("rgba_i8", &[0x80, 127, 0xfe, 3], [-128.0, 127.0, -2.0, 3.0]),
        ("rgba_i16", &[0, 0x80, 44, 1, 0xfe, 0xff, 3, 0], [-32768.0, 300.0, -2.0, 3.0]),
        ("r_i32", &[0x90, 0xee, 0xfe, 0xff], [-70000.0, 0.0, 0.0, 1.0]),
        ("rg_u8", &[255, 255], [255.0, 255.0, 0.0, 1.0]),
        ("rg_u16", &[255, 255, 44, 1], [65535.0, 300.0, 0.0, 1.0]),
        ("rgba_u32", &[0, 0x28, 0x6b, 0xee, 44, 1, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0], [4e9, 300.0, 2.0, 3.0]),
    ];
    for (format, pixel, colour) in formats {
        let bindings = [binding(sandbox, "image", &vec![7; 2 * pixel.len()]), job::zeros("out", "f64", 4)];
        let image = json!({"kind": "image1d_buffer_t", "format": format, "size": [2]});
        image_job(sandbox, source, &[job::launch("k", &[1], &["image".into(), "out".into()])], &bindings, image);
        assert_eq!(sandbox.saved::<f64>("out", &[]), colour.map(|channel| f64::from(channel as f32)), "{format}");
        assert_eq!(sandbox.saved::<u8>("image", &[]), [&vec![7; pixel.len()], pixel].concat(), "{format}");
    }
}

//! Compiles small kernels, and reads their PTX. The tests in `tests/e2e` assemble and run it.

use kernmux_abi::json::{ArgumentFact, CompileRequest, InputInfo, Shape, format};

use super::*;

fn try_ptx(source: &str, shapes: &[Shape], options: &[&str]) -> kernmux_sdk::Result<(Manifest, String)> {
    ptx_for("cuda:sm_80", source, shapes, options)
}

fn ptx_for(target: &str, source: &str, shapes: &[Shape], options: &[&str]) -> kernmux_sdk::Result<(Manifest, String)> {
    let request = CompileRequest {
        target: target.to_owned(),
        inputs: vec![InputInfo::new("k.cl", format::OPENCL_C)],
        output: format::BINARY.to_owned(),
        options: options.iter().map(|&option| option.to_owned()).collect(),
        shapes: shapes.to_vec(),
        ..CompileRequest::default()
    };
    let binary = crate::compile(&request, &[source.as_bytes()])?.output;
    let text = String::from_utf8(binary.clone()).unwrap().split_once('\n').unwrap().1.to_owned();
    Ok((Manifest::read(&binary)?.unwrap(), text))
}

fn ptx(source: &str, shapes: &[Shape]) -> (Manifest, String) {
    try_ptx(source, shapes, &[]).unwrap()
}

fn shape(global: [u64; 3], local: [u64; 3], arguments: &[ArgumentFact]) -> Shape {
    let (dimensions, offset, arguments) = (Some(3), Some([0; 3]), arguments.to_vec());
    Shape {
        kernel: "k".to_owned(),
        dimensions,
        global: Some(global),
        local: Some(local),
        offset,
        arguments,
        ..Shape::default()
    }
}

const OWN_BUFFER: ArgumentFact = ArgumentFact::Buffer { alignment: 256, exclusive: true, max_bytes: 1 << 20 };

#[test]
fn a_shape_becomes_constants() {
    let source = "kernel void k(int n, global const int *in, global int *out) {
        out[get_global_id(0)] = in[get_global_id(0)] + n + get_num_groups(0) + get_work_dim();
    }";
    let n = ArgumentFact::Value { bytes: 1000_i32.to_le_bytes().into() };
    let (manifest, text) = ptx(source, &[shape([640, 1, 1], [64, 1, 1], &[n, OWN_BUFFER, OWN_BUFFER])]);
    assert!(!manifest.kernels[0].takes_geometry);
    assert!(text.contains(", 1013;") && text.contains("ld.global.nc") && text.contains(".reqntid 64, 1, 1"), "{text}");

    let (manifest, text) = ptx(source, &[]);
    assert!(manifest.kernels[0].takes_geometry && manifest.kernels[0].name == "k");
    assert!(!text.contains("ld.global.nc") && !text.contains(".reqntid"), "{text}");
}

#[test]
fn only_a_kernel_that_cannot_see_groups_overhangs() {
    let open = [shape([1009, 1, 1], [0; 3], &[])];
    let blind = ptx("kernel void k(global int *out) { out[get_global_id(0)] = 1; }", &open);
    assert!(blind.0.kernels[0].overhangs && blind.1.contains("setp"), "{}", blind.1);
    let seeing = ptx("kernel void k(global int *out) { out[get_group_id(0)] = 1; }", &open).0;
    assert_eq!((seeing.kernels[0].overhangs, seeing.kernels[0].local_size), (false, Some([1; 3])));
}

#[test]
fn a_load_is_repeated_after_a_barrier() {
    let source = "kernel void k(global int *restrict a, global int *restrict out) {
        int before = a[0];
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 1) a[get_local_id(0) - 1] = 7;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) != 1) out[get_local_id(0)] = before - a[0];
    }";
    let text = ptx(source, &[shape([64, 1, 1], [64, 1, 1], &[OWN_BUFFER, OWN_BUFFER])]).1;
    assert!(text.rsplit_once("bar.sync").unwrap().1.contains("ld.global.b32"), "{text}");
}

#[test]
fn every_address_space_and_kind_of_argument_compiles() {
    let source = r#"
        typedef struct { char c; float3 v; long l[2]; } pair;
        constant int table[] = {3, 1, 4};
        int fetch(int *any) { return *any; }
        kernel void k(global int *out, constant int *c, local int *l, pair p, char3 v, read_only image2d_t i, sampler_t s) {
            local int mine[4];
            int own = p.l[*c] + v.z + read_imagei(i, s, (int2)0).x;
            l[0] = mine[*c] = table[*c];
            barrier(CLK_LOCAL_MEM_FENCE);
            *out = fetch(*c ? (int *)&own : *out ? (int *)mine : (int *)l) + printf("%s %d\n", "at", own);
        }"#;
    let facts = [OWN_BUFFER, OWN_BUFFER, ArgumentFact::Local { bytes: 4 }, ArgumentFact::Value { bytes: vec![1; 48] }];
    let text = ptx(source, &[Shape::general("k"), shape([8; 3], [2; 3], &facts)]).1;
    assert_eq!(text.matches(".entry").count(), 2);
    assert!(text.contains("vprintf") && text.contains(".extern .shared") && !text.contains("__kmx"), "{text}");
}

#[test]
fn division_and_roots_are_exact_on_request() {
    let source = "kernel void k(global float4 *x) { x[0] = sqrt(x[1]) / x[2]; }";
    let text = ptx(source, &[]).1;
    assert!(text.matches("div.full").count() == 4 && text.contains("sqrt.approx"), "{text}");
    let text = try_ptx(source, &[], &["-cl-fp32-correctly-rounded-divide-sqrt"]).unwrap().1;
    assert!(text.contains("div.rn") && text.contains("sqrt.rn") && !text.contains("div.full"), "{text}");
}

#[test]
fn only_ordered_atomics_are_fenced() {
    assert!(!ptx("kernel void k(global int *n) { atomic_inc(n); }", &[]).1.contains("fence"));
    let text = ptx("kernel void k(global atomic_int *n) { atomic_fetch_add(n, 1); }", &[]).1;
    assert!(text.contains("fence.sc.gpu") && !text.contains(".sys"), "{text}");
}

#[test]
fn a_work_group_too_large_for_the_gpu_is_refused() {
    let error = try_ptx("kernel void k() {}", &[shape([128; 3], [1, 1, 128], &[])], &[]).unwrap_err();
    assert!(error.message.contains("[1, 1, 128]") && error.message.contains("64"), "{error}");
}

#[test]
fn a_row_of_bytes_is_read_sixteen_at_a_time_unless_the_source_objects() {
    let source = "kernel void k(global const char *rows, global int *sums) {
        int sum = 0;
        PRAGMA
        for (int i = 0; i < 4096; i++) sum += rows[get_global_id(0) * 4096 + i];
        sums[get_global_id(0)] = sum;
    }";
    let shapes = [shape([64, 1, 1], [64, 1, 1], &[OWN_BUFFER, OWN_BUFFER])];
    let is_wide = |pragma| ptx(&source.replace("PRAGMA", pragma), &shapes).1.contains("ld.global.nc.v");
    assert!(is_wide("") && !is_wide("#pragma nounroll"));
}

#[test]
fn only_a_small_launch_starts_early_and_it_waits_before_it_reads() {
    let source = "kernel void k(global const int *in, global int *out) { out[get_global_id(0)] = *in; }";
    let shapes = [256, 1 << 20].map(|size| shape([size, 1, 1], [64, 1, 1], &[OWN_BUFFER, OWN_BUFFER]));
    let (manifest, text) = ptx_for("cuda:sm_90", source, &shapes, &[]).unwrap();
    assert!(manifest.kernels[0].starts_early && !manifest.kernels[1].starts_early);
    let (small, large) = text.rsplit_once(".entry").unwrap();
    assert!(small.split_once("griddepcontrol.wait").unwrap().1.contains("ld.global.b32"), "{small}");
    assert!(large.contains("ld.global.nc") && !large.contains("griddepcontrol"), "{large}");
    assert!(!ptx(source, &shapes).1.contains("griddepcontrol"));
}

#[test]
fn the_copies_of_an_unrolled_load_share_one_address() {
    let source = "kernel void k(global const float *columns, global float *sums) {
        int column = get_global_id(0);
        float sum = 0;
        for (int row = 0; row < 640; row++) sum += columns[row * 1000 + column];
        sums[column] = sum;
    }";
    let text = ptx(source, &[shape([1000, 1, 1], [50, 1, 1], &[OWN_BUFFER, OWN_BUFFER])]).1;
    let loads = text.lines().filter(|line| line.contains("ld.global"));
    let registers: Vec<_> = loads.map(|line| line.split(['[', ']', '+']).nth(1).unwrap()).collect();
    assert!(registers.len() > 4 && registers.iter().all(|register| *register == registers[0]), "{text}");
}

#[test]
fn a_loop_of_loads_may_use_more_registers_unless_it_has_a_barrier() {
    let source = "kernel void k(global const float *in, global float *out) {
        float sum = 0;
        for (int i = 0; i < 4096; i += 4) {
            sum += in[i] * in[i + 5000] + in[i + 10000] * in[i + 15000];
            WAIT;
        }
        out[get_global_id(0)] = sum;
    }";
    let shapes = [shape([64, 1, 1], [64, 1, 1], &[OWN_BUFFER, OWN_BUFFER])];
    let is_freed = |wait| ptx(&source.replace("WAIT", wait), &shapes).1.contains(".minnctapersm 1");
    assert!(is_freed("") && !is_freed("barrier(CLK_LOCAL_MEM_FENCE)"));
}

#[test]
fn a_loop_that_runs_until_it_converges_is_unrolled() {
    let source = "kernel void k(global float *x) {
        float guess = 1, target = *x;
        while (fabs(guess * guess - target) > 1e-3f) guess = (guess + target / guess) * 0.5f;
        *x = guess;
    }";
    let text = ptx(source, &[]).1;
    assert!(text.matches("div.full").count() >= 8, "{text}");
}

#[test]
fn subnormal_floats_are_flushed_only_on_request_and_halves_never() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global float *x, global half *h) { x[0] = x[1] + x[2]; h[0] = h[1] + h[2]; }";
    let flushed = |options| try_ptx(source, &[], options).unwrap().1.matches(".ftz").count();
    assert_eq!([flushed(&["-cl-denorms-are-zero"]), flushed(&[])], [1, 0]);
}

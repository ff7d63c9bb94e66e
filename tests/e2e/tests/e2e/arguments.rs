//! What a run passes to its kernel: arguments, buffers and ids.

use kernmux_e2e::job::{filled, launch, with, zeros};
use kernmux_e2e::{Sandbox, Trial, json, trials};

use crate::samples::edit;

pub fn trials() -> Vec<Trial> {
    trials![
        arguments_must_fit_the_signature,
        data_flows_through_internal_and_sub_buffers,
        one_buffer_may_be_two_arguments,
        every_kind_of_argument_reaches_the_kernel,
        ids_cover_three_dimensions_with_an_offset,
    ]
}

fn arguments_must_fit_the_signature(sandbox: &Sandbox) {
    let source = "kernel void fit(global int *out, uchar small, float real) { out[0] = small + real; }";
    let (out, real) = (json!("out"), json!({"type": "f32", "value": 2}));
    let write =
        |parameters: &[_]| sandbox.job(source, &[launch("fit", &[1], parameters)], &[zeros("out", "i32", 1)], &[]);
    write(&[out.clone(), json!(255), real.clone()]);
    assert_eq!(sandbox.saved::<i32>("out", &[]), [257]);
    for (parameters, culprit) in [
        (vec![out.clone(), json!(1)], "real"),
        (vec![out.clone(), json!(256), real.clone()], "small"),
        (vec![out.clone(), json!(1), json!({"type": "f64", "value": 2})], "real"),
        (vec![out.clone(), out.clone(), real.clone()], "small"),
        (vec![out, json!(1), real, json!(1)], "fit"),
    ] {
        write(&parameters);
        sandbox.run(&[]).exits(2).says(culprit);
    }
}

fn data_flows_through_internal_and_sub_buffers(sandbox: &Sandbox) {
    let source = "kernel void scale(global const int *a, global int *b, int k) { b[get_global_id(0)] = k * a[get_global_id(0)]; }";
    let part = |name, offset| json!({"name": name, "offset": offset, "size": 8});
    let runs = [
        launch("scale", &[2], &[part("in", 8), json!("between"), json!(10)]),
        launch("scale", &[2], &[json!("between"), part("out", 4), json!(-1)]),
    ];
    sandbox.job(source, &runs, &[filled("in", "i32", 1..6), filled("out", "i32", [7; 4])], &[]);
    let between = json!({"name": "between", "type": "internal", "size": 8});
    edit(sandbox, "recipe.json", |recipe| recipe["resources"]["buffers"][1] = between);
    assert_eq!(sandbox.saved::<i32>("out", &[]), [7, -30, -40, 7]);
    edit(sandbox, "recipe.json", |recipe| recipe["execution"]["runs"][1]["arguments"][1]["offset"] = json!(12));
    sandbox.run(&[]).exits(2).says("`out`");
}

fn one_buffer_may_be_two_arguments(sandbox: &Sandbox) {
    let source = "kernel void twice(global int *a, global int *b) { size_t i = get_global_id(0); a[i] += 1; b[i] *= 3; a[i] -= 2; }";
    sandbox.job(source, &[launch("twice", &[41], &[json!("x"), json!("x")])], &[filled("x", "i32", 0..41)], &[]);
    assert_eq!(sandbox.saved::<i32>("x", &[]), (0..41).map(|i| 3 * i + 1).collect::<Vec<_>>());
}

fn every_kind_of_argument_reaches_the_kernel(sandbox: &Sandbox) {
    let source = "typedef struct { char tag; int count; } item;
    kernel void show(global long *out, long wide, int3 v, item it, global int *none, local int *pad) {
      pad[1] = it.count;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[0] = wide; out[1] = v.z; out[2] = it.tag; out[3] = pad[1]; out[4] = none == 0;
    }";
    let parameters = json!(["out", -(1i64 << 40), {"type": "i32", "value": [4, 5, -6]},
        {"type": "bytes", "value": "fd00000010000000"}, {"null": true}, {"local": 8}]);
    sandbox.job(source, &[launch("show", &[1], parameters.as_array().unwrap())], &[zeros("out", "i64", 5)], &[]);
    assert_eq!(sandbox.saved::<i64>("out", &[]), [-(1 << 40), -6, -3, 16, 1]);
}

fn ids_cover_three_dimensions_with_an_offset(sandbox: &Sandbox) {
    let source = "kernel void ids(global int *out) {
      int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
      out[((z - 1) * 4 + y - 20) * 9 + x - 7] += 1 + get_local_id(0) + 10 * get_group_id(1) + 100 * z;
    }";
    let run = with(launch("ids", &[9, 4, 2], &[json!("out")]), json!({"local": [3, 2, 1], "offset": [7, 20, 1]}));
    sandbox.job(source, &[run], &[zeros("out", "i32", 72)], &[]);
    let want: Vec<_> = (0..72).map(|i| 1 + i % 3 + 10 * (i / 18 % 2) + 100 * (1 + i / 36)).collect();
    assert_eq!(sandbox.saved::<i32>("out", &[]), want);
}

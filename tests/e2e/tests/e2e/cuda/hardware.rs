//! The runtime half on a real GPU.

use kernmux_e2e::job::{self, launch, with, zeros};
use kernmux_e2e::{Outcome, Sandbox, Trial, json, needs, trials};

use super::ON_GPU;
use crate::opencl::use_drivers;
use crate::samples::{ramp, use_program};
use crate::{conformance, examples};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        conforms,
        nvidias_opencl_conforms,
        nvidias_opencl_takes_a_kernel_without_parameters,
        the_edges_example_passes,
        an_older_targets_binary_runs_with_no_compiler,
        instances_replay_their_graphs,
        instances_overlap,
        each_run_of_a_chain_sees_the_last,
        a_run_waits_for_all_before_it,
        new_arguments_reach_the_graph,
        large_transfers_arrive_whole,
        a_graph_spans_the_cpu_and_the_gpu,
        a_fault_names_its_run,
        a_fault_in_a_replay_names_the_graph,
        a_hang_names_its_run,
        running_out_of_memory_names_the_buffer,
        bad_ptx_shows_the_assemblers_log,
    ];
    all.extend(needs::program("nvcc").gate(trials![cuda_cpp_runs_from_source_and_from_a_cubin]));
    all
}

const WILD_STORE: &str = "
    kernel void wild_store(global const int *ticks, int fatal) { if (*ticks >= fatal) *(volatile global int *)64 = 1; }";

fn conforms(sandbox: &Sandbox) {
    print!("{}", conformance::passes_at_least(200, sandbox.line("conform --device cuda")).stdout);
}

/// Containers often have the driver and no file that names it.
fn use_nvidias_opencl(sandbox: &Sandbox) {
    use_drivers(sandbox, &["libnvidia-opencl.so.1"]);
}

fn nvidias_opencl_takes_a_kernel_without_parameters(sandbox: &Sandbox) {
    use_nvidias_opencl(sandbox);
    let runs = [launch("idle", &[1], &[]), launch("ramp", &[4], &["out".into()])];
    sandbox.job(&[job::RAMP, "kernel void idle(void) {}"].concat(), &runs, &[zeros("out", "i32", 4)], &[]);
    assert_eq!(sandbox.saved::<i32>("out", &["--device", "opencl"]), [1, 4, 7, 10]);
}

fn nvidias_opencl_conforms(sandbox: &Sandbox) {
    use_nvidias_opencl(sandbox);
    print!("{}", conformance::passes_at_least(200, sandbox.line("conform --device opencl:NVIDIA")).stdout);
}

fn the_edges_example_passes(sandbox: &Sandbox) {
    examples::passes(sandbox, "edges", &ON_GPU);
    use_nvidias_opencl(sandbox);
    examples::passes(sandbox, "edges", &["--device", "opencl"]);
}

fn an_older_targets_binary_runs_with_no_compiler(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.line("compile recipe.json --target cuda:sm_70 -o ramp.kmx").succeeds();
    sandbox.set_env("KERNMUX_CODEGEN", "/nonexistent");
    // The first size has a variant of its own, and the second needs the general kernel.
    for count in [4, 3000] {
        sandbox.write_json("recipe.json", &job::recipe("ramp.kmx", &[launch("ramp", &[count], &["out".into()])]));
        sandbox.write_json("profile.json", &job::profile(&[zeros("out", "i32", count as usize)], &[]));
        assert_eq!(sandbox.saved::<i32>("out", &ON_GPU), (0..count as i32).map(|i| 3 * i + 1).collect::<Vec<_>>());
    }
}

fn instances_replay_their_graphs(sandbox: &Sandbox) {
    let runs = vec![launch("tick", &[7], &["ticks".into()]); 5];
    let ticks = |execution| {
        sandbox.job(job::TICK, &runs, &[zeros("ticks", "i32", 1)], &[execution]);
        [&ON_GPU[..], &[]].map(|device| sandbox.saved::<i32>("ticks", device)[0])
    };
    assert_eq!(ticks(json!({"mode": "latency", "iterations": 20})), [700; 2]);
    let [on_gpu, on_cpu] = ticks(json!({"mode": "throughput", "iterations": 20, "depth": 3, "poll": true}));
    assert_eq!(on_gpu, on_cpu);
}

/// Each instance waits a while for the others to arrive, which they can only if all are on the GPU at once.
fn instances_overlap(sandbox: &Sandbox) {
    let source = "kernel void meet(volatile global int *counts) {
        atomic_inc(&counts[0]);
        for (int i = 0; i < 20000000 && counts[0] < 4; i++) {}
        if (counts[0] == 4) atomic_inc(&counts[1]);
    }";
    let execution = json!({"mode": "throughput", "iterations": 1, "depth": 4});
    sandbox.job(source, &[launch("meet", &[1], &["counts".into()])], &[zeros("counts", "i32", 2)], &[execution]);
    assert_eq!(sandbox.saved::<i32>("counts", &ON_GPU), [4, 4]);
}

/// Small launches start early, so each must still see all that other blocks of its predecessor wrote.
fn each_run_of_a_chain_sees_the_last(sandbox: &Sandbox) {
    let source = "kernel void stir(global const uint *in, global uint *out) {
        uint i = get_global_id(0), sum = i;
        for (uint k = 0; k <= i % 37; k++) sum = sum * 31 + in[(i * 4099 + k) % 8192];
        if (i < 8192) out[i] = sum;
    }";
    let pair = |size| [["a", "b"], ["b", "a"]].map(|names| launch("stir", &[size], &names.map(Into::into)));
    let runs = [8192, 8192, 1 << 18, 8192, 8192].map(pair).concat();
    let bindings = ["a", "b"].map(|name| zeros(name, "u32", 8192));
    sandbox.job(source, &runs, &bindings, &[json!({"mode": "latency", "iterations": 300})]);
    assert!(sandbox.saved::<u32>("a", &ON_GPU) == sandbox.saved::<u32>("a", &[]));
}

/// The runs between the slow writer and its reader do nothing, and must not let the reader overtake the writer.
fn a_run_waits_for_all_before_it(sandbox: &Sandbox) {
    let source = "
        kernel void slow(global uint *x) {
            uint value = x[get_global_id(0)];
            for (int i = 0; i < 20000; i++) value = value * value + i;
            x[get_global_id(0)] = value + get_global_id(0);
        }
        kernel void idle() {}
        kernel void gather(global const uint *x, global uint *sums) {
            sums[get_global_id(0)] = 3 * sums[get_global_id(0)] + x[255 - get_global_id(0)];
        }";
    let (idle, gather) = (launch("idle", &[1], &[]), launch("gather", &[256], &["x".into(), "sums".into()]));
    let runs = [gather.clone(), launch("slow", &[256], &["x".into()]), idle.clone(), idle, gather];
    let bindings = ["x", "sums"].map(|name| zeros(name, "u32", 256));
    sandbox.job(source, &runs, &bindings, &[json!({"mode": "latency", "iterations": 50})]);
    let expected = sandbox.saved::<u32>("sums", &[]);
    for level in ["graph", "layer"] {
        assert_eq!(sandbox.saved::<u32>("sums", &["--device", "cuda", "--level", level]), expected);
    }
}

fn new_arguments_reach_the_graph(sandbox: &Sandbox) {
    let runs = vec![launch("tick", &[7], &["ticks".into()]); 5];
    let ticks = with(zeros("ticks", "i32", 1), json!({"rebind": true}));
    let execution = json!({"mode": "latency", "iterations": 20, "iteration": {"bind": true}});
    sandbox.job(job::TICK, &runs, &[ticks], &[execution]);
    assert!(!sandbox.run(&ON_GPU).succeeds().stderr.contains("step by step"));
    assert_eq!(sandbox.saved::<i32>("ticks", &ON_GPU), sandbox.saved::<i32>("ticks", &[]));
}

fn large_transfers_arrive_whole(sandbox: &Sandbox) {
    const COUNT: usize = 2_500_003;
    let source = "kernel void mix(global uint *data) { data[get_global_id(0)] ^= get_global_id(0); }";
    let data = with(zeros("data", "u32", COUNT), json!({"init": {"random": true}}));
    sandbox.job(source, &[launch("mix", &[COUNT as u64], &["data".into()])], &[data], &[]);
    assert!(sandbox.saved::<u32>("data", &ON_GPU) == sandbox.saved::<u32>("data", &[]));
}

fn a_graph_spans_the_cpu_and_the_gpu(sandbox: &Sandbox) {
    sandbox.write(
        "k.cl",
        "kernel void fold(global int *x, int add) { x[get_global_id(0)] = 2 * x[get_global_id(0)] + add; }",
    );
    let runs =
        [("there", 1), ("here", 10), ("there", 100)].map(|(name, add)| launch(name, &[4], &["x".into(), add.into()]));
    let context = |name, device| json!({"name": name, "device": device, "programs": ["k.cl"]});
    let kernel = |name, context| json!({"name": name, "instance": "fold", "hwctx": context});
    let resources = json!({
        "hwctxs": [context("host", "cpu"), context("gpu", "cuda")],
        "kernels": [kernel("here", "host"), kernel("there", "gpu")],
        "buffers": [{"name": "x", "type": "inout"}],
    });
    sandbox.write_json("recipe.json", &json!({"resources": resources, "execution": {"runs": runs}}));
    let x = with(job::filled("x", "i32", 0..4), json!({"validate": {"values": [124, 132, 140, 148]}}));
    sandbox.write_json("profile.json", &job::profile(&[x], &[json!({"mode": "validate"})]));
    assert_eq!(sandbox.report(&[])["validation"]["status"], "passed");
}

fn run_around(sandbox: &Sandbox, source: &str, culprit: kernmux_e2e::Value, flags: &[&str]) -> Outcome {
    let tick = with(launch("tick", &[1], &["ticks".into()]), json!({"name": "innocent"}));
    let runs = [tick.clone(), with(culprit, json!({"name": "culprit"})), tick];
    let execution = json!({"mode": "latency", "iterations": 10});
    sandbox.job(&[job::TICK, source].concat(), &runs, &[zeros("ticks", "i32", 1)], &[execution]);
    sandbox.run(&[&ON_GPU, flags].concat()).exits(3).says("culprit")
}

fn a_fault_names_its_run(sandbox: &Sandbox) {
    let outcome = run_around(sandbox, WILD_STORE, launch("wild_store", &[1], &["ticks".into(), 0.into()]), &[]);
    assert!(!outcome.says("illegal memory access").stderr.contains("innocent"));
}

fn a_fault_in_a_replay_names_the_graph(sandbox: &Sandbox) {
    run_around(sandbox, WILD_STORE, launch("wild_store", &[1], &["ticks".into(), 9.into()]), &[]).says("replay");
}

/// The kernel ends by itself after some seconds, so that a shared GPU is never left spinning.
fn a_hang_names_its_run(sandbox: &Sandbox) {
    let source = "kernel void dawdle(volatile global int *ticks) { for (int i = 0; i < 200000000 && *ticks; i++) {} }";
    run_around(sandbox, source, launch("dawdle", &[1], &["ticks".into()]), &["--timeout", "10"]);
}

/// A buffer beyond the GPU's memory is refused. One that would fill it cannot be had, as the driver needs some.
fn running_out_of_memory_names_the_buffer(sandbox: &Sandbox) {
    let run_with = |bytes: u64| {
        let runs = [launch("ramp", &[4], &["vast".into()])];
        sandbox.job(job::RAMP, &runs, &[json!({"name": "vast", "size": bytes})], &[]);
        sandbox.run(&ON_GPU).says("`vast`").says(&bytes.to_string())
    };
    let refusal = run_with(1 << 39).exits(2).stderr;
    let limit = refusal.split_whitespace().rev().find_map(|word| word.parse().ok()).expect("it names the limit");
    run_with(limit).exits(3).says("out of memory");
}

fn bad_ptx_shows_the_assemblers_log(sandbox: &Sandbox) {
    ramp(sandbox);
    sandbox.write("k.ptx", ".version 7.0\n.target sm_70\n.address_size 64\n.entry ramp() { nonsense; }\n");
    use_program(sandbox, "k.ptx");
    sandbox.run(&ON_GPU).exits(2).says("k.ptx").says("line 4");
}

fn cuda_cpp_runs_from_source_and_from_a_cubin(sandbox: &Sandbox) {
    sandbox.write("step.h", "#define STEP 5");
    sandbox.write(
        "k.cu",
        r#"#include "step.h"
           __global__ void reverse(int *out, int base) {
               extern __shared__ int staged[];
               staged[threadIdx.x] = base + STEP * threadIdx.x;
               __syncthreads();
               out[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
           }"#,
    );
    sandbox.tool("nvcc", ["-cubin", "-arch=native", "k.cu", "-o", "k.cubin"]);
    sandbox.write_json("profile.json", &job::profile(&[zeros("out", "i32", 4)], &[]));
    let use_recipe = |program, parameters: &[_]| {
        let run = with(launch("reverse", &[4], parameters), json!({"local": [4]}));
        sandbox.write_json("recipe.json", &job::recipe(program, &[run]));
    };
    for program in ["k.cu", "k.cubin"] {
        use_recipe(program, &["out".into(), 100.into(), json!({"local": 16})]);
        assert_eq!(sandbox.saved::<i32>("out", &ON_GPU), [115, 110, 105, 100]);
        use_recipe(program, &["out".into()]);
        sandbox.run(&ON_GPU).exits(2).says("takes 2 arguments");
    }
}

//! SPIR-V from three producers gives the results of its source, and ours is valid.

use kernmux_e2e::{Sandbox, Trial, job, json, needs, suite, trials};

const TOUR: &str = include_str!("tour.cl");
const KERNELS: [&str; 7] = ["integers", "reals", "memory", "branches", "groups", "modern", "conversions"];
const STANDARD: &str = "-cl-std=CL2.0";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![our_spirv_matches_source, our_spirv_keeps_signatures, printf_prints, images_are_sampled];
    all.extend(trials![
        habits_of_c_survive,
        pointers_in_variables_survive,
        shuffles_survive,
        long_long_is_refused_where_it_matters
    ]);
    all.extend(needs::program("clang-22").gate(trials![
        clangs_spirv_matches_source,
        clangs_lost_signs_draw_a_warning,
        benchmarks_match_source
    ]));
    all.extend(
        needs::program("clang-15").and(needs::program("llvm-spirv-15")).gate(trials![llvm_spirv_matches_source]),
    );
    all.extend(needs::program("spirv-val").gate(trials![our_spirv_is_valid, specialisation_constants_are_set]));
    all
}

fn compile(sandbox: &Sandbox, source: &str) {
    sandbox.write("k.cl", source);
    sandbox.line(&format!("compile k.cl --target spirv -o k.spv --options {STANDARD}")).succeeds();
}

/// What each of `kernels` in `program` writes.
fn results(sandbox: &Sandbox, program: &str, kernels: &[&str]) -> Vec<Vec<u32>> {
    let run = |&name: &&str| job::with(job::launch(name, &[32], &["in".into(), name.into()]), json!({"local": [8]}));
    let mut bindings = vec![job::with(job::zeros("in", "u32", 64), json!({"init": {"random": true}}))];
    bindings.extend(kernels.iter().map(|name| job::zeros(name, "u32", 32 * 16)));
    sandbox.write_json("recipe.json", &job::recipe(program, &kernels.iter().map(run).collect::<Vec<_>>()));
    sandbox.write_json("profile.json", &job::profile(&bindings, &[]));
    kernels.iter().map(|name| sandbox.saved(name, &["--options", STANDARD])).collect()
}

#[track_caller]
fn assert_matches_source(sandbox: &Sandbox, kernels: &[&str]) {
    let (got, wanted) = (results(sandbox, "k.spv", kernels), results(sandbox, "k.cl", kernels));
    for (name, (got, wanted)) in kernels.iter().zip(got.iter().zip(&wanted)) {
        assert!(wanted.iter().any(|&word| word != 0), "{name} writes nothing");
        let wrong = got.iter().zip(wanted).position(|(got, wanted)| got != wanted);
        assert_eq!(wrong.map(|at| (at / 16, at % 16)), None, "the first wrong (work-item, word) of {name}");
    }
}

fn our_spirv_matches_source(sandbox: &Sandbox) {
    compile(sandbox, TOUR);
    assert_matches_source(sandbox, &KERNELS);
}

fn habits_of_c_survive(sandbox: &Sandbox) {
    compile(
        sandbox,
        r#"constant struct { int weight; constant char *name; } table[] = {{3, "ab"}, {5, "cde"}};
        inline uint scramble(uint x) { return x * 0x9e3779b97f4a7c15ULL + (x & 0xffULL); }
        kernel void habits(global const uint *in, global uint *out) {
            uint x = in[get_global_id(0)];
            out[get_global_id(0)] = scramble(x) + table[x & 1].weight * table[x & 1].name[1];
        }"#,
    );
    assert_matches_source(sandbox, &["habits"]);
}

const POINTERS: &str = "typedef struct { global const uint *at; int step; } View;
    constant int ODD[3] = {1, 3, 5}, EVEN[2] = {8, 6};
    constant struct { constant int *row; int length; } ROWS[3] = {{ODD + 1, 2}, {EVEN, 1}, {0, 0}};
    uint next(View *view) { return view->at[view->step]; }
    uint across(global const uint **rows, View *views) { return rows[0][2] + rows[1][3] + next(views + 1); }
    kernel void pointers(global const uint *in, global uint *out) {
        int i = get_global_id(0);
        View view;
        view.at = in + i, view.step = i % 3;
        global const uint *rows[3] = {in, in + 5, in + 9}, *grid[2][2] = {{in, in + 1}, {in + 2, in + 3}};
        View views[2] = {{in, 1}, {in + i, 2}};
        out[i] = view.at[1] + next(&view) + rows[i % 3][i] + rows[0][1] + ROWS[i & 1].row[ROWS[i & 1].length - 1];
        out[32 + i] = across(rows, views) + across(grid[0], views) + grid[i & 1][1][0] + views[0].at[4];
    }";

fn pointers_in_variables_survive(sandbox: &Sandbox) {
    compile(sandbox, POINTERS);
    assert_matches_source(sandbox, &["pointers"]);
}

fn shuffles_survive(sandbox: &Sandbox) {
    compile(
        sandbox,
        "kernel void shuffles(global const uint *in, global uint *out) {
            uint x = in[get_global_id(0)];
            out[get_global_id(0)] = sub_group_shuffle(x, x % 8) + 3 * sub_group_shuffle_xor(x, 5);
        }",
    );
    assert_matches_source(sandbox, &["shuffles"]);
}

fn long_long_is_refused_where_it_matters(sandbox: &Sandbox) {
    sandbox.write("k.cl", "kernel void high(global ulong *x) { *x = *x * 0x9e3779b97f4a7c15ULL >> 64; }");
    sandbox.line("compile k.cl --target spirv -o k.spv").exits(2).says("k.cl").says("high computes with `long long`");
}

fn clangs_lost_signs_draw_a_warning(sandbox: &Sandbox) {
    sandbox.write("k.cl", "kernel void k(global int4 *out) { *out = convert_int4(as_char4(out->x)); }");
    sandbox.tool("clang-22", "--target=spirv64 -c k.cl -o k.spv".split(' '));
    sandbox.line("run k.spv --global 1 --arg 0=zeros:4").succeeds().says("widens the argument");
}

fn our_spirv_is_valid(sandbox: &Sandbox) {
    for source in [TOUR, POINTERS, PRINTER, SAMPLER] {
        compile(sandbox, source);
        sandbox.tool("spirv-val", "--target-env spv1.2 k.spv".split(' '));
    }
}

fn clangs_spirv_matches_source(sandbox: &Sandbox) {
    sandbox.write("k.cl", TOUR);
    for level in ["-O0", "-O2"] {
        sandbox.tool("clang-22", format!("--target=spirv64 {level} {STANDARD} -c k.cl -o k.spv").split(' '));
        assert_matches_source(sandbox, &KERNELS[..KERNELS.len() - 1]);
    }
}

fn benchmarks_match_source(sandbox: &Sandbox) {
    for case in suite::cases("classic") {
        case.write_job(sandbox, "cpu");
        sandbox.tool("clang-22", "--target=spirv64 -O2 -c k.cl -o k.spv".split(' '));
        let mut recipe = sandbox.take_json("recipe.json");
        sandbox.write_json("recipe.json", &recipe);
        recipe["header"]["programs"] = json!(["k.spv"]);
        sandbox.write_json("spirv.json", &recipe);
        let mut profile = sandbox.take_json("profile.json");
        let bindings = profile["bindings"].as_array_mut().unwrap().iter_mut();
        let outputs: Vec<_> = bindings
            .filter_map(|binding| binding.as_object_mut()?.remove("validate").map(|_| binding["name"].clone()))
            .collect();
        sandbox.write_json("profile.json", &json!({"bindings": profile["bindings"]}));
        for output in outputs.iter().filter_map(|name| name.as_str()) {
            sandbox.line(&format!("run spirv.json profile.json --save {output}=got.bin")).succeeds();
            assert!(sandbox.take("got.bin") == sandbox.saved::<u8>(output, &[]), "`{output}` of {}", case.name());
        }
    }
}

fn llvm_spirv_matches_source(sandbox: &Sandbox) {
    sandbox.write("k.cl", TOUR);
    for level in ["-O0 -g", "-O2"] {
        let flags = format!("--target=spir64 {level} {STANDARD} -Xclang -no-opaque-pointers");
        sandbox.tool("clang-15", format!("{flags} -c -emit-llvm k.cl -o k.bc").split(' '));
        sandbox.tool("llvm-spirv-15", "k.bc -o k.spv".split(' '));
        assert_matches_source(sandbox, &KERNELS);
    }
}

fn our_spirv_keeps_signatures(sandbox: &Sandbox) {
    compile(sandbox, "kernel void fill(global ushort *cells, uchar value) { cells[get_global_id(0)] = value; }");
    sandbox.line("run k.spv --global 3 --arg cells=zeros:3 --arg value=200 --save cells=cells.bin").succeeds();
    assert_eq!(sandbox.take("cells.bin"), [200, 0, 200, 0, 200, 0]);
    sandbox.line("run k.spv --global 3 --arg cells=zeros:3 --arg value=256").exits(2).says("value");
}

const PRINTER: &str = r#"kernel void say(int n) { printf("%d %s %.1f %v2hld\n", n, "and", n / 2.0f, (int2)(n, 1)); }"#;

fn printf_prints(sandbox: &Sandbox) {
    compile(sandbox, PRINTER);
    sandbox.line("run k.spv --global 1 --arg n=5").succeeds().prints("5 and 2.5 5,1\n");
}

const SAMPLER: &str =
    "constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void paint(write_only image2d_t image) {
  write_imagef(image, (int2)(get_global_id(0), 0), (float4)(10 * get_global_id(0)));
}
kernel void sample(read_only image2d_t image, global float *out) {
  out[0] = read_imagef(image, edge, (float2)(2.0f, 0.5f)).x;
  out[1] = read_imagef(image, (int2)(3, 0)).x;
  out[2] = get_image_width(image) + (get_image_channel_data_type(image) == CLK_FLOAT);
}";

fn images_are_sampled(sandbox: &Sandbox) {
    compile(sandbox, SAMPLER);
    let runs =
        [job::launch("paint", &[4], &["image".into()]), job::launch("sample", &[1], &["image".into(), "out".into()])];
    let mut recipe = job::recipe("k.spv", &runs);
    recipe["resources"]["buffers"][0] =
        json!({"name": "image", "type": "internal", "image": {"kind": "image2d_t", "format": "r_f32", "size": [4, 1]}});
    sandbox.write_json("recipe.json", &recipe);
    sandbox.write_json("profile.json", &job::profile(&[job::zeros("out", "f32", 3)], &[]));
    assert_eq!(sandbox.saved::<f32>("out", &[]), [15.0, 30.0, 5.0]);
}

/// `out[0] = negate ? -(base + 1) : base + 1`, where `base` and `negate` have the ids 4 and 9.
const SPECIALISABLE: &str = r#"OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
OpDecorate %base SpecId 4
OpDecorate %negate SpecId 9
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 0
%pointer = OpTypePointer CrossWorkgroup %int
%signature = OpTypeFunction %void %pointer
%one = OpConstant %int 1
%base = OpSpecConstant %int 10
%negate = OpSpecConstantFalse %bool
%sum = OpSpecConstantOp %int IAdd %base %one
%negative = OpSpecConstantOp %int SNegate %sum
%result = OpSpecConstantOp %int Select %negate %negative %sum
%k = OpFunction %void None %signature
%out = OpFunctionParameter %pointer
%entry = OpLabel
OpStore %out %result
OpReturn
OpFunctionEnd"#;

fn specialisation_constants_are_set(sandbox: &Sandbox) {
    sandbox.write("k.spvasm", SPECIALISABLE);
    sandbox.tool("spirv-as", "--target-env spv1.0 k.spvasm -o k.spv".split(' '));
    sandbox.write_json("recipe.json", &job::recipe("k.spv", &[job::launch("k", &[1], &["out".into()])]));
    sandbox.write_json("profile.json", &job::profile(&[job::zeros("out", "i32", 1)], &[]));
    for (options, wanted) in [("", 11), ("-fspec-constant=4=41", 42), ("-fspec-constant=9=true", -11)] {
        assert_eq!(sandbox.saved::<i32>("out", &["--options", options]), [wanted], "with `{options}`");
    }
    sandbox.run(&["--options", "-fspec-constant=5=1"]).exits(2).says("k.spv").says("it has 4, 9");
}

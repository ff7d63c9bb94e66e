//! A kernel file with no documents: `kernmux run --arg`, and `kernmux init`.

use kernmux_e2e::job::{RAMP, npy};
use kernmux_e2e::{Sandbox, Trial, trials};

const SAXPY: &str = include_str!("../../../../docs/examples/saxpy/saxpy.cl");

pub fn trials() -> Vec<Trial> {
    trials![
        a_kernel_file_runs_with_arguments,
        an_expected_file_has_the_buffers_length,
        a_file_that_seems_not_to_be_raw_gets_a_warning,
        an_index_names_the_buffer_to_save,
        a_late_compile_error_names_the_file_once,
        a_kernel_file_needs_its_flags,
        init_writes_a_job_that_runs_and_overwrites_nothing,
        init_finds_headers_that_it_does_not_copy,
        init_copies_headers_however_they_are_included,
        init_copes_with_every_kind_of_parameter,
    ]
}

fn a_kernel_file_runs_with_arguments(sandbox: &Sandbox) {
    sandbox.write("two.cl", format!("{RAMP}{SAXPY}"));
    sandbox.write("x.npy", npy("<f4", &[1f32, 2.0, 3.0]));
    sandbox.write("right.npy", npy("<f4", &[2.5f32, 5.0, 7.5]));
    sandbox.write("near.npy", npy("<f4", &[2.5f32, 5.0, 7.6]));
    let run = "run two.cl --kernel saxpy --global 8 --local 4 --arg n=3 --arg 1=2.5 --arg x=x.npy --arg y=zeros:3";
    sandbox.line(&format!("{run} --expect y=right.npy")).succeeds();
    sandbox.line(&format!("{run} --expect y=near.npy")).exits(1).says("y[2]");
    sandbox.line(&format!("{run} --expect y=near.npy --mode throughput")).exits(1).prints("Average Throughput");
    sandbox.line(&format!("{run} --expect y=near.npy --atol 0.2")).succeeds();
}

fn an_expected_file_has_the_buffers_length(sandbox: &Sandbox) {
    sandbox.write("k.cl", RAMP);
    sandbox.write("long.npy", npy("<i4", &[1, 4, 7]));
    sandbox.line("run k.cl --global 2 --arg out=zeros:2 --expect out=long.npy").exits(2).says("long.npy has 12 bytes");
}

fn a_file_that_seems_not_to_be_raw_gets_a_warning(sandbox: &Sandbox) {
    sandbox.write("k.cl", RAMP);
    let files =
        [("a.bin", npy("<i4", &[1, 4])), ("a.npz", b"PK\x03\x04rest".to_vec()), ("a.csv", b"1,2,3,4\n".to_vec())];
    for (name, bytes) in files {
        sandbox.write(name, bytes);
        sandbox.line(&format!("run k.cl --global 2 --arg out={name}")).succeeds().says("is read as raw bytes");
    }
    sandbox.write("odd.csv", "1,2,3,4");
    sandbox.line("run k.cl --global 1 --arg out=odd.csv").exits(2).says("seems to be text");
    sandbox.write("raw.bin", [1; 8]);
    assert_eq!(sandbox.line("run k.cl --global 2 --arg out=raw.bin").succeeds().stderr, "");
}

fn an_index_names_the_buffer_to_save(sandbox: &Sandbox) {
    sandbox.write("k.cl", RAMP);
    sandbox.line("run k.cl --global 2 --arg out=zeros:2 --save 0=out.bin").succeeds();
    assert_eq!(sandbox.take("out.bin"), [1, 0, 0, 0, 4, 0, 0, 0]);
    sandbox.line("run k.cl --global 2 --arg out=zeros:2 --save 1=out.bin").exits(2).says("no buffer `1`");
}

fn a_late_compile_error_names_the_file_once(sandbox: &Sandbox) {
    sandbox.write("k.cl", RAMP);
    let outcome = sandbox.line("run k.cl --global 2 --arg out=zeros:2 --options -fbogus").exits(2).says("-fbogus");
    assert_eq!(outcome.stderr.matches("k.cl").count(), 1, "{}", outcome.stderr);
}

fn a_kernel_file_needs_its_flags(sandbox: &Sandbox) {
    sandbox.write("two.cl", format!("{RAMP}{SAXPY}"));
    sandbox.line("run two.cl").exits(2).says("--global");
    sandbox.line("run two.cl --global 4 --arg out=zeros:4").exits(2).says("ramp").says("saxpy");
    sandbox.line("run two.cl --global 4 --kernel ramp").exits(2).says("--arg out");
    sandbox.line("run two.cl --global 4 --kernel ramp --arg ouy=zeros:4").exits(2).says("ouy");
    sandbox.line("run two.cl --global 4 --kernel ramp --arg out=absent.bin").exits(2).says("no such file");
}

fn init_writes_a_job_that_runs_and_overwrites_nothing(sandbox: &Sandbox) {
    sandbox.write("saxpy.cl", SAXPY);
    sandbox.line("init saxpy.cl -o made").succeeds();
    sandbox.line("run made/recipe.json made/profile.json").succeeds();
    sandbox.write("recipe.json", "mine");
    sandbox.line("init saxpy.cl").exits(2).says("recipe.json");
    assert_eq!(sandbox.take("recipe.json"), b"mine");
    sandbox.write("recipe.schema.json", "{}");
    sandbox.line("init saxpy.cl").exits(2).says("recipe.schema.json");
    sandbox.kernmux(&["init", "saxpy.cl", "-o", "a b"]).succeeds().prints("'a b/recipe.json'");
}

fn init_finds_headers_that_it_does_not_copy(sandbox: &Sandbox) {
    for (header, name) in [("above.h", "A"), ("src/one/b.h", "B"), ("src/two/c.h", "C")] {
        sandbox.write(header, format!("#define {name} 1"));
    }
    sandbox.write("src/lib/up.h", "#include \"../../above.h\"");
    let includes = "#include \"lib/up.h\"\n#include <b.h>\n#include \"c.h\"";
    sandbox.write("src/k.cl", format!("{includes}\nkernel void k(global int *out) {{ *out = A + B + C; }}"));
    for folder in ["far/away", "."] {
        let made = sandbox.kernmux(&["init", "src/k.cl", "--options", "-Ione -I two", "--device", "cpu", "-o", folder]);
        let next = made.succeeds().prints("--device cpu").stdout;
        sandbox.line(next.split("Next: kernmux ").nth(1).unwrap().trim()).succeeds();
    }
}

fn init_copies_headers_however_they_are_included(sandbox: &Sandbox) {
    sandbox.write("src/b.h", "#include \"deep/up.h\"");
    sandbox.write("src/deep/up.h", "#include \"../other/c.h\"");
    for (header, name) in [("a.h", "A"), ("other/c.h", "C"), ("d.h", "D"), ("later.h", "LATER")] {
        sandbox.write(&format!("src/{header}"), format!("#define {name} 1"));
    }
    let includes = "\u{feff}#include \"a.h\"\n#include <b.h>\n#define NAME \"d.h\"\n#include NAME\n\
                    #ifdef FAST\n#include \"later.h\"\n#endif";
    sandbox.write("src/k.cl", format!("{includes}\nkernel void k(global int *out) {{ *out = A + C + D; }}"));
    sandbox.line("init src/deep/../k.cl -o made").succeeds();
    std::fs::remove_dir_all(sandbox.path("src")).unwrap();
    sandbox.line("run made/recipe.json made/profile.json --options=-DFAST").succeeds();
}

fn init_copes_with_every_kind_of_parameter(sandbox: &Sandbox) {
    sandbox.write("src/pair.h", "typedef struct { int first; float second; } pair;");
    sandbox.write(
        "src/all.cl",
        r#"#include "pair.h"
        kernel void product(global const float *a, global const float *b, global float *c, int n) {
            int x = get_global_id(0), y = get_global_id(1);
            for (int k = 0; k < n; k++) c[y * n + x] += a[y * n + k] * b[k * n + x];
        }
        __attribute__((reqd_work_group_size(48, 1, 1)))
        kernel void gather(global const int *at, global float4 *out, local float4 *row, float3 v, char c, pair p, global pair *ps) {
            row[get_local_id(0)] = (float4)(v, c + p.second + ps[get_global_id(0)].first);
            out[at[get_global_id(0)]] = row[get_local_id(0)];
        }
        kernel void blit(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(out, at, read_imagef(in, how, at));
        }"#,
    );
    sandbox.line("init src/all.cl -o made").succeeds();
    let outcome = sandbox.line("run made/recipe.json made/profile.json --report -").succeeds();
    assert_eq!(outcome.json()["resources"]["runs"], 3);
    assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
}

//! Compiles `library/` with the LLVM that the crate links: the builtins to bitcode, and the support code to objects.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The one build of libclc that is portable: it calls no intrinsic of any processor.
const LIBCLC: &str = "nvptx64--.bc";
const LIBCLC_PREFIX: &str = "libclc_";

fn main() {
    println!("cargo::rerun-if-changed=library");
    println!("cargo::rerun-if-env-changed=KERNMUX_LIBCLC");
    let config = env::var_os("DEP_LLVM_22_CONFIG_PATH").expect("llvm-sys names its llvm-config");
    let tools = Tools {
        folder: run(Command::new(config).arg("--bindir"), "llvm-22-dev").trim().into(),
        out: env::var_os("OUT_DIR").expect("cargo sets OUT_DIR").into(),
    };
    println!("cargo::rustc-env=LLVM_TOOLS={}", tools.folder.display());
    build_builtins(&tools);
    for (architecture, flags) in [("x86_64", ""), ("aarch64", ""), ("riscv64", "-march=rv64gc -mno-relax")] {
        tools.run(
            "clang",
            &format!(
                "--target={architecture}-linux-gnu {flags} -O2 -fPIC -ffreestanding -fvisibility=hidden \
                 -ffunction-sections -ffp-contract=off -fno-stack-protector -fno-asynchronous-unwind-tables -fno-ident \
                 -c -o support-{architecture}.o"
            ),
            &library_file("support.c"),
        );
    }
}

struct Tools {
    folder: PathBuf,
    out: PathBuf,
}

impl Tools {
    fn run(&self, tool: &str, arguments: &str, input: &Path) -> String {
        let mut command = Command::new(self.folder.join(tool));
        command.current_dir(&self.out).args(arguments.split_whitespace()).arg(input);
        run(&mut command, if tool == "clang" { "clang-22" } else { "llvm-22" })
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.out.join(name);
        fs::write(&path, text).expect("OUT_DIR is writable");
        path
    }
}

fn run(command: &mut Command, package: &str) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}. Install {package}."));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn library_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("library").join(name)
}

fn build_builtins(tools: &Tools) {
    let ours = tools.run(
        "clang",
        "--target=spir64 -cl-std=CL1.2 -cl-no-stdinc -include opencl-c-base.h -O2 -Xclang -disable-llvm-passes \
         -cl-fp32-correctly-rounded-divide-sqrt -fno-strict-aliasing -S -emit-llvm -o -",
        &library_file("library.cl"),
    );
    // libclc has the default calling convention.
    let mut ours = ours.replace("spir_func ", "");
    let mut wanted = String::new();
    for declared in symbols(&ours, "declare").into_iter().filter(|symbol| symbol.contains(LIBCLC_PREFIX)) {
        let theirs = without_prefix(&declared);
        ours = ours.replace(&format!("@{declared}("), &format!("@{theirs}("));
        wanted += &format!(" --func={theirs}");
    }
    let borrowed = tools.run("llvm-extract", &format!("--recursive --rglob=. -S -o - {wanted}"), &find_libclc());
    tools.write("ours.ll", &ours);
    let linked = tools.run("llvm-link", "-S -o - ours.ll", &tools.write("libclc.ll", &as_spir(&borrowed)));
    let optimized = tools.run(
        "opt",
        "-S -o - --internalize-public-api-list=__kmx_* --passes=internalize,default<O2> \
         --vectorize-loops=false --vectorize-slp=false --disable-loop-unrolling",
        &tools.write("linked.ll", &linked),
    );
    let exports: Vec<_> = symbols(&optimized, "define").into_iter().filter(|name| name.starts_with("__kmx_")).collect();
    tools.write("library-exports.txt", &exports.join("\n"));
    // The linker takes a `linkonce_odr` function only if it is called, and not already defined.
    let lazy = optimized.replace("define dso_local ", "define linkonce_odr ");
    tools.run("llvm-as", "-o library.bc", &tools.write("library.ll", &lazy));
}

/// The functions that the lines of `module` starting with `keyword` name.
fn symbols(module: &str, keyword: &str) -> Vec<String> {
    let name = |line: &str| Some(line.strip_prefix(keyword)?.split_once('@')?.1.split_once('(')?.0.to_owned());
    module.lines().filter_map(name).collect()
}

/// `_Z11libclc_acosf` becomes `_Z4acosf`.
fn without_prefix(symbol: &str) -> String {
    let (length, rest) = symbol["_Z".len()..].split_once(LIBCLC_PREFIX).expect("the caller found the prefix");
    format!("_Z{}{rest}", length.parse::<usize>().expect("a mangled name starts with its length") - LIBCLC_PREFIX.len())
}

/// Takes the NVPTX target out of libclc's IR, whose constant address space is 4 where SPIR's is 2.
fn as_spir(module: &str) -> String {
    let is_about_target = |line: &&str| line.starts_with("target ") || line.starts_with("!llvm.");
    let lines: Vec<_> = module.lines().filter(|line| !is_about_target(line)).collect();
    let mut text = lines.join("\n").replace("addrspace(4)", "addrspace(2)").replace("\"frame-pointer\"=\"all\"", "");
    while let Some(start) = text.find("\"target-features\"=\"") {
        let length: usize = text[start..].split_inclusive('"').take(4).map(str::len).sum();
        text.replace_range(start..start + length, "");
    }
    text
}

fn find_libclc() -> PathBuf {
    let folders = ["/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc", "/usr/local/share/clc"];
    let found = env::var_os("KERNMUX_LIBCLC").map(PathBuf::from);
    let found =
        found.or_else(|| folders.iter().map(|folder| Path::new(folder).join(LIBCLC)).find(|file| file.exists()));
    found.unwrap_or_else(|| panic!("{LIBCLC} is missing. Install libclc-22, or name the file in KERNMUX_LIBCLC."))
}

//! What users and vendors made with an earlier release still works. See `tests/released/README.md`.

mod cuda;
mod document_keys;
mod headers;
mod interface;
mod stored;

use std::fs;
use std::path::{Path, PathBuf};

use kernmux_e2e::{Sandbox, Trial, files, install, trials};

const RELEASES: &str = "tests/released";
const PLUGIN_RELEASES: &str = "sdk/abi/released";

pub fn trials() -> Vec<Trial> {
    if std::env::var_os("KERNMUX_FREEZE").is_some() {
        return trials![freeze];
    }
    [stored::trials, cuda::trials, interface::trials, document_keys::trials, headers::trials]
        .into_iter()
        .flat_map(|trials| trials())
        .collect()
}

/// The folders under `parent` that are named for a version, oldest first.
fn releases(parent: &str) -> Vec<PathBuf> {
    let version = |path: &PathBuf| -> Option<Vec<u32>> {
        path.file_name()?.to_str()?.split(['.', '-']).take(3).map(|part| part.parse().ok()).collect()
    };
    let mut found = files::entries(install::checkout().join(parent));
    found.retain(|path| version(path).is_some());
    found.sort_by_key(version);
    assert!(!found.is_empty(), "{parent} holds no release; run `make freeze`");
    found
}

fn copy_in(sandbox: &Sandbox, file: &Path) {
    sandbox.write(file.file_name().unwrap().to_str().unwrap(), fs::read(file).unwrap());
}

fn write_job(sandbox: &Sandbox) {
    files::entries(install::checkout().join(RELEASES).join("job")).iter().for_each(|file| copy_in(sandbox, file));
}

fn freeze(sandbox: &Sandbox) {
    let folder = install::checkout().join(RELEASES).join(env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(&folder).unwrap();
    write_job(sandbox);
    let store = |name: &str, line: &str, code| {
        sandbox.line(&format!("{line} {name}")).exits(code);
        fs::write(folder.join(name), sandbox.take(name)).unwrap();
    };
    let cpus = "--target cpu:x86-64-v2 --target cpu:aarch64 --target cpu:riscv64";
    store("cpu.kmx", &format!("compile recipe.json {cpus} -o"), 0);
    store("markers.kmx", "compile mirror.cl --target cpu:x86-64-v2 --options -fmarker-count=me -o", 0);
    store("cuda.kmx", "compile recipe.json --target cuda:sm_80 -o", 0);
    store("spirv.kmx", "compile mirror.cl --target spirv -o", 0);
    store("report.json", "run recipe.json profile.json --level layer --report", 0);
    store("legacy-report.json", "run recipe.json legacy-profile.json --level layer --report", 0);
    store("shard.json", "run --script script.json --shard 0/2 --report", 2);
    fs::copy(install::prefix().join("include/mli_prof.h"), folder.join("mli_prof.h")).unwrap();
    let names = interface::names(sandbox).into_iter().map(|name| name + "\n");
    fs::write(folder.join("interface.txt"), String::from_iter(names)).unwrap();
}

//! A released binary for NVIDIA GPUs. `make gpu` finds these tests by the module's name.

use std::fs;

use kernmux_codegen_client::ptx_binary::{self, Manifest};
use kernmux_e2e::{Sandbox, Trial, Value, json, needs, trials};
use kernmux_runner::runtime::Kmx;

use super::stored::{holds, remove_the_compiler, run_binary};
use super::{RELEASES, releases};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![its_index_and_manifest_are_read_whole];
    all.extend(needs::nvidia_gpu().gate(trials![it_runs]));
    all
}

/// The JSON that starts at the first `opening` in `bytes`.
fn embedded_json(bytes: &[u8], opening: &[u8]) -> Value {
    let start = bytes.windows(opening.len()).position(|window| window == opening).unwrap();
    serde_json::Deserializer::from_slice(&bytes[start..]).into_iter().next().unwrap().unwrap()
}

/// Both readers pass over a key that they do not know, so what they read is written again and compared.
fn its_index_and_manifest_are_read_whole(_: &Sandbox) {
    for release in releases(RELEASES) {
        let file = fs::read(release.join("cuda.kmx")).unwrap();
        let kmx = Kmx::from_bytes(&file).unwrap();
        let (read, stored) = (json!(kmx.binaries), embedded_json(&file, b"[{\""));
        assert!(holds(&read, &stored), "the index {stored} is read as {read}");

        let binary = &kmx.best_for(&ptx_binary::machine(90)).unwrap()[0].bytes;
        let (read, stored) = (json!(Manifest::read(binary).unwrap()), embedded_json(binary, b"{\""));
        assert!(holds(&read, &stored), "the manifest {stored} is read as {read}");
    }
}

fn it_runs(sandbox: &Sandbox) {
    remove_the_compiler(sandbox);
    releases(RELEASES).iter().for_each(|release| run_binary(sandbox, &release.join("cuda.kmx"), "cuda"));
}

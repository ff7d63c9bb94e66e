//! What the cache's key covers.

use kernmux_runtime::{BuildOptions, Snapshots, Source};

use crate::mock::compiler::requests;
use crate::mock::{Bench, options};

/// The kernels of a build, and whether it called the compiler.
fn build(bench: &Bench, target: &str, source: &Source, options: &BuildOptions) -> (Vec<String>, bool) {
    let binary =
        bench.device.registry().compiler(target).unwrap().build(std::slice::from_ref(source), options).unwrap();
    (binary.signatures.unwrap().into_iter().map(|signature| signature.name).collect(), !requests().is_empty())
}

fn plain(bench: &Bench, text: &str) -> (Vec<String>, bool) {
    build(bench, "mock:base", &bench.source(text), &options(""))
}

#[test]
fn warm_job_calls_no_compiler() {
    let bench = Bench::new();
    let calls = [(); 2].map(|()| {
        bench.finalized([bench.launch(&bench.kernel("k"), 8, 1)]).run().unwrap();
        requests().len()
    });
    assert_eq!(calls, [2, 0]);
}

#[test]
fn source_options_target_and_folder_are_in_the_key() {
    let bench = Bench::new();
    let source = bench.source("kernel a");
    let moved = Source { folder: Some("/elsewhere".into()), ..source.clone() };
    let builds = [
        ("mock:base", &source, ""),
        ("mock:wide", &source, ""),
        ("mock:base", &source, "-DA"),
        ("mock:base", &source, "-D A"),
        ("mock:base", &moved, ""),
        ("mock:base", &bench.source("kernel b"), ""),
    ];
    for cold in [true, false] {
        for (target, source, words) in builds {
            assert_eq!(build(&bench, target, source, &options(words)).1, cold, "{target} {source:?} {words}");
        }
    }
}

#[test]
fn header_that_appears_changes_or_goes_is_seen() {
    let bench = Bench::new();
    let header = bench.folder.path().join("k.h");
    assert_eq!(plain(&bench, "include k.h"), (vec![], true));
    for name in ["a", "b"] {
        std::fs::write(&header, format!("kernel {name}")).unwrap();
        assert_eq!(plain(&bench, "include k.h"), (vec![name.to_owned()], true));
        assert_eq!(plain(&bench, "include k.h"), (vec![name.to_owned()], false));
    }
    std::fs::remove_file(header).unwrap();
    assert_eq!(plain(&bench, "include k.h"), (vec![], true));
}

#[test]
fn header_edited_in_mid_compilation_is_not_cached() {
    let bench = Bench::new();
    std::fs::write(bench.folder.path().join("k.h"), "kernel early").unwrap();
    let racing = "include k.h\npause\noverwrite k.h";
    assert_eq!(plain(&bench, racing).0, ["early"]);
    assert_eq!(plain(&bench, racing).0, ["late"]);
}

#[test]
fn some_results_are_never_cached() {
    let bench = Bench::new();
    let snapshots = BuildOptions { snapshots: Some(Snapshots::new(vec!["parsed".into()], |_, _| {})), ..options("") };
    for _ in 0..2 {
        assert!(plain(&bench, "uncacheable").1);
        assert!(build(&bench, "mock:base", &bench.source("kernel a"), &snapshots).1);
        assert!(build(&bench, "vendor:dsp", &bench.source("kernel a"), &options("")).1, "it has no fingerprint");
    }
}

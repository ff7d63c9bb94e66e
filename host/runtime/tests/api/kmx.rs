//! The `.kmx` format.

use kernmux_runtime::{BuildOptions, Kmx, Known, Launch, Source, Update, launch_shape};
use proptest::prelude::*;

use crate::mock::compiler::requests;
use crate::mock::{Bench, assert_says, options};

fn packed(bench: &Bench, targets: &[&str]) -> Kmx {
    let build =
        |target| bench.device.registry().compiler(target).unwrap().build(&[bench.source("kernel k")], &options(""));
    Kmx::new(targets.iter().map(|target| build(target).unwrap()).collect())
}

/// A file with the general form of two kernels, and a variant of `k` for `launch`.
fn specialised(bench: &Bench, launch: &Launch) -> Kmx {
    let module = bench
        .device
        .compiler("opencl-c")
        .unwrap()
        .compile(&[bench.source("kernel k\nkernel other")], &options(""))
        .unwrap();
    let known: Vec<Known> = launch.arguments.iter().map(|argument| argument.known()).collect();
    let shape = launch_shape(&module.signatures().unwrap()[0], launch.range, &known).unwrap();
    Kmx::new(vec![module.create_binary_for(&[shape]).unwrap()])
}

#[test]
fn file_reads_back_as_it_was() {
    let kmx = packed(&Bench::new(), &["mock:base", "vendor:dsp"]);
    assert_eq!(Kmx::from_bytes(&kmx.to_bytes()).unwrap(), kmx);
}

#[test]
fn best_runnable_target_is_chosen_in_any_order() {
    let bench = Bench::new();
    for targets in [["mock:base", "mock:future", "mock:wide"], ["mock:wide", "vendor:dsp", "mock:base"]] {
        let kmx = packed(&bench, &targets);
        let best = kmx.best_for(&bench.device.info().machine).unwrap();
        assert_eq!(best.iter().map(|binary| binary.target.as_str()).collect::<Vec<_>>(), ["mock:wide"]);
    }
}

#[test]
fn wrong_machine_is_told_what_each_target_needs() {
    let bench = Bench::new();
    let file = Source::new("k.kmx", packed(&bench, &["mock:future", "vendor:dsp"]).to_bytes());
    let wanted =
        "k.kmx: it has no binary for this mock device; it has mock:future (needs warp), vendor:dsp (needs dsp)";
    assert_says(bench.load(&[file], &options("")), wanted);
}

#[test]
fn variants_run_with_no_compiler_and_give_way_to_the_general_kernel() {
    let bench = Bench::new();
    let launch = bench.launch(&bench.kernel("k"), 64, 7);
    let file = [Source::new("k.kmx", specialised(&bench, &launch).to_bytes())];
    requests();
    for no_specialise in [false, true] {
        let program = bench.load(&file, &BuildOptions { no_specialise, ..options("") }).unwrap();
        let kernel = program.kernel("k").unwrap();
        assert_eq!((kernel.variant_count(), program.kernel("other").unwrap().variant_count()), (2, 1));
        let mut commands = bench.finalized([Launch { kernel, ..launch.clone() }]);
        commands.run().unwrap();
        commands.update(&[Update { command: 0, parameter: 2, argument: 8u32.into() }]).unwrap();
        commands.run().unwrap();
    }
    assert_eq!(requests(), []);
}

/// Files that users have made must stay readable. Do not make this one again.
#[test]
fn file_of_format_1_still_runs() {
    let bench = Bench::new();
    let file = Source::new("format-1.kmx", include_bytes!("format-1.kmx"));
    let kernel = bench.load(&[file], &options("")).unwrap().kernel("k").unwrap();
    assert_eq!((kernel.variant_count(), kernel.signature().unwrap().parameters.len()), (2, 3));
    bench.finalized([bench.launch(&kernel, 64, 7), bench.launch(&kernel, 5, 1)]).run().unwrap();
}

#[test]
fn newer_format_is_named() {
    let mut file = Kmx::default().to_bytes();
    file[8] = 2;
    assert_says(Kmx::from_bytes(&file), "version 2");
}

#[test]
fn every_truncation_and_flipped_byte_is_refused() {
    let file = packed(&Bench::new(), &["mock:base"]).to_bytes();
    for at in 0..file.len() {
        let mut flipped = file.clone();
        flipped[at] ^= 0x10;
        assert!(Kmx::from_bytes(&file[..at]).is_err() && Kmx::from_bytes(&flipped).is_err(), "byte {at}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// A file that was changed and given a new checksum loads and launches, or fails as the input's fault.
    #[test]
    fn resealed_file_never_panics(edits in prop::collection::vec((any::<prop::sample::Index>(), b'0'..=b'z'), 1..4)) {
        let mut file = include_bytes!("format-1.kmx").split_last_chunk::<32>().unwrap().0.to_vec();
        edits.into_iter().for_each(|(at, byte)| *at.get_mut(&mut file) = byte);
        file.extend(blake3::hash(&file).as_bytes());
        let bench = Bench::new();
        let outcome = bench.load(&[Source::new("k.kmx", file)], &options("")).and_then(|program| {
            let mut commands = bench.device.create_command_buffer();
            commands.launch(bench.launch(&program.kernel("k")?, 64, 7))?;
            commands.finalize()
        });
        prop_assert!(outcome.as_ref().err().is_none_or(|error| error.kind().is_input()), "{outcome:?}");
    }
}

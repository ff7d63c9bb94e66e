//! How many variants are made, and that none runs against its conditions; the mock device checks those.

use kernmux_runtime::json::Shape;
use kernmux_runtime::{Argument, BuildOptions, Launch, Update};
use proptest::prelude::*;

use crate::mock::compiler::requests;
use crate::mock::{Bench, options};

/// The number of shapes in each request that asked for any.
fn batches() -> Vec<usize> {
    requests().iter().map(|request| request.shapes.len()).filter(|&count| count > 0).collect()
}

#[test]
fn kernels_of_one_program_are_compiled_in_one_call() {
    let bench = Bench::new();
    let program = bench.load(&[bench.source("kernel a\nkernel b\nkernel unused")], &options("")).unwrap();
    let launches = [("a", 1), ("b", 1), ("a", 2), ("a", 1)]
        .map(|(name, value)| bench.launch(&program.kernel(name).unwrap(), 8, value));
    bench.finalized(launches).run().unwrap();
    assert_eq!(batches(), [3]);
}

#[test]
fn thousand_runs_make_one_variant_that_keeps_what_they_share() {
    let bench = Bench::new();
    let kernel = bench.kernel("k");
    bench.finalized((0..1000).map(|run| bench.launch(&kernel, 64, run << 8))).run().unwrap();
    let shapes = requests().pop().unwrap().shapes;
    assert_eq!(shapes.iter().map(|shape| shape.global).collect::<Vec<_>>(), [Some([64, 1, 1])]);
}

#[test]
fn precaching_serves_many_command_buffers() {
    let bench = Bench::new();
    let kernel = bench.kernel("k");
    let launches: Vec<_> = (1..50).map(|items| bench.launch(&kernel, items, 0)).collect();
    Launch::precache(&launches).unwrap();
    launches.into_iter().for_each(|launch| bench.finalized([launch]).run().unwrap());
    assert_eq!(batches(), [1]);
}

#[test]
fn variants_stay_bounded_without_precaching() {
    let bench = Bench::new();
    let kernel = bench.kernel("k");
    (1..100).for_each(|items| bench.finalized([bench.launch(&kernel, items, 0)]).run().unwrap());
    assert_eq!((batches().len(), kernel.variant_count()), (13, 13));
}

#[test]
fn value_that_keeps_changing_costs_one_compilation() {
    let bench = Bench::new();
    let mut commands = bench.finalized([bench.launch(&bench.kernel("k"), 8, 0)]);
    requests();
    for value in 100..200u32 {
        commands.update(&[Update { command: 0, parameter: 2, argument: value.into() }]).unwrap();
        commands.run().unwrap();
    }
    assert_eq!(batches(), [1]);
}

#[test]
fn no_specialise_asks_only_for_general_kernels() {
    let bench = Bench::new();
    let program =
        bench.load(&[bench.source("kernel k")], &BuildOptions { no_specialise: true, ..options("") }).unwrap();
    (1..4).for_each(|items| bench.finalized([bench.launch(&program.kernel("k").unwrap(), items, 0)]).run().unwrap());
    assert_eq!(requests().into_iter().flat_map(|request| request.shapes).collect::<Vec<_>>(), [Shape::general("k")]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_sequence_of_updates_breaks_a_condition(steps in prop::collection::vec((0..3usize, 0..3usize, 0..3usize, 0..20u64, 1..20u64), 1..25)) {
        let bench = Bench::new();
        let (kernel, buffers) = (bench.kernel("k"), [bench.buffer(), bench.buffer()]);
        let mut commands = bench.finalized((1..=3).map(|items| bench.launch(&kernel, items, 0)));
        for (command, parameter, choice, offset, size) in steps {
            let argument = match (parameter, buffers.get(choice)) {
                (2, _) => Argument::from(choice as u32),
                (_, Some(buffer)) => Argument::Buffer(buffer.slice(4 * offset, 4 * size).unwrap()),
                (_, None) => Argument::Null,
            };
            prop_assert_eq!(commands.update(&[Update { command, parameter, argument }]).and_then(|()| commands.run()), Ok(()));
        }
    }
}

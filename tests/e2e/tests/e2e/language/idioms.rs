//! The optimiser's special paths give the results of an unoptimised build.

use kernmux_e2e::Sandbox;

use super::processor::{Job, Processor};
use super::random::Random;
use super::{Portable, portable};

const SOURCE: &str = include_str!("idioms.cl");
const RANGE: [u64; 3] = [64, 32, 1];
/// The elements of the input, and of each kernel's results.
const TABLE: usize = 2 * 64 * 32;
const PLAIN: Processor = Processor::Native("plain", "-cl-opt-disable");

pub const TESTS: &[Portable] = portable![
    idioms_match_an_unoptimised_build,
    a_histogram_adds_to_what_was_there,
    a_lone_last_lane_stores_no_more_than_its_element,
    an_index_wraps_round_in_a_loop,
    a_counter_wraps_round_in_a_loop,
    a_row_is_updated_in_order,
];

fn random_table() -> Vec<u32> {
    let mut random = Random(5);
    (0..TABLE).map(|_| random.bits() as u32).collect()
}

fn idioms_match_an_unoptimised_build(sandbox: &Sandbox, processor: &Processor) {
    let kernels: Vec<String> = (0..SOURCE.matches("\nKERNEL(").count()).map(|number| format!("k{number}")).collect();
    let results = vec![0u32; kernels.len() * TABLE];
    let job = Job { kernels, global: RANGE, local: Some([16, 8, 1]), ..Job::new(SOURCE, 0) };
    let job = job.with(&random_table()).with(&results);
    let [want, got] = [&PLAIN, processor].map(|processor| processor.run::<u32>(sandbox, &job));
    for (kernel, (want, got)) in job.kernels.iter().zip(want.chunks(TABLE).zip(got.chunks(TABLE))) {
        assert!(want.iter().any(|&result| result != 0), "{kernel} computes nothing");
        assert_eq!(
            want.iter().zip(got).position(|(want, got)| want != got),
            None,
            "the first wrong element of {kernel}"
        );
    }
}

fn a_histogram_adds_to_what_was_there(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global const uint *in, global uint *bins) {
        uint value = in[get_global_id(0)];
        atomic_add(&bins[value % 13], 3);
        if (value & 64) atomic_dec(&bins[13]);
    }";
    let (input, mut want) = (random_table(), [100_000u32; 15]);
    let job = Job::new(source, TABLE).with(&input).with(&want);
    for value in input {
        want[value as usize % 13] += 3;
        want[13] -= value >> 6 & 1;
    }
    assert_eq!(processor.run::<u32>(sandbox, &job), want);
}

fn a_lone_last_lane_stores_no_more_than_its_element(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global const uint *in, global uchar *out) {
        local uint tile[33];
        tile[get_local_id(0)] = in[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = tile[32 - get_local_id(0)];
    }";
    let input = random_table();
    let job = Job { local: Some([33, 1, 1]), ..Job::new(source, 66) }.with(&input).with(&[7u8; 72]);
    let reversed = input[..66].chunks(33).flat_map(|group| group.iter().rev().map(|&value| value as u8));
    assert_eq!(processor.run::<u8>(sandbox, &job), Vec::from_iter(reversed.chain([7; 6])));
}

fn an_index_wraps_round_in_a_loop(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global const uint *in, global uint *out) {
        int row = get_global_id(0);
        for (int j = 0; j < 256; j++) out[row * 256 + j] = in[row * 256 + ((j + 37) & 255)];
    }";
    let mut input = random_table();
    let job = Job::new(source, TABLE / 256).with(&input).with(&[0u32; TABLE]);
    input.chunks_mut(256).for_each(|row| row.rotate_left(37));
    assert!(processor.run::<u32>(sandbox, &job) == input);
}

fn a_counter_wraps_round_in_a_loop(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global const uint *in, global uint *out) {
        uint at = 300 + (in[0] & 255), count = in[1] % 7 + 300;
        int ring = 37;
        for (uint j = 0; j < count; j++) { out[at++] = in[ring]; ring = (ring & 63) + 1; }
    }";
    let input = [&[0, 0], &random_table()[..]].concat();
    let job = Job::new(source, 1).with(&input).with(&[0u32; 600]);
    assert!(processor.run::<u32>(sandbox, &job)[300..] == Vec::from_iter((0..300).map(|j| input[(36 + j) % 64 + 1])));
}

fn a_row_is_updated_in_order(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global uint *rows) {
        global uint *row = rows + get_global_id(0) * 64;
        uint carry = 1;
        for (int j = 0; j < 48; j++) { row[j + 1] = carry; row[j] += carry; carry ^= row[j + 2]; }
    }";
    let mut rows = random_table();
    let job = Job::new(source, TABLE / 64).with(&rows);
    for row in rows.chunks_mut(64) {
        let mut carry = 1;
        for j in 0..48 {
            (row[j + 1], row[j]) = (carry, row[j].wrapping_add(carry));
            carry ^= row[j + 2];
        }
    }
    assert!(processor.run::<u32>(sandbox, &job) == rows);
}

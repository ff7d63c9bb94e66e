//! Conversions in every rounding mode, against exact arithmetic.

use kernmux_e2e::Sandbox;

use super::processor::{Job, Processor};
use super::random::Random;
use super::{Portable, portable};

pub const TESTS: &[Portable] =
    portable![floats_saturate_to_integers, integers_round_to_floats, floats_round_to_narrower_floats];

type Rounding = (&'static str, fn(f64) -> f64);

const MODES: [Rounding; 4] =
    [("rte", f64::round_ties_even), ("rtz", f64::trunc), ("rtp", f64::ceil), ("rtn", f64::floor)];

const INTEGERS: [(&str, i128, i128); 6] = [
    ("char", i8::MIN as i128, i8::MAX as i128),
    ("ushort", 0, u16::MAX as i128),
    ("int", i32::MIN as i128, i32::MAX as i128),
    ("uint", 0, u32::MAX as i128),
    ("long", i64::MIN as i128, i64::MAX as i128),
    ("ulong", 0, u64::MAX as i128),
];

/// A name, the significant bits, and the greatest exponent.
type Float = (&'static str, i32, i32);
const HALF: Float = ("half", 11, 15);
const FLOAT: Float = ("float", 24, 127);
const DOUBLE: Float = ("double", 53, 1023);

/// An expression of the input `x`, and the bits that it should give for the bits of `x`.
type Case = (String, Box<dyn Fn(u64) -> u64>);

/// Integers of every length with runs of equal bits, which make ties and near ties.
fn awkward_integer(random: &mut Random) -> u64 {
    let (bits, run) = (random.bits() >> random.below(64), (1u64 << random.below(64)) - 1);
    let value = [bits, bits | run, bits & !run, run, run + 1, run + 2][random.below(6)];
    if random.below(2) == 0 { value } else { value.wrapping_neg() }
}

fn awkward_double(random: &mut Random) -> u64 {
    let scale = [1.0, 0.5, 2f64.powi(-(random.below(190) as i32)), 2f64.powi(random.below(90) as i32)];
    match random.below(50) {
        0 => [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0][random.below(4)],
        _ => awkward_integer(random) as i64 as f64 * scale[random.below(4)],
    }
    .to_bits()
}

/// `digits * 2^exponent`, rounded to a type.
fn rounded(digits: i128, exponent: i32, (_, precision, max_exponent): Float, round: fn(f64) -> f64) -> f64 {
    let top = exponent + 127 - digits.unsigned_abs().leading_zeros() as i32;
    let last = (top.max(1 - max_exponent) + 1 - precision).max(exponent);
    let (magnitude, dropped) = (digits.unsigned_abs(), (last - exponent).min(100));
    let (kept, rest) = (magnitude >> dropped, magnitude % (1 << dropped));
    // A small number that rounds as this one does: the last bit, and how the rest compares with a half.
    let fraction = if rest == 0 { 0.0 } else { 0.5 + 0.25 * f64::from((2 * rest).cmp(&(1 << dropped)) as i8) };
    let sign = digits.signum() as f64;
    let whole = (kept & !1) + round(sign * ((kept & 1) as f64 + fraction)).abs() as u128;
    let (result, largest) =
        (whole as f64 * 2f64.powi(last), (2.0 - 2f64.powi(1 - precision)) * 2f64.powi(max_exponent));
    sign * if result > largest && round(sign * 0.75) != 0.0 { f64::INFINITY } else { result.min(largest) }
}

fn check(sandbox: &Sandbox, processor: &Processor, sample: fn(&mut Random) -> u64, cases: &[Case]) {
    let (items, mut random) = (processor.samples(1 << 14), Random(3));
    let inputs: Vec<u64> = (0..items).map(|_| sample(&mut random)).collect();
    let statements = cases.iter().map(|case| format!("ulong x = in[i]; half stored; out[at] = {}", case.0));
    let job = Job::of_statements("global const ulong *in, global ulong *out", statements, items);
    let results: Vec<u64> = processor.run(sandbox, &job.with(&inputs).with(&vec![0u64; items * cases.len()]));
    for ((expression, expected), results) in cases.iter().zip(results.chunks(items)) {
        for (&x, &got) in inputs.iter().zip(results) {
            let both_nan = expression.starts_with("as_ulong")
                && [got, expected(x)].iter().all(|&bits| f64::from_bits(bits).is_nan());
            assert!(got == expected(x) || both_nan, "{expression} of {x:#x} is {got:#x}, not {:#x}", expected(x));
        }
    }
}

fn floats_saturate_to_integers(sandbox: &Sandbox, processor: &Processor) {
    let sources: [Rounding; 2] = [("float", |x| f64::from(x as f32)), ("double", |x| x)];
    let mut cases: Vec<Case> = Vec::new();
    for (index, (to, least, most)) in INTEGERS.into_iter().enumerate() {
        for (turn, (from, narrow)) in sources.into_iter().enumerate() {
            let (mode, round) = MODES[(index + 2 * turn) % 4];
            let expected = move |x| (round(narrow(f64::from_bits(x))) as i128).clamp(least, most) as u64;
            cases.push((format!("convert_{to}_sat_{mode}(({from})as_double(x))"), Box::new(expected)));
        }
    }
    check(sandbox, processor, awkward_double, &cases);
}

fn integers_round_to_floats(sandbox: &Sandbox, processor: &Processor) {
    let mut cases: Vec<Case> = Vec::new();
    for (from, to) in [(1, HALF), (2, HALF), (2, FLOAT), (3, FLOAT), (4, FLOAT), (5, FLOAT), (4, DOUBLE), (5, DOUBLE)] {
        let (from, least, most) = INTEGERS[from];
        for (mode, round) in MODES {
            let wrap = move |x| (i128::from(x) - least).rem_euclid(most - least + 1) + least;
            let expected = move |x| rounded(wrap(x), 0, to, round).to_bits();
            cases.push((format!("as_ulong((double)convert_{}_{mode}(({from})x))", to.0), Box::new(expected)));
        }
    }
    check(sandbox, processor, awkward_integer, &cases);
}

fn floats_round_to_narrower_floats(sandbox: &Sandbox, processor: &Processor) {
    let narrow = |x: f64, to, round| {
        if !x.is_normal() {
            return x;
        }
        let exponent = (x.to_bits() >> 52 & 0x7ff) as i32 - 1075;
        rounded((x / 2f64.powi(exponent)) as i128, exponent, to, round)
    };
    let mut cases: Vec<Case> = Vec::new();
    for (mode, round) in MODES {
        let stored =
            |value| format!("as_ulong((vstore_half_{mode}({value}, 0, &stored), (double)vload_half(0, &stored)))");
        let from_double = |to| Box::new(move |x| narrow(f64::from_bits(x), to, round).to_bits());
        let from_float = move |x| narrow(f64::from(f64::from_bits(x) as f32), HALF, round).to_bits();
        cases.push((format!("as_ulong((double)convert_float_{mode}(as_double(x)))"), from_double(FLOAT)));
        cases.push((stored("as_double(x)"), from_double(HALF)));
        cases.push((stored("(float)as_double(x)"), Box::new(from_float)));
    }
    check(sandbox, processor, awkward_double, &cases);
}

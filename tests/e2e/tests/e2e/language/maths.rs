//! Every maths builtin against the C library, within the limits of the OpenCL specification, over the whole range.

use std::f64::consts::{FRAC_PI_2, PI};

use kernmux_e2e::Sandbox;

use super::processor::{Job, Processor};
use super::random::Random;
use super::{Portable, portable};

pub const TESTS: &[Portable] = portable![float_maths_is_within_its_limits, double_maths_is_within_its_limits];

unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn exp10(x: f64) -> f64;
    safe fn ldexp(x: f64, n: i32) -> f64;
    safe fn logb(x: f64) -> f64;
    safe fn remainder(x: f64, y: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
}

/// An expression of `x` and `y`, its limit in ULP, and its value. `n` is `y` as an `int`.
type Function = (&'static str, f64, fn(f64, f64) -> f64);

const FUNCTIONS: &[Function] = &[
    ("acos(x)", 4.0, |x, _| x.acos()),
    ("acosh(x)", 4.0, |x, _| acosh(x)),
    ("acospi(x)", 5.0, |x, _| x.acos() / PI),
    ("asin(x)", 4.0, |x, _| x.asin()),
    ("asinh(x)", 4.0, |x, _| asinh(x)),
    ("asinpi(x)", 5.0, |x, _| x.asin() / PI),
    ("atan(x)", 5.0, |x, _| x.atan()),
    ("atan2(x, y)", 6.0, f64::atan2),
    ("atan2pi(x, y)", 6.0, |x, y| x.atan2(y) / PI),
    ("atanh(x)", 5.0, |x, _| atanh(x)),
    ("atanpi(x)", 5.0, |x, _| x.atan() / PI),
    ("cbrt(x)", 2.0, |x, _| x.cbrt()),
    ("ceil(x)", 0.0, |x, _| x.ceil()),
    ("cos(x)", 4.0, |x, _| x.cos()),
    ("cosh(x)", 4.0, |x, _| x.cosh()),
    ("cospi(x)", 4.0, |x, _| cos_pi(x)),
    ("erf(x)", 16.0, |x, _| erf(x)),
    ("erfc(x)", 16.0, |x, _| erfc(x)),
    ("exp(x)", 3.0, |x, _| x.exp()),
    ("exp10(x)", 3.0, |x, _| exp10(x)),
    ("exp2(x)", 3.0, |x, _| x.exp2()),
    ("expm1(x)", 3.0, |x, _| x.exp_m1()),
    ("fdim(x, y)", 0.5, |x, y| if x <= y { 0.0 } else { x - y }),
    ("fma(x, y, -(x * y))", 0.5, |x, y| x.mul_add(y, -(x * y))),
    ("fma(x, y, x)", 0.5, |x, y| x.mul_add(y, x)),
    ("fmod(x, y)", 0.0, |x, y| x % y),
    ("hypot(x, y)", 4.0, f64::hypot),
    ("(y = frexp(x, &n), ldexp(y, n))", 0.0, |x, _| x),
    ("ldexp(x, n)", 0.5, |x, y| ldexp(x, y as i32)),
    ("log(x)", 3.0, |x, _| x.ln()),
    ("log10(x)", 3.0, |x, _| x.log10()),
    ("log1p(x)", 2.0, |x, _| x.ln_1p()),
    ("log2(x)", 3.0, |x, _| x.log2()),
    ("logb(x)", 0.0, |x, _| logb(x)),
    ("modf(x, &y)", 0.0, |x, _| if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x)),
    ("pow(x, y)", 16.0, f64::powf),
    ("pown(x, n)", 16.0, |x, y| x.powf(f64::from(y as i32))),
    // The GNU C library may give a zero the wrong sign.
    ("remainder(x, y)", 0.0, |x, y| if x % y == 0.0 { x % y } else { remainder(x, y) }),
    ("rint(x)", 0.0, |x, _| x.round_ties_even()),
    ("rootn(x, -4)", 16.0, |x, _| if x == 0.0 { f64::INFINITY } else { 1.0 / x.sqrt().sqrt() }),
    ("round(x)", 0.0, |x, _| x.round()),
    ("rsqrt(x)", 2.0, |x, _| 1.0 / x.sqrt()),
    ("sin(x)", 4.0, |x, _| x.sin()),
    ("(sincos(x, &y), y)", 4.0, |x, _| x.cos()),
    ("sinh(x)", 4.0, |x, _| x.sinh()),
    ("sinpi(x)", 4.0, |x, _| sin_pi(x)),
    ("sqrt(x)", 0.5, |x, _| x.sqrt()),
    ("tan(x)", 5.0, |x, _| x.tan()),
    ("tanh(x)", 5.0, |x, _| x.tanh()),
    ("tanpi(x)", 6.0, |x, _| sin_pi(x) / cos_pi(x)),
    ("tgamma(x)", 16.0, |x, _| tgamma(x)),
];

/// Its reference would round the product differently for a float.
const DOUBLE_ONLY: &str = "fma(x, y, -(x * y))";

fn sin_pi(x: f64) -> f64 {
    let turns = remainder(x, 2.0);
    let near = if turns.abs() > 0.5 { turns.signum() - turns } else { turns };
    if near == 0.0 { 0f64.copysign(x) } else { (near * PI).sin() }
}

fn cos_pi(x: f64) -> f64 {
    ((0.5 - remainder(x, 2.0).abs()) * PI).sin()
}

/// A floating-point type.
struct Format {
    name: &'static str,
    fraction_bits: i32,
    max_exponent: i32,
    round: fn(f64) -> f64,
}

impl Format {
    fn sample(&self, random: &mut Random) -> f64 {
        const SPECIAL: [f64; 12] =
            [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 1e-45, 5e-324, f32::MAX as f64, f64::MAX, f64::INFINITY, f64::NAN];
        let (unit, most) = (random.signed_unit(), self.max_exponent);
        let (kind, mut within) =
            (random.below(9), |low: i32, high: i32| low + random.below((high - low) as usize) as i32);
        (self.round)(match kind {
            0 | 1 => ldexp(unit, within(-most, most + 2)),
            2 => unit,
            3 => unit * 10.0,
            4 => unit * 1.2 * f64::from(most),
            5 => 1.0 + ldexp(unit, within(-20, 1)),
            6 => ldexp(unit, within(-most - self.fraction_bits, 4 - most)),
            7 => ldexp(unit, within(1, 40)).round() * FRAC_PI_2,
            _ => SPECIAL[within(0, SPECIAL.len() as i32) as usize].copysign(unit),
        })
    }

    /// The distance in ULP. It is infinite between a number and NaN, and between the two zeros.
    fn error(&self, got: f64, want: f64) -> f64 {
        if got.is_nan() || want.is_nan() || want.is_infinite() || (got == 0.0 && want == 0.0) {
            let same = got.to_bits() == want.to_bits() || (got.is_nan() && want.is_nan());
            return if same { 0.0 } else { f64::INFINITY };
        }
        if got.is_infinite() && got == (self.round)(want) {
            return 0.0;
        }
        let exponent = (logb(want) as i32).max(1 - self.max_exponent);
        ldexp((got - want).abs(), self.fraction_bits - exponent)
    }

    fn sweep(&self, sandbox: &Sandbox, processor: &Processor) {
        let (items, mut random, ty) = (processor.samples(1 << 15), Random(7), self.name);
        let mut inputs: Vec<[f64; 2]> = (0..items).map(|_| [(); 2].map(|()| self.sample(&mut random))).collect();
        // Powers lose most where they near the ends of the range.
        for [x, y] in inputs.iter_mut().step_by(8) {
            *y = (self.round)(random.signed_unit() * f64::from(self.max_exponent) / x.abs().log2());
        }
        let functions: Vec<_> =
            FUNCTIONS.iter().filter(|function| ty == "double" || function.0 != DOUBLE_ONLY).collect();
        let statement = |function: &&Function| {
            format!("{ty} x = in[i].x, y = in[i].y; int n = convert_int_sat(y); out[at] = {}", function.0)
        };
        let job =
            Job::of_statements("global const double2 *in, global double *out", functions.iter().map(statement), items);
        let results: Vec<f64> = processor.run(sandbox, &job.with(&inputs).with(&vec![0.0f64; items * functions.len()]));

        let failure = |(&&(expression, limit, reference), results): (&&Function, &[f64])| {
            let (&[x, y], got) =
                inputs.iter().zip(results).find(|&(&[x, y], &got)| self.error(got, reference(x, y)) > limit)?;
            Some(format!("{expression} of x = {x:e}, y = {y:e} is {got:e}, not {:e}", reference(x, y)))
        };
        let failures: Vec<_> = functions.iter().zip(results.chunks(items)).filter_map(failure).collect();
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }
}

fn float_maths_is_within_its_limits(sandbox: &Sandbox, processor: &Processor) {
    let round = |x| f64::from(x as f32);
    Format { name: "float", fraction_bits: 23, max_exponent: 127, round }.sweep(sandbox, processor);
}

fn double_maths_is_within_its_limits(sandbox: &Sandbox, processor: &Processor) {
    Format { name: "double", fraction_bits: 52, max_exponent: 1023, round: |x| x }.sweep(sandbox, processor);
}

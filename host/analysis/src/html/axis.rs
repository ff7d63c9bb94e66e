//! The time axis under a chart.

use std::ops::Range;

use maud::{Markup, html};

use super::{WIDTH, short};

/// How near to an edge a label is no longer centred on its tick.
const MARGIN: f64 = 30.0;

/// An axis along `y`, from `left` to the chart's right edge, with ticks at round times.
pub fn axis(left: f64, y: f64, times: Range<u64>) -> Markup {
    let length = (times.end - times.start).max(1);
    let step = step(length);
    html! {
        line.axis x1=(left) x2=(WIDTH) y1=(y) y2=(y) {}
        @for ns in (times.start.next_multiple_of(step)..=times.end).step_by(step as usize) {
            @let x = left + (ns - times.start) as f64 / length as f64 * (WIDTH - left);
            @let anchor = if x < MARGIN { "start" } else if x > WIDTH - MARGIN { "end" } else { "middle" };
            line.axis x1=(short(x)) x2=(short(x)) y1=(y) y2=(y + 4.0) {}
            text x=(short(x)) y=(y + 17.0) text-anchor=(anchor) { (label(ns, times.end)) }
        }
    }
}

/// The least of 1, 2, 5, 10, 20... that cuts `length` into at most eight parts.
fn step(length: u64) -> u64 {
    let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    steps.find(|&step| length / step < 8).unwrap_or(length)
}

/// A time with all its digits, in the unit that suits the axis's `end`.
fn label(ns: u64, end: u64) -> String {
    let power = (end.max(1).ilog10() / 3).min(3);
    format!("{} {}", ns as f64 / 1000f64.powi(power as i32), ["ns", "us", "ms", "s"][power as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_share_a_unit() {
        assert_eq!([1, 7, 8, 39, 11_500_000].map(step), [1, 1, 2, 5, 2_000_000]);
        assert_eq!([0, 500_000, 1_020_000].map(|ns| label(ns, 1_100_000)), ["0 ms", "0.5 ms", "1.02 ms"]);
    }
}

//! The histogram of iteration times.

use maud::{Markup, html};

use super::axis::axis;
use super::{WIDTH, short};
use crate::text::duration;

const BINS: usize = 100;
const HEIGHT: f64 = 90.0;

/// The histograms of some named lists of times, on one axis. The slowest few fall off its right end.
pub fn chart(lists: &[(&str, &[u64])]) -> Markup {
    let low = lists.iter().flat_map(|(_, times)| *times).copied().min().unwrap_or(0);
    let high = lists.iter().map(|(_, times)| upper_fence(times)).max().unwrap_or(0).max(low + low / 10 + 10);
    let bin_of = |ns: u64| (u128::from(ns - low) * BINS as u128 / u128::from(high - low + 1)) as usize;
    let histogram = |times: &[u64]| {
        let mut counts = [0u32; BINS];
        times.iter().filter(|&&ns| ns <= high).for_each(|&ns| counts[bin_of(ns)] += 1);
        counts
    };
    let histograms: Vec<_> = lists.iter().map(|(_, times)| histogram(times)).collect();
    let tallest = f64::from(histograms.iter().flatten().copied().max().unwrap_or(0).max(1));
    let beyond = lists.iter().flat_map(|(_, times)| *times).filter(|&&ns| ns > high).count();
    let width = WIDTH / BINS as f64;
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT + 22.0) } role="img" aria-label="Histogram of iteration times" {
            @for (list, counts) in histograms.iter().enumerate() {
                @for (bin, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
                    @let height = (HEIGHT * f64::from(count) / tallest).max(1.0);
                    rect class={ "bar side" (list) } x=(bin as f64 * width) y=(short(HEIGHT - height)) width=(width - 1.0) height=(short(height)) {
                        title { (count) " near " (duration(low + (high - low) / BINS as u64 * bin as u64)) }
                    }
                }
            }
            (axis(0.0, HEIGHT, low..high))
        }
        p.note {
            @for (list, (name, _)) in lists.iter().enumerate().filter(|(_, (name, _))| !name.is_empty()) {
                span class={ "key side" (list) } {} (name) " "
            }
            @if beyond > 0 { span.aside { "Samples beyond the axis: " (beyond) } }
        }
    }
}

/// The longest time that is no far outlier: within six interquartile ranges of the upper quartile.
fn upper_fence(times: &[u64]) -> u64 {
    let mut sorted = times.to_vec();
    sorted.sort_unstable();
    let quartile = |which: usize| sorted.get(sorted.len() * which / 4).copied().unwrap_or(0);
    let fence = quartile(3) + 6 * (quartile(3) - quartile(1));
    sorted.iter().copied().rfind(|&ns| ns <= fence).unwrap_or(0)
}

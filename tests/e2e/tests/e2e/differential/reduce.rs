//! Shrinks a failing kernel. The generator marks each part that may go, with what must stand in its place.

use std::ops::Range;

use super::generate::Kernel;

const OPEN: char = '\u{1}';
const DIVIDER: char = '\u{2}';
const CLOSE: char = '\u{3}';

/// Marks `text` as a part that `substitute` may replace without making the kernel racy or undefined.
pub fn removable(substitute: &str, text: &str) -> String {
    format!("{OPEN}{substitute}{DIVIDER}{text}{CLOSE}")
}

/// The source without its marks.
pub fn unmarked(marked: &str) -> String {
    let pieces = marked.split(OPEN).map(|piece| piece.split_once(DIVIDER).map_or(piece, |(_, text)| text));
    pieces.collect::<String>().replace(CLOSE, "")
}

/// The first part that starts at or after `from`, and its substitute.
fn next_part(marked: &str, from: usize) -> Option<(Range<usize>, &str)> {
    let start = from + marked[from..].find(OPEN)?;
    let mut depth = 0;
    let length = marked[start..].find(|mark| {
        depth += i32::from(mark == OPEN) - i32::from(mark == CLOSE);
        depth == 0
    })?;
    Some((start..start + length + 1, marked[start + 1..].split_once(DIVIDER)?.0))
}

/// Replaces parts for as long as the kernel `fails`: statements first, since each takes its expressions with it.
pub fn reduce(mut kernel: Kernel, fails: impl Fn(&Kernel) -> bool) -> Kernel {
    for only_statements in [true, false] {
        let mut from = 0;
        while let Some((part, substitute)) = next_part(&kernel.marked, from) {
            let mut smaller = kernel.clone();
            smaller.marked.replace_range(part.clone(), substitute);
            from = part.start;
            if (substitute.is_empty() || !only_statements) && fails(&smaller) {
                kernel = smaller;
            } else {
                from += 1;
            }
        }
    }
    kernel
}

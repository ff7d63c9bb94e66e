//! Folds a flat range into the dimensions that the kernel takes its id apart into, as in `x = i % w, y = i / w`.
//!
//! Lanes then never lie across the end of a row, and rows can run together.

use indexmap::IndexMap;

use super::specialise::Item;
use super::tail_guard;
use crate::analysis::digits::{Digit, Number, Part, as_division};
use crate::analysis::{MAX_WIDTH, closure};
use crate::cpu::frame::Role;
use crate::cpu::geometry::{GROUPS, field};
use crate::llvm::{Block, Builder, Opcode, Value};

/// Shorter rows would leave most lanes idle.
const SHORTEST_ROW: u64 = 4;
/// The same, in a kernel with no loop whose gathers would outweigh that.
const SHORTEST_PLAIN_ROW: u64 = 16;
/// The same, for rows of bytes or halves that end in a partial vector, which few processors can mask.
const SHORTEST_NARROW_ROW: u64 = 256;

/// The constants of `item` have to be folded.
pub fn fold(item: &mut Item) {
    if !item.geometry.tiled && narrows_in_a_loop(item) {
        return;
    }
    while let Some(extents) = item.geometry.foldable_extents() {
        let digits = digits(item, extents);
        if item.geometry.folded.is_some() {
            settle_divisions(&numbers(item, &digits), &digits);
        }
        let numbers = numbers(item, &digits);
        let wish = |division: Value| {
            let (part, divisor) = as_division(division)?;
            let (at, radix) = numbers.get(&division.operand(0))?.cut(divisor, &digits)?;
            let fits = extents.get(at..)?.contains(&1) && (item.geometry.tiled || extents[at].is_multiple_of(radix));
            (fits && pays(division, part, radix)).then_some((at, radix))
        };
        let Some((dimension, radix)) = item.function.instructions().into_iter().filter_map(wish).min() else { return };
        cut(item, extents, dimension, radix);
    }
}

/// The three ids, and the group's if its range is known.
fn digits(item: &Item, extents: [u64; 3]) -> Vec<Digit> {
    let ids = (0..3).map(|dimension| (Role::Id(dimension), extents[dimension]));
    let group = item.geometry.known(field(GROUPS, 0)).filter(|groups| (1..1 << 32).contains(groups));
    let roles = ids.chain(group.map(|groups| (Role::Group(0), groups)));
    roles.map(|(role, extent)| Digit { value: item.frame.get(item.function, role), extent }).collect()
}

fn numbers(item: &Item, digits: &[Digit]) -> IndexMap<Value, Number> {
    let mut known: IndexMap<_, _> =
        digits.iter().map(|digit| (digit.value, Number::of_leaf(digit.value, digits))).collect();
    for instruction in item.function.entry().reachable(|_| true).into_iter().flat_map(Block::instructions) {
        let number = |value| known.get(&value).cloned().unwrap_or_else(|| Number::of_leaf(value, digits));
        known.extend(Number::of_result(instruction, digits, &number).map(|number| (instruction, number)));
    }
    known
}

/// Has the users of each division whose result is known take that from the digits.
fn settle_divisions(numbers: &IndexMap<Value, Number>, digits: &[Digit]) {
    for (&division, number) in numbers.iter().filter(|(value, _)| as_division(**value).is_some()) {
        let (build, ty) = (Builder::before(division), division.ty());
        let add = |sum, (&factor, digit): (&i128, &Digit)| {
            let term = build.mul(build.resize(digit.value, ty, false), ty.constant(factor as i64));
            build.add(sum, term.without_wrap(true, false)).without_wrap(true, false)
        };
        let terms = number.factors.iter().zip(digits).filter(|(factor, _)| **factor != 0);
        division.replace_uses(terms.fold(ty.constant(number.constant as i64), add));
    }
}

fn repeats(block: Block) -> bool {
    closure(block.successors(), Block::successors).contains(&block)
}

/// Whether a loop tests the local id, as a reduction does. Only a flat group can skip the work-items that then idle.
fn narrows_in_a_loop(item: &Item) -> bool {
    let casts = |value: Value| value.users().into_iter().filter(|user| user.is_cast()).collect();
    let ids = closure([item.frame.get(item.function, Role::Id(0))], casts);
    ids.into_iter().flat_map(Value::users).any(|user| user.is(Opcode::LLVMICmp) && repeats(user.block()))
}

/// Short rows allow fewer lanes, which is worth it only for the accesses that the time goes to.
fn pays(division: Value, part: Part, radix: u64) -> bool {
    let (function, derived) = (division.block().function(), closure([division], Value::users));
    let accesses: Vec<_> =
        derived.iter().filter(|access| access.address().is_some_and(|at| derived.contains(&at))).collect();
    let is_narrow = |access: &&Value| function.layout().size(access.accessed_type()) < 4;
    match radix {
        _ if radix < SHORTEST_ROW || accesses.is_empty() => false,
        _ if accesses.iter().any(|access| repeats(access.block())) => true,
        // No group of lanes wraps round anyway.
        _ if matches!(part, Part::Remainder) && radix.is_multiple_of(MAX_WIDTH as u64) => false,
        ..SHORTEST_NARROW_ROW if !radix.is_multiple_of(SHORTEST_PLAIN_ROW) && accesses.iter().any(is_narrow) => false,
        _ if radix >= MAX_WIDTH as u64 => true,
        _ => radix >= SHORTEST_PLAIN_ROW && !function.blocks().into_iter().any(repeats),
    }
}

/// Makes two dimensions of one. The later ones move up, into one that is unused.
fn cut(item: &mut Item, mut extents: [u64; 3], dimension: usize, radix: u64) {
    let (function, whole) = (item.function, extents[dimension]);
    let id = |dimension| item.frame.get(function, Role::Id(dimension));
    let unused = (dimension..3).find(|&at| extents[at] == 1).expect("the cut fits");
    for at in (dimension + 1..unused).rev() {
        id(at).replace_uses(id(at + 1));
        extents[at + 1] = extents[at];
    }
    let rows = whole.div_ceil(radix);
    (extents[dimension], extents[dimension + 1]) = (radix, rows);
    if rows * radix > whole {
        tail_guard::insert(function, id(dimension), Value::u64(whole));
    }
    let build = Builder::at_start(function.entry());
    let row_start = build.mul(id(dimension + 1), Value::u64(radix)).without_wrap(true, true);
    let flat = build.add(row_start, id(dimension)).without_wrap(true, true);
    id(dimension).replace_uses(flat);
    flat.set_operand(1, id(dimension));
    item.geometry.folded = Some(extents);
    item.promise_ranges(function, [1; 3]);
}

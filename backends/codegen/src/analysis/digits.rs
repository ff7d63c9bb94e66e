//! Integers as sums of multiples of bounded counters, such as ids. That can settle a division by a constant: with
//! `x < 7`, `(7 * y + x) / 7` is `y`.

use crate::llvm::{Opcode, Value};

/// A counter that takes the values below `extent`.
#[derive(Clone, Copy)]
pub struct Digit {
    pub value: Value,
    pub extent: u64,
}

/// A constant plus a multiple of each digit.
#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    pub constant: i128,
    /// By digit.
    pub factors: Vec<i128>,
    /// An unknown multiple of this is added too. Unless that is 0 the sum may wrap, and only serves as a hint.
    unknown: i128,
}

/// What an instruction takes from a division of its first operand by a constant.
#[derive(Clone, Copy)]
pub enum Part {
    Quotient,
    Remainder,
    /// The dividend less the remainder.
    Multiple,
}

/// The divisor too.
pub fn as_division(instruction: Value) -> Option<(Part, i128)> {
    use Opcode::*;
    let by = i128::from(instruction.is_binary().then(|| instruction.operand(1).as_int())??);
    let is_power = |number: i128| number > 0 && number.count_ones() == 1;
    match instruction.opcode()? {
        LLVMUDiv | LLVMSDiv if by > 0 => Some((Part::Quotient, by)),
        LLVMURem | LLVMSRem if by > 0 => Some((Part::Remainder, by)),
        LLVMLShr | LLVMAShr if (0..63).contains(&by) => Some((Part::Quotient, 1 << by)),
        LLVMAnd if is_power(by + 1) => Some((Part::Remainder, by + 1)),
        LLVMAnd if is_power(-by) => Some((Part::Multiple, -by)),
        _ => None,
    }
}

pub fn common_divisor(left: i128, right: i128) -> i128 {
    if right == 0 { left.abs() } else { common_divisor(right, left % right) }
}

impl Number {
    /// Of a value that is not computed from others.
    pub fn of_leaf(value: Value, digits: &[Digit]) -> Number {
        let factors: Vec<i128> = digits.iter().map(|digit| (digit.value == value).into()).collect();
        let unknown = (value.as_int().is_none() && !factors.contains(&1)).into();
        Number { constant: value.as_int().unwrap_or(0).into(), factors, unknown }
    }

    /// Of an instruction, given those of its operands. An exact result is neither negative nor wrapped, so it is the
    /// same whether it is read as signed or not.
    pub fn of_result(instruction: Value, digits: &[Digit], number: &dyn Fn(Value) -> Number) -> Option<Number> {
        use Opcode::*;
        let bits = instruction.ty().int_bits().filter(|&bits| bits <= 64)?;
        let operand = |index| number(instruction.operand(index));
        let constant = |index| instruction.operand(index).as_int().map(i128::from);
        let result = match (instruction.opcode()?, as_division(instruction)) {
            (_, Some((part, divisor))) => operand(0).divided(part, divisor, digits)?,
            (LLVMTrunc | LLVMSExt | LLVMZExt, _) => operand(0),
            (LLVMAdd, _) => operand(0).plus(&operand(1)),
            (LLVMSub, _) => operand(0).plus(&operand(1).times(-1)),
            (LLVMMul, _) => [0, 1].into_iter().find_map(|at| Some(operand(1 - at).times(constant(at)?)))?,
            (LLVMShl, _) => operand(0).times(1 << constant(1).filter(|shift| (0..63).contains(shift))?),
            _ => return None,
        };
        let limit = 1 << (bits - 1);
        let is_small = result.factors.iter().chain([&result.constant, &result.unknown]).all(|part| part.abs() < limit);
        (is_small && (!result.is_exact() || result.is_below(limit, digits))).then_some(result)
    }

    pub fn is_exact(&self) -> bool {
        self.unknown == 0
    }

    fn plus(&self, other: &Number) -> Number {
        Number {
            constant: self.constant + other.constant,
            factors: self.factors.iter().zip(&other.factors).map(|(left, right)| left + right).collect(),
            unknown: common_divisor(self.unknown, other.unknown),
        }
    }

    fn map(&self, change: impl Fn(i128) -> i128) -> Number {
        let factors = self.factors.iter().map(|&factor| change(factor)).collect();
        Number { constant: change(self.constant), factors, unknown: change(self.unknown) }
    }

    fn times(&self, factor: i128) -> Number {
        self.map(|part| part * factor)
    }

    /// Whether it always lies in `0..end`.
    fn is_below(&self, end: i128, digits: &[Digit]) -> bool {
        let spans = self.factors.iter().zip(digits).map(|(factor, digit)| factor * i128::from(digit.extent - 1));
        let extreme = |pick: fn(i128, i128) -> i128| spans.clone().map(|span| pick(span, 0)).sum::<i128>();
        self.is_exact() && self.constant + extreme(i128::min) >= 0 && self.constant + extreme(i128::max) < end
    }

    /// Without the terms that are multiples of `divisor`.
    fn rest(&self, divisor: i128) -> Number {
        let rest = self.map(|part| if part % divisor == 0 { 0 } else { part });
        Number { constant: self.constant.rem_euclid(divisor), ..rest }
    }

    fn divided(&self, part: Part, divisor: i128, digits: &[Digit]) -> Option<Number> {
        let rest = self.rest(divisor);
        let multiple = self.plus(&rest.times(-1));
        (self.is_below(i128::MAX, digits) && rest.is_below(divisor, digits)).then(|| match part {
            Part::Quotient => multiple.map(|part| part / divisor),
            Part::Remainder => rest,
            Part::Multiple => multiple,
        })
    }

    /// A digit and a radix, such that cutting the digit in two at the radix would settle a division by `divisor`.
    pub fn cut(&self, divisor: i128, digits: &[Digit]) -> Option<(usize, u64)> {
        let rest = self.rest(divisor);
        let (at, step) = rest.factors.iter().map(|factor| factor.abs()).enumerate().max_by_key(|&(_, step)| step)?;
        let radix = u64::try_from(divisor.checked_div(step)?).ok().filter(|&radix| radix > 1 && divisor % step == 0)?;
        let mut shortened = digits.to_vec();
        shortened[at].extent = radix;
        (radix < digits[at].extent && rest.is_below(divisor, &shortened)).then_some((at, radix))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_settled_division_is_right_for_every_value(
            factors in prop::collection::vec(-12..=12i128, 2),
            extents in [1..6u64, 1..6u64],
            constant in -20..80i128,
            divisor in 1..13i128,
        ) {
            let digits = extents.map(|extent| Digit { value: Value::u64(0), extent });
            let number = Number { constant, factors, unknown: 0 };
            let parts = [Part::Quotient, Part::Remainder, Part::Multiple].map(|part| number.divided(part, divisor, &digits));
            for (x, y) in (0..extents[0]).flat_map(|x| (0..extents[1]).map(move |y| (i128::from(x), i128::from(y)))) {
                let at = |number: &Number| number.constant + number.factors[0] * x + number.factors[1] * y;
                let whole = at(&number);
                for (part, wanted) in parts.iter().zip([whole / divisor, whole % divisor, whole / divisor * divisor]) {
                    prop_assert!(part.as_ref().is_none_or(|part| at(part) == wanted));
                }
            }
        }
    }
}

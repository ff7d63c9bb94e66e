//! Keeps masks in the form that comparisons give them, on processors with no mask registers.
//!
//! LLVM packs a vector of booleans into bytes wherever it is combined or leaves its block, and unpacks it for each use.
//! Here it becomes a vector of integers that are 0 or -1, whose origin is hidden so that LLVM cannot undo this.

use indexmap::IndexMap;

use crate::llvm::{Builder, Function, IntPredicate, Opcode, Type, Value};

/// The size of a mask's elements if its comparisons do not agree on one.
const USUAL_BITS: u64 = 32;
const SMALLEST_REGISTER_BITS: u64 = 128;

fn is_mask(value: Value) -> bool {
    let ty = value.ty();
    ty.vector_length().is_some_and(|length| length >= 4 && length.is_power_of_two()) && ty.element() == Type::int(1)
}

fn is_comparison(value: Value) -> bool {
    value.is(Opcode::LLVMICmp) || value.is(Opcode::LLVMFCmp)
}

/// Whether an instruction makes a mask of other masks, and can do the same with wide ones.
fn combines(instruction: Value) -> bool {
    use Opcode::*;
    let kinds = [LLVMAnd, LLVMOr, LLVMXor, LLVMSelect, LLVMPHI, LLVMFreeze, LLVMShuffleVector, LLVMInsertElement];
    is_mask(instruction)
        && kinds.iter().any(|&kind| instruction.is(kind))
        && (!instruction.is(LLVMShuffleVector) || is_mask(instruction.operand(0)))
}

/// `constraint` names a vector register in inline assembly.
pub fn widen(function: Function, register_bits: u64, constraint: &str) {
    let instructions =
        Vec::from_iter(function.entry().reachable(|_| true).into_iter().flat_map(|block| block.instructions()));
    let masks: Vec<Value> = instructions.iter().copied().filter(|&instruction| is_mask(instruction)).collect();
    let mut widener =
        Widener { sizes: compared_sizes(function, &masks), wide: IndexMap::new(), register_bits, constraint };
    for &mask in &masks {
        let wide = widener.define(mask);
        widener.wide.insert(mask, wide);
    }
    for &phi in masks.iter().filter(|mask| mask.is(Opcode::LLVMPHI)) {
        let (wide, mut by_block) = (widener.wide[&phi], IndexMap::new());
        for (value, from) in phi.incoming() {
            let arriving = || widener.get(&Builder::before(from.terminator()), value, wide.ty().element());
            wide.add_incoming(*by_block.entry(from).or_insert_with(arriving), from);
        }
    }
    instructions.into_iter().filter(|&user| !combines(user)).for_each(|user| widener.serve(user));
}

/// For each mask, a bit for each size of the numbers whose comparison it comes from.
fn compared_sizes(function: Function, masks: &[Value]) -> IndexMap<Value, u64> {
    let (mut sizes, mut changed) = (IndexMap::new(), true);
    while std::mem::take(&mut changed) {
        for &mask in masks {
            let found = match is_comparison(mask) {
                true => function.layout().bits(mask.operand(0).ty().element()).next_power_of_two().clamp(8, 64),
                false => mask.operands().iter().filter_map(|operand| sizes.get(operand)).fold(0, |all, one| all | one),
            };
            changed |= sizes.insert(mask, found) != Some(found);
        }
    }
    sizes
}

struct Widener<'a> {
    sizes: IndexMap<Value, u64>,
    wide: IndexMap<Value, Value>,
    register_bits: u64,
    constraint: &'a str,
}

fn signs(build: &Builder, wide: Value) -> Value {
    build.compare(IntPredicate::LLVMIntSLT, wide, wide.ty().zero())
}

impl Widener<'_> {
    fn get(&self, build: &Builder, mask: Value, element: Type) -> Value {
        build.resize(self.wide.get(&mask).copied().unwrap_or(mask), element.vector(mask.length()), true)
    }

    /// A vector of integers, cut into registers.
    fn pieces(&self, build: &Builder, wide: Value) -> Vec<Value> {
        let bits = u64::from(wide.ty().element().int_bits().expect("integers"));
        let size = wide.length().min((self.register_bits / bits) as usize);
        (0..wide.length()).step_by(size).map(|start| build.permute(wide, (start..start + size).map(Some))).collect()
    }

    fn define(&self, mask: Value) -> Value {
        use Opcode::*;
        let bits = Some(self.sizes[&mask]).filter(|sizes| sizes.is_power_of_two()).unwrap_or(USUAL_BITS);
        let element = Type::int(bits.max(SMALLEST_REGISTER_BITS / mask.length() as u64) as u32);
        let ty = element.vector(mask.length());
        if mask.is(LLVMPHI) {
            return Builder::before(mask).phi(ty);
        }
        let build = Builder::after(mask);
        if !combines(mask) {
            let pieces = self.pieces(&build, build.resize(mask, ty, true));
            return build
                .concatenate(&Vec::from_iter(pieces.into_iter().map(|one| build.opaque(one, self.constraint))));
        }
        let operand = |index| self.get(&build, mask.operand(index), element);
        // A `select` ignores poison in the arm that it does not choose, and bitwise logic does not.
        let arm = |index| if operand(index) == ty.zero() { ty.zero() } else { build.freeze(operand(index)) };
        let and = |left, right| build.binary(LLVMAnd, left, right);
        match mask.opcode().expect("an instruction") {
            LLVMFreeze => build.freeze(operand(0)),
            LLVMShuffleVector => build.shuffle(operand(0), operand(1), mask.shuffle_mask()),
            LLVMInsertElement => {
                build.insert_element(operand(0), build.resize(mask.operand(1), element, true), mask.operand(2))
            }
            LLVMSelect if !is_mask(mask.operand(0)) => build.select(mask.operand(0), operand(1), operand(2)),
            LLVMSelect if operand(1) == ty.constant(-1) => build.binary(LLVMOr, operand(0), arm(2)),
            LLVMSelect => build.binary(LLVMOr, and(operand(0), arm(1)), and(build.not(operand(0)), arm(2))),
            opcode => build.binary(opcode, operand(0), operand(1)),
        }
    }

    /// Makes an instruction read the wide form of its masks.
    fn serve(&self, user: Value) {
        use Opcode::*;
        for (index, mask) in user.operands().into_iter().enumerate() {
            let Some(&wide) = self.wide.get(&mask).filter(|_| !user.is(LLVMPHI)) else { continue };
            if is_comparison(mask) && mask.block() == user.block() && !user.is(LLVMBitCast) {
                continue;
            }
            let (build, layout) = (Builder::before(user), user.block().function().layout());
            // A masked store's data comes first.
            let data = if user.ty().is_void() { user.operand(0).ty() } else { user.ty() };
            let bits = data.vector_length().map(|_| layout.bits(data.element())).filter(|bits| bits % 8 == 0);
            let like_data = || bits.map_or(wide, |bits| self.get(&build, mask, Type::int(bits as u32)));
            match user.opcode() {
                Some(LLVMBitCast) if data.int_bits().is_some() => user.replace_uses(self.bits(&build, wide, user)),
                Some(LLVMSExt) if bits.is_some() => user.replace_uses(like_data()),
                Some(LLVMZExt) if bits.is_some() => user.replace_uses(build.sub(data.zero(), like_data())),
                _ => user.set_operand(index, signs(&build, like_data())),
            }
        }
    }

    /// What stands for `cast`, which turns a mask into an integer.
    fn bits(&self, build: &Builder, wide: Value, cast: Value) -> Value {
        let tests_for_none = |user: &Value| {
            user.is(Opcode::LLVMICmp)
                && matches!(user.predicate(), IntPredicate::LLVMIntEQ | IntPredicate::LLVMIntNE)
                && user.operand(1) == cast.ty().zero()
        };
        let or = |left, right| build.binary(Opcode::LLVMOr, left, right);
        let of_piece = |piece| build.resize(build.mask_bits(signs(build, piece)), cast.ty(), false);
        let pieces = self.pieces(build, wide).into_iter();
        let all = match cast.users().iter().all(tests_for_none) {
            true => pieces.reduce(or).map(of_piece),
            false => {
                let place = |(index, piece): (usize, Value)| cast.ty().constant((index * piece.length()) as i64);
                let placed = |piece: (usize, Value)| build.binary(Opcode::LLVMShl, of_piece(piece.1), place(piece));
                pieces.enumerate().map(placed).reduce(or)
            }
        };
        all.expect("a mask has lanes")
    }
}

//! Makes instructions. Operations on constants are folded, so a result need not be an instruction.

use std::ffi::c_char;

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMBuilderRef, LLVMValueRef};

use super::function::attribute;
use super::{AtomicOp, Block, Function, IntPredicate, Opcode, Ordering, Place, Type, Value, context};

const UNNAMED: *const c_char = c"".as_ptr();

fn raw(values: &[Value]) -> *mut LLVMValueRef {
    values.as_ptr().cast_mut().cast()
}

/// A place in a function at which instructions are added.
pub struct Builder(LLVMBuilderRef);

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}

impl Builder {
    pub fn at_end(block: Block) -> Builder {
        let builder = Builder(ffi!(LLVMCreateBuilderInContext(context())));
        builder.move_to(block);
        builder
    }

    pub fn before(instruction: Value) -> Builder {
        let builder = Builder::at_end(instruction.block());
        ffi!(LLVMPositionBuilderBefore(builder.0, instruction.0));
        builder
    }

    /// After a block's phis.
    pub fn at_start(block: Block) -> Builder {
        let first = block.instructions().into_iter().find(|instruction| !instruction.is(Opcode::LLVMPHI));
        first.map_or_else(|| Builder::at_end(block), Builder::before)
    }

    /// Cuts a block in two before an instruction. Gives a builder at the unfinished end of the first part, and the
    /// second.
    pub fn splitting_before(instruction: Value) -> (Builder, Block) {
        // The old block keeps its end, so that its successors' phis stay right.
        let (rest, head) = (instruction.block(), instruction.block().insert_before("head"));
        rest.value().uses().into_iter().for_each(|(branch, index)| branch.set_operand(index, head.value()));
        let build = Builder::at_end(head);
        let first = || Value(ffi!(LLVMGetFirstInstruction(rest.0)));
        while first() != instruction {
            build.take(first());
        }
        (build, rest)
    }

    /// As soon after an instruction as is allowed.
    pub fn after(instruction: Value) -> Builder {
        match instruction.next() {
            Some(next) if !next.is(Opcode::LLVMPHI) => Builder::before(next),
            Some(_) => Builder::at_start(instruction.block()),
            None => Builder::at_end(instruction.block()),
        }
    }

    /// Goes on at the end of `block`.
    pub fn move_to(&self, block: Block) {
        ffi!(LLVMPositionBuilderAtEnd(self.0, block.0));
    }

    pub fn block(&self) -> Block {
        Block(ffi!(LLVMGetInsertBlock(self.0)))
    }

    /// An empty block at the end of the current function.
    pub fn new_block(&self, name: &str) -> Block {
        self.block().function().append_block(name)
    }

    /// A copy of an instruction, with the same operands.
    pub fn copy(&self, instruction: Value) -> Value {
        let copy = ffi!(LLVMInstructionClone(instruction.0));
        ffi!(LLVMInsertIntoBuilder(self.0, copy));
        Value(copy)
    }

    /// A copy of an instruction, with other [`Value::arguments`] of the same types.
    pub fn copy_with(&self, instruction: Value, arguments: &[Value]) -> Value {
        let copy = self.copy(instruction);
        arguments.iter().enumerate().for_each(|(index, &argument)| copy.set_operand(index, argument));
        copy
    }

    /// Moves an instruction here.
    pub fn take(&self, instruction: Value) {
        ffi!(LLVMInstructionRemoveFromParent(instruction.0));
        ffi!(LLVMInsertIntoBuilder(self.0, instruction.0));
    }

    /// Moves the variables of `block` here. LLVM keeps in registers only those of a function's first block.
    pub fn take_variables(&self, block: Block) {
        block
            .instructions()
            .into_iter()
            .filter(|value| value.is(Opcode::LLVMAlloca))
            .for_each(|alloca| self.take(alloca));
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildBinOp(self.0, opcode, left.0, right.0, UNNAMED)))
    }

    pub fn add(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMAdd, left, right)
    }

    pub fn sub(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMSub, left, right)
    }

    pub fn mul(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMMul, left, right)
    }

    pub fn not(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildNot(self.0, value.0, UNNAMED)))
    }

    pub fn negate_float(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFNeg(self.0, value.0, UNNAMED)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFreeze(self.0, value.0, UNNAMED)))
    }

    /// `first && second`: false, not poison, where `first` is false.
    pub fn both(&self, first: Value, second: Value) -> Value {
        let yes = first.ty().constant(1);
        match (first == yes, second == yes) {
            (true, _) => second,
            (_, true) => first,
            _ => self.select(first, second, second.ty().zero()),
        }
    }

    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildCast(self.0, opcode, value.0, to.0, UNNAMED)))
    }

    /// Truncates or extends an integer, or a vector of them.
    pub fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        Value(ffi!(LLVMBuildIntCast2(self.0, value.0, to.0, signed.into(), UNNAMED)))
    }

    /// `value` as `to`: an integer is cut or zero-extended, and anything else has that type already.
    pub fn fit(&self, value: Value, to: Type) -> Value {
        if value.ty() == to { value } else { self.resize(value, to, false) }
    }

    /// A pointer in the address space of `to`.
    pub fn cast_pointer(&self, pointer: Value, to: Type) -> Value {
        self.cast(Opcode::LLVMAddrSpaceCast, pointer, to)
    }

    pub fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildICmp(self.0, predicate, left.0, right.0, UNNAMED)))
    }

    /// The `icmp` or `fcmp` that `original` is, on other operands.
    pub fn compare_like(&self, original: Value, left: Value, right: Value) -> Value {
        if original.is(Opcode::LLVMICmp) {
            return self.compare(original.predicate(), left, right);
        }
        Value(ffi!(LLVMBuildFCmp(self.0, LLVMGetFCmpPredicate(original.0), left.0, right.0, UNNAMED)))
    }

    /// Whether a floating-point value is not NaN.
    pub fn is_number(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFCmp(self.0, llvm_sys::LLVMRealPredicate::LLVMRealORD, value.0, value.0, UNNAMED)))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(ffi!(LLVMBuildSelect(self.0, condition.0, then.0, otherwise.0, UNNAMED)))
    }

    pub fn phi(&self, ty: Type) -> Value {
        Value(ffi!(LLVMBuildPhi(self.0, ty.0, UNNAMED)))
    }

    /// An `alloca` at the top of the current function.
    pub fn variable(&self, ty: Type) -> Value {
        let entry = self.block().function().entry();
        let first = Value::new(ffi!(LLVMGetFirstInstruction(entry.0)));
        let top = first.map_or_else(|| Builder::at_end(entry), Builder::before);
        Value(ffi!(LLVMBuildAlloca(top.0, ty.0, UNNAMED)))
    }

    pub fn load(&self, ty: Type, address: Value) -> Value {
        Value(ffi!(LLVMBuildLoad2(self.0, ty.0, address.0, UNNAMED)))
    }

    /// What a [`Builder::variable`] holds.
    pub fn read(&self, variable: Value) -> Value {
        self.load(variable.allocated_type(), variable)
    }

    pub fn store(&self, value: Value, address: Value) -> Value {
        Value(ffi!(LLVMBuildStore(self.0, value.0, address.0)))
    }

    /// An atomic addition that orders no other access.
    pub fn add_relaxed(&self, address: Value, value: Value) -> Value {
        let (add, relaxed) = (AtomicOp::LLVMAtomicRMWBinOpAdd, Ordering::LLVMAtomicOrderingMonotonic);
        Value(ffi!(LLVMBuildAtomicRMW(self.0, add, address.0, value.0, relaxed, 0)))
    }

    pub fn copy_memory(&self, to: Value, from: Value, bytes: u64, alignment: u64) {
        ffi!(LLVMBuildMemCpy(self.0, to.0, alignment as u32, from.0, alignment as u32, Value::u64(bytes).0));
    }

    pub fn fence(&self, ordering: Ordering) -> Value {
        Value(ffi!(LLVMBuildFence(self.0, ordering, 0, UNNAMED)))
    }

    /// A `getelementptr` with no flags.
    pub fn element_address(&self, source: Type, base: Value, indices: &[Value]) -> Value {
        Value(ffi!(LLVMBuildGEP2(self.0, source.0, base.0, raw(indices), indices.len() as u32, UNNAMED)))
    }

    /// `base` plus a number of bytes.
    pub fn offset(&self, base: Value, bytes: Value) -> Value {
        self.element_address(Type::int(8), base, &[bytes])
    }

    pub fn extract_element(&self, vector: Value, index: Value) -> Value {
        Value(ffi!(LLVMBuildExtractElement(self.0, vector.0, index.0, UNNAMED)))
    }

    pub fn insert_element(&self, vector: Value, element: Value, index: Value) -> Value {
        Value(ffi!(LLVMBuildInsertElement(self.0, vector.0, element.0, index.0, UNNAMED)))
    }

    /// One member of a vector, an array or a struct.
    pub fn member(&self, whole: Value, index: usize) -> Value {
        match whole.ty().vector_length() {
            Some(_) => self.extract_element(whole, Value::i32(index as i32)),
            None => Value(ffi!(LLVMBuildExtractValue(self.0, whole.0, index as u32, UNNAMED))),
        }
    }

    /// A vector, an array or a struct with one member replaced.
    pub fn with_member(&self, whole: Value, index: usize, member: Value) -> Value {
        Value(match whole.ty().vector_length() {
            Some(_) => self.insert_element(whole, member, Value::i32(index as i32)).0,
            None => ffi!(LLVMBuildInsertValue(self.0, whole.0, member.0, index as u32, UNNAMED)),
        })
    }

    /// Takes a value apart into its [`Type::leaves`].
    pub fn leaves(&self, value: Value) -> Vec<Value> {
        match value.ty().members() {
            Some(members) => (0..members.len()).flat_map(|index| self.leaves(self.member(value, index))).collect(),
            None => vec![value],
        }
    }

    /// Puts a value together from its [`Type::leaves`].
    pub fn compose(&self, ty: Type, leaves: &mut dyn Iterator<Item = Value>) -> Value {
        let Some(members) = ty.members() else { return leaves.next().expect("a value for each leaf") };
        let members = members.into_iter().enumerate();
        members.fold(ty.poison(), |whole, (index, member)| self.with_member(whole, index, self.compose(member, leaves)))
    }

    /// Picks elements of two vectors of one type; `None` is poison.
    pub fn shuffle(&self, first: Value, second: Value, picks: impl IntoIterator<Item = Option<usize>>) -> Value {
        let pick = |pick: Option<usize>| pick.map_or(Type::int(32).poison(), |index| Value::i32(index as i32));
        let mask = Value::vector(&picks.into_iter().map(pick).collect::<Vec<_>>());
        Value(ffi!(LLVMBuildShuffleVector(self.0, first.0, second.0, mask.0, UNNAMED)))
    }

    pub fn splat(&self, value: Value, length: usize) -> Value {
        let poison = value.ty().vector(length).poison();
        self.shuffle(self.with_member(poison, 0, value), poison, vec![Some(0); length])
    }

    pub fn call(&self, function: Function, arguments: &[Value]) -> Value {
        self.call_pointer(function.value().global_type(), function.value(), arguments)
    }

    pub fn call_pointer(&self, ty: Type, function: Value, arguments: &[Value]) -> Value {
        Value(ffi!(LLVMBuildCall2(self.0, ty.0, function.0, raw(arguments), arguments.len() as u32, UNNAMED)))
    }

    /// Calls `llvm.NAME`, overloaded on `types`.
    pub fn intrinsic(&self, name: &str, types: &[Type], arguments: &[Value]) -> Value {
        let name = format!("llvm.{name}");
        let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "LLVM has no intrinsic {name}");
        let module = ffi!(LLVMGetGlobalParent(self.block().function().value().0));
        let declared = ffi!(LLVMGetIntrinsicDeclaration(module, id, types.as_ptr().cast_mut().cast(), types.len()));
        self.call(Function(Value(declared)), arguments)
    }

    /// Calls `llvm.masked.NAME` on data of type `data`, with the address at `address_index` aligned to `alignment`.
    pub fn masked(&self, name: &str, data: Type, arguments: &[Value], address_index: usize, alignment: u64) -> Value {
        let call = self.intrinsic(&format!("masked.{name}"), &[data, arguments[address_index].ty()], arguments);
        ffi!(LLVMAddCallSiteAttribute(call.0, Place::Parameter(address_index).index(), attribute("align", alignment)));
        call
    }

    pub fn jump(&self, to: Block) {
        ffi!(LLVMBuildBr(self.0, to.0));
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        Value(ffi!(LLVMBuildCondBr(self.0, condition.0, then.0, otherwise.0)))
    }

    /// A branch that seldom goes to `rare`.
    pub fn branch_likely(&self, condition: Value, likely: Block, rare: Block) {
        self.branch(condition, likely, rare).expect_true();
    }

    pub fn switch(&self, on: Value, otherwise: Block, cases: &[(Value, Block)]) {
        let switch = ffi!(LLVMBuildSwitch(self.0, on.0, otherwise.0, cases.len() as u32));
        for (value, block) in cases {
            ffi!(LLVMAddCase(switch, value.0, block.0));
        }
    }

    /// Runs `body` for each number from `start` up to `end`, which is greater.
    pub fn repeat(&self, start: Value, end: Value, body: impl FnOnce(Value)) {
        self.repeat_while(start, end, |index| {
            body(index);
            Value::bool(true)
        });
    }

    /// The same, but it stops early once `body` gives false.
    pub fn repeat_while(&self, start: Value, end: Value, body: impl FnOnce(Value) -> Value) {
        if start.as_uint().zip(end.as_uint()).is_some_and(|(start, end)| end - start == 1) {
            body(start);
            return;
        }
        let (before, top) = (self.block(), self.new_block("each"));
        self.jump(top);
        self.move_to(top);
        let index = self.phi(start.ty());
        let goes_on = body(index);
        let (next, done) = (self.add(index, Value::u64(1)).without_wrap(true, true), self.new_block("done"));
        index.add_incoming(start, before);
        index.add_incoming(next, self.block());
        self.branch(self.both(self.compare(IntPredicate::LLVMIntULT, next, end), goes_on), top, done);
        self.move_to(done);
    }

    /// Returns from a function with no result.
    pub fn finish(&self) {
        ffi!(LLVMBuildRetVoid(self.0));
    }
}

//! The methods of values that are instructions.

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use llvm_sys::prelude::LLVMMetadataRef;

use super::function::attribute_kind;
use super::{AtomicOp, Block, Function, IntPredicate, Opcode, Ordering, Place, Type, Value, context};

impl Value {
    /// Of an instruction or a constant expression; `None` for any other value.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is_instruction() {
            return Some(ffi!(LLVMGetInstructionOpcode(self.0)));
        }
        (!ffi!(LLVMIsAConstantExpr(self.0)).is_null()).then(|| ffi!(LLVMGetConstOpcode(self.0)))
    }

    /// Whether it is an instruction with this opcode.
    pub fn is(self, opcode: Opcode) -> bool {
        self.is_instruction() && self.opcode() == Some(opcode)
    }

    pub fn is_cast(self) -> bool {
        !ffi!(LLVMIsACastInst(self.0)).is_null()
    }

    pub fn is_binary(self) -> bool {
        !ffi!(LLVMIsABinaryOperator(self.0)).is_null()
    }

    pub fn is_terminator(self) -> bool {
        !ffi!(LLVMIsATerminatorInst(self.0)).is_null()
    }

    pub fn block(self) -> Block {
        Block(ffi!(LLVMGetInstructionParent(self.0)))
    }

    /// The next instruction of its block.
    pub fn next(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetNextInstruction(self.0)))
    }

    /// Deletes an instruction that nothing uses.
    pub fn erase(self) {
        ffi!(LLVMInstructionEraseFromParent(self.0));
    }

    /// Its source line, if the module has line information.
    pub fn line(self) -> Option<u32> {
        Some(ffi!(LLVMGetDebugLocLine(self.0))).filter(|&line| line != 0)
    }

    /// Of the branch that repeats a loop: asks LLVM's unroller to unroll it so many times.
    pub fn ask_unrolling(self, times: usize) {
        let node =
            |parts: &mut [LLVMMetadataRef]| ffi!(LLVMMDNodeInContext2(context(), parts.as_mut_ptr(), parts.len()));
        let key = ffi!(LLVMMDStringInContext2(context(), c"llvm.loop.unroll.count".as_ptr(), 22));
        let request = node(&mut [key, ffi!(LLVMValueAsMetadata(Value::i32(times as i32).0))]);
        // A loop's node names itself, to stay distinct.
        let placeholder = ffi!(LLVMTemporaryMDNode(context(), std::ptr::null_mut(), 0));
        let identity = node(&mut [placeholder, request]);
        ffi!(LLVMMetadataReplaceAllUsesWith(placeholder, identity));
        let kind = ffi!(LLVMGetMDKindIDInContext(context(), c"llvm.loop".as_ptr(), 9));
        ffi!(LLVMSetMetadata(self.0, kind, LLVMMetadataAsValue(context(), identity)));
    }

    /// Of an `icmp`.
    pub fn predicate(self) -> IntPredicate {
        ffi!(LLVMGetICmpPredicate(self.0))
    }

    fn can_wrap(self) -> bool {
        [Opcode::LLVMAdd, Opcode::LLVMSub, Opcode::LLVMMul, Opcode::LLVMShl, Opcode::LLVMTrunc]
            .iter()
            .any(|&opcode| self.is(opcode))
    }

    /// Whether it is marked `nsw`.
    pub fn no_signed_wrap(self) -> bool {
        self.can_wrap() && ffi!(LLVMGetNSW(self.0)) != 0
    }

    /// Whether it is marked `nuw`.
    pub fn no_unsigned_wrap(self) -> bool {
        self.can_wrap() && ffi!(LLVMGetNUW(self.0)) != 0
    }

    /// Sets `nsw` and `nuw`, if this value can have them.
    pub fn without_wrap(self, signed: bool, unsigned: bool) -> Value {
        if self.can_wrap() {
            ffi!(LLVMSetNSW(self.0, signed.into()));
            ffi!(LLVMSetNUW(self.0, unsigned.into()));
        }
        self
    }

    /// Whether it is an `or disjoint`, which is an addition.
    pub fn is_disjoint_or(self) -> bool {
        self.is(Opcode::LLVMOr) && ffi!(LLVMGetIsDisjoint(self.0)) != 0
    }

    /// Whether it is a `zext nneg`, which is a `sext` too.
    pub fn is_non_negative_extension(self) -> bool {
        self.is(Opcode::LLVMZExt) && ffi!(LLVMGetNNeg(self.0)) != 0
    }

    fn has_fast_math(self) -> bool {
        self.is_instruction() && ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0
    }

    /// Whether it is marked `afn`.
    pub fn is_approximate(self) -> bool {
        self.has_fast_math() && ffi!(LLVMGetFastMathFlags(self.0)) & llvm_sys::LLVMFastMathApproxFunc != 0
    }

    /// Takes the wrap and fast-math flags of `original`, where both can have them.
    pub fn with_flags_of(self, original: Value) -> Value {
        if self.has_fast_math() && original.has_fast_math() {
            ffi!(LLVMSetFastMathFlags(self.0, LLVMGetFastMathFlags(original.0)));
        }
        self.without_wrap(original.no_signed_wrap(), original.no_unsigned_wrap())
    }

    /// The two conditions that must both have `outcome` for this one to have it, if it is made so.
    pub fn conjuncts(self, outcome: bool) -> Option<[Value; 2]> {
        let (second, otherwise) = if outcome { (1, 2) } else { (2, 1) };
        match self.opcode()? {
            Opcode::LLVMSelect if self.operand(otherwise) == Value::bool(!outcome) => {
                Some([self.operand(0), self.operand(second)])
            }
            Opcode::LLVMAnd if outcome => Some([self.operand(0), self.operand(1)]),
            Opcode::LLVMOr if !outcome => Some([self.operand(0), self.operand(1)]),
            _ => None,
        }
    }

    /// Of a vector.
    pub fn length(self) -> usize {
        self.ty().vector_length().expect("a vector")
    }

    /// Whether it is a relaxed atomic update whose result nobody looks at, so that it tells its thread nothing.
    pub fn is_blind_update(self) -> bool {
        self.is(Opcode::LLVMAtomicRMW) && !self.is_used() && self.ordering() == Ordering::LLVMAtomicOrderingMonotonic
    }

    /// Makes a load or a store volatile.
    pub fn volatile(self) -> Value {
        ffi!(LLVMSetVolatile(self.0, 1));
        self
    }

    /// What all elements of a vector are, if it is a constant or a broadcast of one value.
    pub fn splatted(self) -> Option<Value> {
        if self.is_constant() {
            let element = |index| Value::new(ffi!(LLVMGetAggregateElement(self.0, index as u32)));
            return element(0)
                .filter(|&first| (1..self.ty().vector_length().unwrap_or(0)).all(|at| element(at) == Some(first)));
        }
        let from_first = self.is(Opcode::LLVMShuffleVector) && self.shuffle_mask().iter().all(|&pick| pick == Some(0));
        let inserted = from_first.then(|| self.operand(0)).filter(|source| source.is(Opcode::LLVMInsertElement))?;
        (inserted.is_instruction() && inserted.operand(2).as_uint() == Some(0)).then(|| inserted.operand(1))
    }

    /// Whether it is a volatile access.
    pub fn is_volatile(self) -> bool {
        (self.is(Opcode::LLVMLoad) || self.is(Opcode::LLVMStore)) && ffi!(LLVMGetVolatile(self.0)) != 0
    }

    /// Whether it is an atomic access or a fence.
    pub fn is_atomic(self) -> bool {
        self.is_instruction() && ffi!(LLVMIsAtomic(self.0)) != 0
    }

    /// Of an atomic access other than `cmpxchg`.
    pub fn ordering(self) -> Ordering {
        ffi!(LLVMGetOrdering(self.0))
    }

    /// Of an atomic instruction: whether it is atomic only with respect to the same thread.
    pub fn is_single_thread(self) -> bool {
        ffi!(LLVMIsAtomicSingleThread(self.0)) != 0
    }

    /// Limits an atomic access or a fence to the threads of a scope that the target names.
    pub fn set_scope(self, name: &str) {
        let scope = ffi!(LLVMGetSyncScopeID(context(), name.as_ptr().cast(), name.len()));
        ffi!(LLVMSetAtomicSyncScopeID(self.0, scope));
    }

    /// Whether it has metadata of one kind, such as `fpmath`.
    pub fn has_metadata(self, kind: &str) -> bool {
        let id = ffi!(LLVMGetMDKindIDInContext(context(), kind.as_ptr().cast(), kind.len() as u32));
        !ffi!(LLVMGetMetadata(self.0, id)).is_null()
    }

    /// Of an `atomicrmw`.
    pub fn atomic_op(self) -> AtomicOp {
        ffi!(LLVMGetAtomicRMWBinOp(self.0))
    }

    /// The pointer that a load, a store or an atomic operation goes through.
    pub fn address(self) -> Option<Value> {
        match self.opcode()? {
            Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => Some(self.operand(0)),
            Opcode::LLVMStore => Some(self.operand(1)),
            _ => None,
        }
    }

    /// What a load or a store moves.
    pub fn accessed_type(self) -> Type {
        if self.is(Opcode::LLVMStore) { self.operand(0).ty() } else { self.ty() }
    }

    /// Of an `alloca`.
    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.0)))
    }

    /// What a `getelementptr` steps through.
    pub fn source_type(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        ffi!(std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize)).to_vec()
    }

    /// Of a `shufflevector`; `None` is a poison element.
    pub fn shuffle_mask(self) -> Vec<Option<usize>> {
        let length = ffi!(LLVMGetNumMaskElements(self.0));
        (0..length).map(|index| usize::try_from(ffi!(LLVMGetMaskValue(self.0, index))).ok()).collect()
    }

    /// The function that a call names; `None` for any other value.
    pub fn callee(self) -> Option<Function> {
        let called = self.is(Opcode::LLVMCall).then(|| ffi!(LLVMGetCalledValue(self.0)))?;
        Value::new(ffi!(LLVMIsAFunction(called))).map(Function)
    }

    /// Whether it is a call of the function with this name.
    pub fn calls(self, name: &str) -> bool {
        self.callee().is_some_and(|callee| callee.name() == name)
    }

    /// The intrinsic that a call names, without `llvm.` or its types: `smin`, `uadd.sat`.
    pub fn intrinsic(self) -> Option<String> {
        self.callee()?.intrinsic()
    }

    /// The arguments of a call; of any other instruction, its operands.
    pub fn arguments(self) -> Vec<Value> {
        let mut operands = self.operands();
        if self.is(Opcode::LLVMCall) {
            operands.truncate(ffi!(LLVMGetNumArgOperands(self.0)) as usize);
        }
        operands
    }

    /// What a call promises about the alignment of a pointer argument.
    pub fn argument_alignment(self, index: usize) -> u64 {
        let found =
            ffi!(LLVMGetCallSiteEnumAttribute(self.0, Place::Parameter(index).index(), attribute_kind("align")));
        if found.is_null() { 1 } else { ffi!(LLVMGetEnumAttributeValue(found)) }
    }

    /// Drops what a call promises about its result. Any other value stays as it is.
    pub fn without_promises(self) -> Value {
        for name in ["noundef", "range"].into_iter().filter(|_| self.is(Opcode::LLVMCall)) {
            ffi!(LLVMRemoveCallSiteEnumAttribute(self.0, llvm_sys::LLVMAttributeReturnIndex, attribute_kind(name)));
        }
        self
    }

    /// The block that an operand of a terminator is.
    pub fn as_block(self) -> Block {
        Block(ffi!(LLVMValueAsBasicBlock(self.0)))
    }

    /// Of a phi.
    pub fn incoming(self) -> Vec<(Value, Block)> {
        let pair = |at| (Value(ffi!(LLVMGetIncomingValue(self.0, at))), Block(ffi!(LLVMGetIncomingBlock(self.0, at))));
        (0..ffi!(LLVMCountIncoming(self.0))).map(pair).collect()
    }

    /// Of a phi.
    pub fn add_incoming(self, mut value: Value, mut from: Block) {
        ffi!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    /// The condition of a branch that has one.
    pub fn condition(self) -> Option<Value> {
        let conditional = self.is(Opcode::LLVMBr) && ffi!(LLVMIsConditional(self.0)) != 0;
        conditional.then(|| Value(ffi!(LLVMGetCondition(self.0))))
    }
}

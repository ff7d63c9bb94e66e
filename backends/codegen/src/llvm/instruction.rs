//! The methods of values that are instructions.

use llvm_sys::core::*;

use super::{Block, IntPredicate, Opcode, Type, Value};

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

    /// Whether it is a division of integers, or a remainder.
    pub fn is_division(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMUDiv | Opcode::LLVMSDiv | Opcode::LLVMURem | Opcode::LLVMSRem))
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

    /// Of an `icmp`.
    pub fn predicate(self) -> IntPredicate {
        ffi!(LLVMGetICmpPredicate(self.0))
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

    /// The instruction before which this one's operand at `index` must be ready.
    pub fn point_of_use(self, index: usize) -> Value {
        if self.is(Opcode::LLVMPHI) { self.incoming()[index].1.terminator() } else { self }
    }

    /// The block of [`Value::point_of_use`].
    pub fn block_of_use(self, index: usize) -> Block {
        self.point_of_use(index).block()
    }
}

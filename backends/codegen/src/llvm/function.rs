//! Functions, their attributes and their blocks.

use llvm_sys::LLVMCallConv;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMAttributeRef, LLVMBasicBlockRef};

use super::{Opcode, Type, Value, c_string, collect, context, copy_text};

/// A function, defined or declared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(pub(super) Value);

/// What an attribute is attached to.
#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Parameter(usize),
}

impl Place {
    pub(super) fn index(self) -> u32 {
        match self {
            Place::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Place::Parameter(index) => index as u32 + 1,
        }
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

pub(super) fn attribute(name: &str, value: u64) -> LLVMAttributeRef {
    ffi!(LLVMCreateEnumAttribute(context(), attribute_kind(name), value))
}

impl Function {
    pub fn value(self) -> Value {
        self.0
    }

    pub fn name(self) -> String {
        self.0.name()
    }

    /// See [`Value::intrinsic`].
    pub fn intrinsic(self) -> Option<String> {
        let id = Some(ffi!(LLVMGetIntrinsicID(self.0.0))).filter(|&id| id != 0)?;
        let mut length = 0;
        let name = ffi!(LLVMIntrinsicGetName(id, &mut length));
        copy_text(name, length).strip_prefix("llvm.").map(str::to_owned)
    }

    pub fn parameters(self) -> Vec<Value> {
        (0..ffi!(LLVMCountParams(self.0.0))).map(|index| Value(ffi!(LLVMGetParam(self.0.0, index)))).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        collect(ffi!(LLVMGetFirstBasicBlock(self.0.0)), LLVMGetNextBasicBlock).map(Block).collect()
    }

    /// Of a defined function.
    pub fn entry(self) -> Block {
        Block(ffi!(LLVMGetEntryBasicBlock(self.0.0)))
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn append_block(self, name: &str) -> Block {
        Block(ffi!(LLVMAppendBasicBlockInContext(context(), self.0.0, c_string(name).as_ptr())))
    }

    /// Deletes a function that nothing uses.
    pub fn erase(self) {
        ffi!(LLVMDeleteFunction(self.0.0));
    }

    /// Adds an attribute that LLVM knows by name; `value` is 0 for those that have none.
    pub fn add_attribute(self, place: Place, name: &str, value: u64) {
        ffi!(LLVMAddAttributeAtIndex(self.0.0, place.index(), attribute(name, value)));
    }

    pub fn remove_attribute(self, place: Place, name: &str) {
        ffi!(LLVMRemoveEnumAttributeAtIndex(self.0.0, place.index(), attribute_kind(name)));
    }

    fn attribute(self, place: Place, name: &str) -> Option<LLVMAttributeRef> {
        let found = ffi!(LLVMGetEnumAttributeAtIndex(self.0.0, place.index(), attribute_kind(name)));
        (!found.is_null()).then_some(found)
    }

    pub fn has_attribute(self, place: Place, name: &str) -> bool {
        self.attribute(place, name).is_some()
    }

    /// Whether `pointer` is a `noalias` parameter of this function.
    pub fn is_exclusive(self, pointer: Value) -> bool {
        let index = self.parameters().iter().position(|&parameter| parameter == pointer);
        index.is_some_and(|index| self.has_attribute(Place::Parameter(index), "noalias"))
    }

    /// The struct that a parameter receives by value.
    pub fn by_value_type(self, index: usize) -> Option<Type> {
        self.attribute(Place::Parameter(index), "byval").map(|found| Type(ffi!(LLVMGetTypeAttributeValue(found))))
    }

    /// Adds a `"key"="value"` attribute to the function.
    pub fn add_setting(self, key: &str, value: &str) {
        ffi!(LLVMAddTargetDependentFunctionAttr(self.0.0, c_string(key).as_ptr(), c_string(value).as_ptr()));
    }

    /// Promises that a 64-bit parameter is below `end`.
    pub fn set_range(self, index: usize, end: u64) {
        let range = ffi!(LLVMCreateConstantRangeAttribute(context(), attribute_kind("range"), 64, &0, &end));
        ffi!(LLVMAddAttributeAtIndex(self.0.0, Place::Parameter(index).index(), range));
    }

    /// Whether it is a kernel with a body.
    pub fn is_kernel(self) -> bool {
        ffi!(LLVMGetFunctionCallConv(self.0.0)) == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
            && !self.0.is_declaration()
    }

    /// Gives it and its calls C's calling convention.
    pub fn use_c_convention(self) {
        ffi!(LLVMSetFunctionCallConv(self.0.0, LLVMCallConv::LLVMCCallConv as u32));
        for call in self.calls() {
            ffi!(LLVMSetInstructionCallConv(call.0, LLVMCallConv::LLVMCCallConv as u32));
        }
    }

    /// The instructions that call it.
    pub fn calls(self) -> Vec<Value> {
        self.0.users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }

    /// The function `name` of the same module, declared if it is not there.
    pub fn sibling(self, name: &str, ty: Type) -> Function {
        let module = ffi!(LLVMGetGlobalParent(self.0.0));
        let found = Value::new(ffi!(LLVMGetNamedFunction(module, c_string(name).as_ptr())));
        Function(found.unwrap_or_else(|| Value(ffi!(LLVMAddFunction(module, c_string(name).as_ptr(), ty.0)))))
    }

    /// Has the pass `always-inline` inline it, whatever its source asks for.
    pub fn force_inlining(self) {
        self.remove_attribute(Place::Function, "optnone");
        self.remove_attribute(Place::Function, "noinline");
        self.add_attribute(Place::Function, "alwaysinline", 0);
        self.calls().into_iter().for_each(|call| call.remove_call_attribute("noinline"));
    }
}

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    /// The block as an operand of a terminator.
    pub fn value(self) -> Value {
        Value(ffi!(LLVMBasicBlockAsValue(self.0)))
    }

    pub fn function(self) -> Function {
        Function(Value(ffi!(LLVMGetBasicBlockParent(self.0))))
    }

    pub fn instructions(self) -> Vec<Value> {
        collect(ffi!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction).map(Value).collect()
    }

    pub fn phis(self) -> Vec<Value> {
        let first = Value::new(ffi!(LLVMGetFirstInstruction(self.0)));
        std::iter::successors(first, |value| value.next()).take_while(|value| value.is(Opcode::LLVMPHI)).collect()
    }

    /// Of a finished block.
    pub fn terminator(self) -> Value {
        Value::new(ffi!(LLVMGetBasicBlockTerminator(self.0))).expect("the block is finished")
    }

    pub fn successors(self) -> Vec<Block> {
        let end = self.terminator().0;
        (0..ffi!(LLVMGetNumSuccessors(end))).map(|index| Block(ffi!(LLVMGetSuccessor(end, index)))).collect()
    }

    /// Once for each edge that leads to it.
    pub fn predecessors(self) -> Vec<Block> {
        self.value().users().into_iter().map(Value::block).collect()
    }

    /// A new, empty block just before this one. Before the entry block, it becomes the entry.
    pub fn insert_before(self, name: &str) -> Block {
        Block(ffi!(LLVMInsertBasicBlockInContext(context(), self.0, c_string(name).as_ptr())))
    }
}

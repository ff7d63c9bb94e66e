//! Types, and the constants made from them.

use std::fmt;

use llvm_sys::LLVMTypeKind as Kind;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;

use super::{Value, context, take_message};

/// An LLVM type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

impl Type {
    pub fn void() -> Type {
        Type(ffi!(LLVMVoidTypeInContext(context())))
    }

    pub fn int(bits: u32) -> Type {
        Type(ffi!(LLVMIntTypeInContext(context(), bits)))
    }

    pub fn float() -> Type {
        Type(ffi!(LLVMFloatTypeInContext(context())))
    }

    pub fn double() -> Type {
        Type(ffi!(LLVMDoubleTypeInContext(context())))
    }

    pub fn pointer(address_space: u32) -> Type {
        Type(ffi!(LLVMPointerTypeInContext(context(), address_space)))
    }

    pub fn function(result: Type, parameters: &[Type]) -> Type {
        Type(ffi!(LLVMFunctionType(result.0, parameters.as_ptr().cast_mut().cast(), parameters.len() as u32, 0)))
    }

    pub fn vector(self, length: usize) -> Type {
        Type(ffi!(LLVMVectorType(self.0, length as u32)))
    }

    pub fn array(self, length: u64) -> Type {
        Type(ffi!(LLVMArrayType2(self.0, length)))
    }

    fn kind(self) -> Kind {
        ffi!(LLVMGetTypeKind(self.0))
    }

    pub fn is_void(self) -> bool {
        self.kind() == Kind::LLVMVoidTypeKind
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind(), Kind::LLVMHalfTypeKind | Kind::LLVMFloatTypeKind | Kind::LLVMDoubleTypeKind)
    }

    pub fn is_struct(self) -> bool {
        self.kind() == Kind::LLVMStructTypeKind
    }

    /// The width of an integer type.
    pub fn int_bits(self) -> Option<u32> {
        (self.kind() == Kind::LLVMIntegerTypeKind).then(|| ffi!(LLVMGetIntTypeWidth(self.0)))
    }

    /// The address space of a pointer type.
    pub fn address_space(self) -> Option<u32> {
        (self.kind() == Kind::LLVMPointerTypeKind).then(|| ffi!(LLVMGetPointerAddressSpace(self.0)))
    }

    /// The length of a vector type.
    pub fn vector_length(self) -> Option<usize> {
        (self.kind() == Kind::LLVMVectorTypeKind).then(|| ffi!(LLVMGetVectorSize(self.0)) as usize)
    }

    /// The element of a vector or an array; any other type is its own.
    pub fn element(self) -> Type {
        match self.kind() {
            Kind::LLVMVectorTypeKind | Kind::LLVMArrayTypeKind => Type(ffi!(LLVMGetElementType(self.0))),
            _ => self,
        }
    }

    /// The members of a vector, an array or a struct.
    pub fn members(self) -> Option<Vec<Type>> {
        match self.kind() {
            Kind::LLVMVectorTypeKind => self.vector_length().map(|length| vec![self.element(); length]),
            Kind::LLVMArrayTypeKind => Some(vec![self.element(); ffi!(LLVMGetArrayLength2(self.0)) as usize]),
            Kind::LLVMStructTypeKind => {
                let fields = 0..ffi!(LLVMCountStructElementTypes(self.0));
                Some(fields.map(|index| Type(ffi!(LLVMStructGetTypeAtIndex(self.0, index)))).collect())
            }
            _ => None,
        }
    }

    /// The numbers and pointers that a value of this type consists of, in order.
    pub fn leaves(self) -> Vec<Type> {
        match self.members() {
            Some(members) => members.into_iter().flat_map(Type::leaves).collect(),
            None if self.is_void() => Vec::new(),
            None => vec![self],
        }
    }

    /// How a number or pointer is kept in an array, where single bits cannot be indexed.
    pub fn stored(self) -> Type {
        self.int_bits().map_or(self, |bits| Type::int(bits.next_power_of_two().max(8)))
    }

    /// An integer of this type, wrapped to fit; of a vector type, that integer in every element.
    pub fn constant(self, value: i64) -> Value {
        match self.vector_length() {
            Some(length) => Value::vector(&vec![self.element().constant(value); length]),
            None => {
                let unused = 64 - self.int_bits().expect("an integer type").min(64);
                Value(ffi!(LLVMConstInt(self.0, (value << unused >> unused) as u64, 1)))
            }
        }
    }

    /// A floating-point number of this type; of a vector type, that number in every element.
    pub fn real(self, value: f64) -> Value {
        Value(ffi!(LLVMConstReal(self.0, value)))
    }

    pub fn zero(self) -> Value {
        Value(ffi!(LLVMConstNull(self.0)))
    }

    pub fn poison(self) -> Value {
        Value(ffi!(LLVMGetPoison(self.0)))
    }

    /// Whether it is, or holds, a `target(...)` type.
    pub fn has_target_type(self) -> bool {
        let fields = if self.is_struct() { self.members().unwrap_or_default() } else { Vec::new() };
        self.kind() == Kind::LLVMTargetExtTypeKind
            || (self.element() != self && self.element().has_target_type())
            || fields.into_iter().any(Type::has_target_type)
    }

    /// The result of a function type.
    pub fn result(self) -> Type {
        Type(ffi!(LLVMGetReturnType(self.0)))
    }

    /// Whether it is, or holds, a pointer.
    pub fn has_pointer(self) -> bool {
        self.leaves().into_iter().any(|leaf| leaf.address_space().is_some())
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&take_message(ffi!(LLVMPrintTypeToString(self.0))))
    }
}

//! Tests on modules assembled word by word. LLVM itself checks the IR, and is the oracle for constant folding.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use spirv::{Decoration, ExecutionMode, MAGIC_NUMBER, Op};

use super::*;
use crate::llvm;

const VOID: u32 = 1;
const INT: u32 = 2;
const LONG: u32 = 3;
const FLOAT: u32 = 4;
const BOOL: u32 = 5;
const INT_POINTER: u32 = 6;
const SIGNATURE: u32 = 7;
const KERNEL: u32 = 8;
const OUT: u32 = 9;
const FIRST_BLOCK: u32 = 10;

/// A module with the kernel `k(global int *out)`, whose parts the tests fill in. Their own ids start at 20.
#[derive(Default)]
struct Sample {
    generator: u32,
    head: Vec<u32>,
    constants: Vec<u32>,
    body: Vec<u32>,
}

fn words(instructions: &[(Op, &[u32])]) -> Vec<u32> {
    let encode =
        |(op, operands): &(Op, &[u32])| [&[(operands.len() as u32 + 1) << 16 | *op as u32], *operands].concat();
    instructions.iter().flat_map(encode).collect()
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Sample {
    fn words(&self) -> Vec<u32> {
        let preamble = words(&[
            (Op::Capability, &[6]),
            (Op::MemoryModel, &[2, 2]),
            (Op::EntryPoint, &[6, KERNEL, u32::from(b'k')]),
        ]);
        let types = words(&[
            (Op::TypeVoid, &[VOID]),
            (Op::TypeInt, &[INT, 32, 0]),
            (Op::TypeInt, &[LONG, 64, 0]),
            (Op::TypeFloat, &[FLOAT, 32]),
            (Op::TypeBool, &[BOOL]),
            (Op::TypePointer, &[INT_POINTER, 5, INT]),
            (Op::TypeFunction, &[SIGNATURE, VOID, INT_POINTER]),
        ]);
        let start = words(&[
            (Op::Function, &[VOID, KERNEL, 0, SIGNATURE]),
            (Op::FunctionParameter, &[INT_POINTER, OUT]),
            (Op::Label, &[FIRST_BLOCK]),
        ]);
        let header = [MAGIC_NUMBER, 0x1_0000, self.generator << 16, 100, 0];
        let end = words(&[(Op::Return, &[]), (Op::FunctionEnd, &[])]);
        [&header[..], &preamble, &self.head, &types, &self.constants, &start, &self.body, &end].concat()
    }

    fn translate(&self, given: &[(u32, &str)]) -> Result<Translation, Error> {
        let given: Vec<_> = given.iter().map(|&(id, value)| (id, value.to_owned())).collect();
        translate(&bytes(&self.words()), &given)
    }

    /// The verified IR after `passes`.
    fn ir(&self, given: &[(u32, &str)], passes: &str) -> String {
        let text = self.translate(given).unwrap().ir;
        let module = llvm::Module::parse("sample", text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
        module.verify().unwrap();
        module.run_passes(passes, None).unwrap();
        module.text()
    }
}

/// Work-item ids, a switch with two edges to one block, a phi, an atomic, and blocks out of order.
fn branching() -> Sample {
    Sample {
        head: words(&[
            (Op::Decorate, &[22, Decoration::BuiltIn as u32, 28]),
            (Op::Decorate, &[32, Decoration::NoSignedWrap as u32]),
            (Op::Decorate, &[23, Decoration::SpecId as u32, 7]),
            (Op::ExecutionMode, &[KERNEL, ExecutionMode::LocalSize as u32, 8, 1, 1]),
        ]),
        constants: words(&[
            (Op::TypeVector, &[20, LONG, 3]),
            (Op::TypePointer, &[21, 1, 20]),
            (Op::Variable, &[21, 22, 1]),
            (Op::SpecConstant, &[INT, 23, 2]),
            (Op::SpecConstantOp, &[INT, 24, Op::IMul as u32, 23, 23]),
            (Op::TypeArray, &[25, FLOAT, 24]),
            (Op::TypePointer, &[26, 4, 25]),
            (Op::Variable, &[26, 27, 4]),
        ]),
        body: words(&[
            (Op::Load, &[20, 29, 22]),
            (Op::CompositeExtract, &[LONG, 30, 29, 1]),
            (Op::Branch, &[41]),
            (Op::Label, &[40]),
            (Op::IAdd, &[INT, 32, 31, 24]),
            (Op::Branch, &[42]),
            (Op::Label, &[41]),
            (Op::UConvert, &[INT, 31, 30]),
            (Op::Switch, &[30, 40, 1, 0, 42, 0, 1, 42]),
            (Op::Label, &[42]),
            (Op::Phi, &[INT, 33, 32, 40, 23, 41]),
            (Op::InBoundsPtrAccessChain, &[INT_POINTER, 34, OUT, 30]),
            (Op::AtomicIAdd, &[INT, 35, 34, 23, 23, 33]),
        ]),
        ..Sample::default()
    }
}

#[test]
fn the_ir_looks_like_clangs() {
    let ir = branching().ir(&[], "dce");
    for wanted in [
        "define dso_local spir_kernel void @k(ptr addrspace(1)",
        "!{!\"int*\"}",
        "!{i32 8, i32 1, i32 1}",
        "call spir_func i64 @_Z13get_global_idj(i32 1)",
        "add nsw i32",
        "i64 4294967296, label",
        "addrspace(3) global [4 x float] undef",
    ] {
        assert!(ir.contains(wanted), "no {wanted} in\n{ir}");
    }
    assert!(!ir.contains("get_global_idj(i32 0)"), "{ir}");
}

#[test]
fn either_byte_order_is_read() {
    let swapped: Vec<u32> = branching().words().iter().map(|word| word.swap_bytes()).collect();
    assert_eq!(translate(&bytes(&swapped), &[]).unwrap().ir, branching().translate(&[]).unwrap().ir);
}

#[test]
fn a_specialisation_constant_sizes_an_array() {
    assert!(branching().ir(&[(7, "3"), (7, "0x10")], "verify").contains("[256 x float]"));
}

#[test]
fn bad_specialisation_values_are_refused() {
    let refusal = |id, value| branching().translate(&[(id, value)]).unwrap_err().to_string();
    assert_eq!(refusal(8, "1"), "specialisation constant 8: the module has no such constant; it has 7");
    for value in ["1.5", "4294967296", "-2147483649", ""] {
        assert_eq!(refusal(7, value), format!("specialisation constant 7: `{value}` is not a value of its type, int"));
    }
}

#[test]
fn contraction_follows_the_execution_mode() {
    let mut sample = Sample {
        constants: words(&[(Op::Undef, &[FLOAT, 20])]),
        body: words(&[(Op::FMul, &[FLOAT, 21, 20, 20])]),
        ..Sample::default()
    };
    assert!(sample.ir(&[], "verify").contains("fmul contract float"));
    sample.head = words(&[(Op::ExecutionMode, &[KERNEL, ExecutionMode::ContractionOff as u32])]);
    assert!(sample.ir(&[], "verify").contains("fmul float"));
}

#[test]
fn line_numbers_are_kept() {
    let sample = Sample {
        head: words(&[(Op::String, &[20, u32::from(b'f')])]),
        body: words(&[(Op::Line, &[20, 12, 3]), (Op::Load, &[INT, 21, OUT])]),
        ..Sample::default()
    };
    assert!(sample.ir(&[], "verify").contains("!DILocation(line: 12, column: 3"));
}

#[test]
fn clangs_saturation_is_read_as_signed_with_a_warning() {
    let mut sample = Sample {
        head: words(&[(Op::Decorate, &[21, Decoration::SaturatedConversion as u32])]),
        constants: words(&[(Op::Undef, &[LONG, 20])]),
        body: words(&[(Op::SatConvertUToS, &[INT, 21, 20])]),
        ..Sample::default()
    };
    let strict = sample.translate(&[]).unwrap();
    assert!(strict.ir.contains("_Z15convert_int_satm") && strict.warnings.is_empty());
    sample.generator = 43;
    let lenient = sample.translate(&[]).unwrap();
    assert!(lenient.ir.contains("_Z15convert_int_satl") && lenient.warnings.len() == 1);
}

#[test]
fn refusals_name_the_cause() {
    let with_head = |op, operands: &[u32]| Sample { head: words(&[(op, operands)]), ..Sample::default() };
    let with_body = |op, operands: &[u32]| Sample { body: words(&[(op, operands)]), ..Sample::default() };
    for (sample, cause) in [
        (with_head(Op::Capability, &[1]), "Vulkan or OpenGL shader"),
        (with_head(Op::MemoryModel, &[1, 2]), "Physical32"),
        (with_head(Op::EntryPoint, &[5, KERNEL, u32::from(b'm')]), "`m` is a GLCompute shader"),
        (with_head(Op::TypePipe, &[20, 0]), "pipes (OpTypePipe at byte 0x38)"),
        (with_body(Op::EnqueueMarker, &[]), "unsupported SPIR-V: this instruction (OpEnqueueMarker"),
        (with_body(Op::Store, &[OUT, 77]), "%77 is used where it is not defined (OpStore"),
        (with_body(Op::FunctionCall, &[VOID, 20, 77]), "the function %77 is used and never defined"),
    ] {
        let message = sample.translate(&[]).unwrap_err().to_string();
        assert!(message.contains(cause), "no {cause} in: {message}");
    }
    assert_eq!(translate(b"BC\xc0\xde", &[]).unwrap_err().to_string(), "not a SPIR-V module: it is LLVM bitcode");
}

#[test]
fn every_truncation_is_refused_as_one() {
    let whole = bytes(&branching().words());
    for length in 4..whole.len() {
        let outcome = translate(&whole[..length], &[]);
        assert!(matches!(outcome, Err(Error::Truncated(_))), "{length} bytes give {outcome:?}");
    }
}

/// What a kernel stores after `op` has been applied to two constants: as an instruction, or as a constant operation.
fn stored(op: Op, result: u32, operand: u32, [a, b]: [u32; 2], folded: bool) -> String {
    let mut constants = words(&[(Op::Constant, &[operand, 20, a]), (Op::Constant, &[operand, 21, b])]);
    let mut body = Vec::new();
    if folded {
        constants.extend(words(&[(Op::SpecConstantOp, &[result, 22, op as u32, 20, 21])]));
    } else {
        body = words(&[(op, &[result, 22, 20, 21])]);
    }
    body.extend(words(&[(Op::Store, &[OUT, 22])]));
    let ir = Sample { constants, body, ..Sample::default() }.ir(&[], "instsimplify");
    ir.lines().find(|line| line.contains("store")).unwrap().to_owned()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damage_never_panics(edits in prop::collection::vec((any::<Index>(), 0..50u32, any::<u32>(), 0..3u8), 1..4)) {
        let mut module = branching().words();
        for (at, small, large, kind) in edits {
            let word = at.get_mut(&mut module);
            *word = [small, large, *word & 0xffff_0000 | (large % 400)][usize::from(kind)];
        }
        let outcome = translate(&bytes(&module), &[]);
        prop_assert!(outcome.is_err() || outcome.is_ok_and(|read| read.ir.contains("target triple")));
    }

    #[test]
    fn integer_folding_agrees_with_llvm(
        (op, result) in select(&[
            (Op::IAdd, INT), (Op::ISub, INT), (Op::IMul, INT), (Op::UDiv, INT), (Op::SDiv, INT), (Op::UMod, INT),
            (Op::SRem, INT), (Op::SMod, INT), (Op::BitwiseXor, INT), (Op::SNegate, INT), (Op::Not, INT),
            (Op::ULessThan, BOOL), (Op::SLessThan, BOOL), (Op::SGreaterThanEqual, BOOL), (Op::INotEqual, BOOL),
        ][..]),
        a: u32,
        b in prop_oneof![1..9i32, -9..-1i32, 1..i32::MAX],
    ) {
        let unary = matches!(op, Op::SNegate | Op::Not);
        let operands = [a, if unary { a } else { b as u32 }];
        prop_assert_eq!(stored(op, result, INT, operands, true), stored(op, result, INT, operands, false));
    }

    #[test]
    fn float_folding_agrees_with_llvm(op in select(&[Op::FAdd, Op::FSub, Op::FMul, Op::FDiv][..]), a in -1e30..1e30f32, b in 1e-9..1e9f32) {
        let operands = [a.to_bits(), b.to_bits()];
        prop_assert_eq!(stored(op, FLOAT, FLOAT, operands, true), stored(op, FLOAT, FLOAT, operands, false));
    }
}

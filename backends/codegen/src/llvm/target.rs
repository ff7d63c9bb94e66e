//! Target machines, and the sizes of types on them.

use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::core::LLVMSetTarget;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;

use super::module::{catch_errors, take_buffer};
use super::{Module, Type, Value, c_string, take_message};

/// A code generator for one processor.
pub struct TargetMachine(pub(super) LLVMTargetMachineRef);

impl Drop for TargetMachine {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.0));
    }
}

fn register_targets() {
    static ONCE: Once = Once::new();
    let steps: [unsafe extern "C" fn(); 19] = [
        LLVMInitializeX86TargetInfo,
        LLVMInitializeX86Target,
        LLVMInitializeX86TargetMC,
        LLVMInitializeX86AsmPrinter,
        LLVMInitializeX86AsmParser,
        LLVMInitializeAArch64TargetInfo,
        LLVMInitializeAArch64Target,
        LLVMInitializeAArch64TargetMC,
        LLVMInitializeAArch64AsmPrinter,
        LLVMInitializeAArch64AsmParser,
        LLVMInitializeRISCVTargetInfo,
        LLVMInitializeRISCVTarget,
        LLVMInitializeRISCVTargetMC,
        LLVMInitializeRISCVAsmPrinter,
        LLVMInitializeRISCVAsmParser,
        LLVMInitializeNVPTXTargetInfo,
        LLVMInitializeNVPTXTarget,
        LLVMInitializeNVPTXTargetMC,
        LLVMInitializeNVPTXAsmPrinter,
    ];
    ONCE.call_once(|| {
        steps.into_iter().for_each(|step| ffi!(step()));
        // `long long` has 128 bits, and binaries have no library to divide or convert it.
        set_option("-expand-div-rem-bits=64");
        set_option("-expand-fp-convert-bits=64");
    });
}

/// Sets one of LLVM's own options, for the whole process.
fn set_option(option: &str) {
    let option = c_string(option);
    let words = [c"kernmux-codegen".as_ptr(), option.as_ptr()];
    ffi!(llvm_sys::support::LLVMParseCommandLineOptions(2, words.as_ptr(), c"".as_ptr()));
}

impl TargetMachine {
    /// Generates position-independent code. `features` is a list such as `+avx2,+fma`.
    pub fn new(triple: &str, cpu: &str, features: &str) -> Result<TargetMachine, String> {
        register_targets();
        Self::at_level(triple, cpu, features, LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault)
    }

    /// Writes SPIR-V, without optimising. The first call fixes the `extensions` for the process.
    pub fn for_spirv(triple: &str, extensions: &str) -> Result<TargetMachine, String> {
        unsafe extern "C" {
            safe fn LLVMInitializeSPIRVTargetInfo();
            safe fn LLVMInitializeSPIRVTarget();
            safe fn LLVMInitializeSPIRVTargetMC();
            safe fn LLVMInitializeSPIRVAsmPrinter();
        }
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            LLVMInitializeSPIRVTargetInfo();
            LLVMInitializeSPIRVTarget();
            LLVMInitializeSPIRVTargetMC();
            LLVMInitializeSPIRVAsmPrinter();
            set_option(&format!("-spirv-ext={extensions}"));
        });
        Self::at_level(triple, "", "", LLVMCodeGenOptLevel::LLVMCodeGenLevelNone)
    }

    fn at_level(triple: &str, cpu: &str, features: &str, level: LLVMCodeGenOptLevel) -> Result<TargetMachine, String> {
        let (mut target, mut message) = (null_mut(), null_mut());
        let c_triple = c_string(triple);
        if ffi!(LLVMGetTargetFromTriple(c_triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(take_message(message));
        }
        let machine = ffi!(LLVMCreateTargetMachine(
            target,
            c_triple.as_ptr(),
            c_string(cpu).as_ptr(),
            c_string(features).as_ptr(),
            level,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        ));
        if machine.is_null() { Err(format!("LLVM cannot generate code for {triple}")) } else { Ok(Self(machine)) }
    }

    /// LLVM's name for this machine's processor.
    pub fn host_cpu() -> String {
        take_message(ffi!(LLVMGetHostCPUName()))
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        let triple = take_message(ffi!(LLVMGetTargetMachineTriple(self.0)));
        ffi!(LLVMSetTarget(module.0, c_string(&triple).as_ptr()));
        let layout = ffi!(LLVMCreateTargetDataLayout(self.0));
        ffi!(LLVMSetModuleDataLayout(module.0, layout));
        ffi!(LLVMDisposeTargetData(layout));
    }

    /// A relocatable object. Generating code changes the module.
    pub fn object(&self, module: Module) -> Result<Vec<u8>, String> {
        self.emit(&module, LLVMCodeGenFileType::LLVMObjectFile)
    }

    /// Assembly text. Generating code changes the module.
    pub fn assembly(&self, module: Module) -> Result<String, String> {
        let text = self.emit(&module, LLVMCodeGenFileType::LLVMAssemblyFile)?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    fn emit(&self, module: &Module, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, String> {
        let (mut message, mut buffer) = (null_mut(), null_mut());
        let emit = || ffi!(LLVMTargetMachineEmitToMemoryBuffer(self.0, module.0, kind, &mut message, &mut buffer));
        if catch_errors(emit)? != 0 { Err(take_message(message)) } else { Ok(take_buffer(buffer)) }
    }
}

/// The data layout of a module.
#[derive(Clone, Copy)]
pub struct Layout(pub(super) LLVMTargetDataRef);

/// What a `getelementptr` adds to its base: a constant, and indices times their scales, all in bytes.
pub struct Offsets {
    pub constant: i64,
    pub scaled: Vec<(Value, i64)>,
}

impl Layout {
    /// The distance between elements of an array.
    pub fn size(self, ty: Type) -> u64 {
        ffi!(LLVMABISizeOfType(self.0, ty.0))
    }

    pub fn bits(self, ty: Type) -> u64 {
        ffi!(LLVMSizeOfTypeInBits(self.0, ty.0))
    }

    pub fn alignment(self, ty: Type) -> u64 {
        u64::from(ffi!(LLVMABIAlignmentOfType(self.0, ty.0)))
    }

    /// Of a `getelementptr` that gives one pointer.
    pub fn offsets(self, gep: Value) -> Offsets {
        let mut offsets = Offsets { constant: 0, scaled: Vec::new() };
        let mut ty = gep.source_type().array(0);
        for index in gep.operands().into_iter().skip(1) {
            if ty.is_struct() {
                let field = index.as_uint().expect("a field's index is constant");
                offsets.constant += ffi!(LLVMOffsetOfElement(self.0, ty.0, field as u32)) as i64;
                ty = ty.members().expect("a struct")[field as usize];
                continue;
            }
            ty = ty.element();
            let scale = self.size(ty) as i64;
            match index.as_int() {
                Some(index) => offsets.constant = offsets.constant.wrapping_add(index.wrapping_mul(scale)),
                None => offsets.scaled.push((index, scale)),
            }
        }
        offsets
    }
}

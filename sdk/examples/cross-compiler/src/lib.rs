//! A cross compiler with no runtime. `cargo build`, put `libkernmux_dsp.so` in a plugin folder, and then:
//!
//!     kernmux compile kernel.cl --target dsp:v2 -o kernel.kmx
//!
//! It reads only SPIR-V; the host gets there from OpenCL C through another plugin's front end. Where a real compiler
//! would generate code, this one packs the module into a boot image with a table of its kernels.

use kernmux_sdk::json::{CompileReport, CompileRequest, CompilerInfo, Described, Machine, Remark, format};
use kernmux_sdk::{Compiled, Compiler, Error, Result};

kernmux_sdk::plugin!(name = "dsp", compiler = Dsp);
kernmux_sdk::export!(entry);

const BANK_OPTION: &str = "-fdsp-bank=";
const TABLE_STAGE: &str = "table";

struct Dsp;

impl Compiler for Dsp {
    fn compilers() -> Result<Vec<CompilerInfo>> {
        let described = |name: &str, help: &str| vec![Described::new(name, help)];
        let compiler = |model: &str, features: &[&str]| CompilerInfo {
            target: format!("dsp:{model}"),
            description: format!("An imaginary signal processor, model {model}"),
            // No device has this architecture, which is all that makes a cross compiler.
            machine: Machine::new("dsp", features),
            inputs: vec![format::SPIRV.into()],
            outputs: vec![format::BINARY.into()],
            // Declared options are kept from the front end, which would refuse them.
            options: described(BANK_OPTION, "the memory bank that the image is loaded into"),
            stages: described(TABLE_STAGE, "the boot image's table of kernels"),
            // Lets the host cache our results. It must change whenever they could.
            fingerprint: Some(env!("CARGO_PKG_VERSION").into()),
            ..CompilerInfo::default()
        };
        Ok(vec![compiler("v1", &[]), compiler("v2", &["wide-mac"])])
    }

    fn compile(request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
        let [module] = inputs else { return Err(Error::unsupported("this compiler does not link SPIR-V modules")) };
        let bank = request.options.iter().rev().find_map(|option| option.strip_prefix(BANK_OPTION)).unwrap_or("0");
        let bank: u8 =
            bank.parse().map_err(|_| Error::compile_failed(format!("`{bank}` is not a bank from 0 to 255")))?;
        let kernels = entry_points(module).ok_or_else(|| Error::compile_failed("the SPIR-V module is damaged"))?;

        let table = format!("{} bank {bank}\n{}\n", request.target, kernels.join("\n"));
        let remark = |kernel| Remark { kernel, message: format!("placed in bank {bank}"), ..Remark::default() };
        // With no signatures of ours, the host keeps the front end's.
        let mut report =
            CompileReport { remarks: kernels.into_iter().map(remark).collect(), ..CompileReport::default() };
        if request.snapshots.iter().any(|stage| stage == TABLE_STAGE) {
            report.snapshots.insert(TABLE_STAGE.into(), table.clone());
        }
        Ok(Compiled { output: [table.as_bytes(), b"\0", module].concat(), report })
    }
}

/// The names of a little-endian module's kernels.
fn entry_points(module: &[u8]) -> Option<Vec<String>> {
    const OP_ENTRY_POINT: u16 = 15;
    let (mut rest, mut names) = (module.strip_prefix(b"\x03\x02\x23\x07")?.get(16..)?, Vec::new());
    while !rest.is_empty() {
        let &[op_low, op_high, words_low, words_high] = rest.first_chunk()?;
        let bytes = 4 * usize::from(u16::from_le_bytes([words_low, words_high]));
        let operands = rest.split_off(..bytes)?.get(4..)?;
        if u16::from_le_bytes([op_low, op_high]) == OP_ENTRY_POINT {
            names.push(std::ffi::CStr::from_bytes_until_nul(operands.get(8..)?).ok()?.to_string_lossy().into_owned());
        }
    }
    Some(names)
}

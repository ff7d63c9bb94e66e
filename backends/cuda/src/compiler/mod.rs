//! The compiler half: a cross compiler for each compute capability, none of which needs a GPU.

mod nvrtc;

use kernmux_codegen_client::{catalog, program, ptx_binary};
use kernmux_sdk::json::{CompileReport, CompileRequest, CompilerInfo, format};
use kernmux_sdk::vendor::as_utf8;
use kernmux_sdk::{Compiled, Compiler, Error, Result};

use crate::binary;

/// Compiles OpenCL C, SPIR-V and CUDA C++ to PTX.
pub struct CudaCompiler;

impl Compiler for CudaCompiler {
    fn compilers() -> Result<Vec<CompilerInfo>> {
        let describe = |capability| {
            let (target, machine) = (ptx_binary::target_name(capability), ptx_binary::machine(capability));
            let mut info = catalog::compiler(program(), &target, machine, catalog::PTX_STAGES, &[]);
            info.description =
                format!("PTX for NVIDIA compute capability {}.{} and later", capability / 10, capability % 10);
            info.undeferred_inputs = [format::CUDA, format::PTX].map(str::to_owned).into();
            info.inputs.extend_from_slice(&info.undeferred_inputs);
            info
        };
        Ok(ptx_binary::CAPABILITIES.map(describe).into())
    }

    fn compile(request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
        let is_nvidias = |format: &str| format == format::CUDA || format == format::PTX;
        let Some(input) = request.inputs.iter().find(|input| is_nvidias(&input.format)) else {
            return kernmux_codegen_client::compile(program(), request, inputs);
        };
        let capability = ptx_binary::capability_of(&request.target)
            .ok_or_else(|| Error::invalid_value(format!("there is no target `{}`", request.target)))?;
        match inputs {
            _ if request.output != format::BINARY => {
                Err(Error::unsupported(format!("{} can be compiled to a binary only", input.name)))
            }
            [source] if input.format == format::CUDA => nvrtc::compile(request, input, &as_utf8(source), capability),
            [text] => {
                let text = as_utf8(text);
                binary::loadable(&text).map_err(|cause| Error::compile_failed(format!("{}: {cause}", input.name)))?;
                Ok(Compiled { output: text.into_owned(), report: CompileReport::default() })
            }
            _ => Err(Error::compile_failed(format!("{} cannot be linked with other sources", input.name))),
        }
    }
}

#[cfg(test)]
mod tests {
    use kernmux_sdk::json::InputInfo;

    use super::*;

    #[test]
    fn ptx_is_taken_as_people_save_it() {
        let request = CompileRequest {
            target: "cuda:sm_80".into(),
            inputs: vec![InputInfo { format: format::PTX.into(), ..InputInfo::default() }],
            output: format::BINARY.into(),
            ..CompileRequest::default()
        };
        let marked = "\u{feff}.version 8.0";
        for saved in [marked.into(), Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes))] {
            assert_eq!(CudaCompiler::compile(&request, &[&saved]).unwrap().output, b".version 8.0");
        }
    }
}

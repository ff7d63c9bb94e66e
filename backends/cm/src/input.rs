//! One input of a compilation, made ready for a driver's compiler.

use kernmux_sdk::json::{CompileReport, CompileRequest, InputInfo, format};
use kernmux_sdk::vendor::SourceUnit;
use kernmux_sdk::{Error, Result};

use crate::options::{CM_SOURCE, VECTOR_CODEGEN};
use crate::{Language, check_spirv, option_string};

const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// A checked input with the options that apply to it.
#[derive(Clone, Debug)]
pub struct Input {
    /// Its name in messages.
    pub name: String,
    /// What it is written in.
    pub language: Language,
    /// Source with its macros defined, or SPIR-V.
    pub bytes: Vec<u8>,
    /// Its options, one word each.
    pub options: Vec<String>,
}

impl Input {
    /// Prepares every input of `request`, and notes their headers in `report`.
    pub fn all(request: &CompileRequest, inputs: &[&[u8]], report: &mut CompileReport) -> Result<Vec<Input>> {
        request.inputs.iter().zip(inputs).map(|(info, bytes)| Input::new(request, info, bytes, report)).collect()
    }

    fn new(request: &CompileRequest, info: &InputInfo, bytes: &[u8], report: &mut CompileReport) -> Result<Input> {
        let name = info.name.clone();
        let asks = |option: &str| request.options.iter().any(|word| word == option);
        if info.format == format::SPIRV {
            let declared = check_spirv(bytes)
                .map_err(|cause| Error::compile_failed(format!("{name} is not a usable SPIR-V module: {cause}")))?;
            // `ocloc` ignores options that it does not know when it reads SPIR-V.
            if let Some(option) = request.options.iter().find(|word| word.starts_with("-fspec-constant")) {
                return Err(Error::compile_failed(format!("{name}: {option} works only on the cpu and cuda backends")));
            }
            let language = if asks(VECTOR_CODEGEN) { Language::VectorSpirv } else { declared };
            let options = SourceUnit::new(request, info, &[])?.options;
            return Ok(Input { name, language, bytes: bytes.to_vec(), options });
        }
        let language = if info.format == format::CM || asks(CM_SOURCE) { Language::Cm } else { Language::OpenClC };
        if language == Language::OpenClC && asks(VECTOR_CODEGEN) {
            return Err(Error::compile_failed(format!("{name} is OpenCL C, but {VECTOR_CODEGEN} is for CM's SPIR-V")));
        }
        let unit = SourceUnit::new(request, info, bytes)?;
        unit.report_dependencies(report);
        let mut options = unit.options;
        // Only where they are needed, since some drivers mishandle a folder with a space in its name.
        if !report.dependencies.is_empty() || report.uncacheable {
            options.extend(unit.include_folders.iter().flat_map(|path| ["-I".into(), path.display().to_string()]));
        }
        if language == Language::OpenClC {
            options.push(ARGUMENT_INFO.into());
        }
        Ok(Input { name, language, bytes: unit.text, options })
    }

    /// The same input, built so that the driver does not describe its parameters; `None` if it is so already.
    pub fn without_argument_info(&self) -> Option<Input> {
        let options: Vec<_> = self.options.iter().filter(|option| *option != ARGUMENT_INFO).cloned().collect();
        (options != self.options).then(|| Input { options, ..self.clone() })
    }

    /// `log` with this input's name and lines for those of a driver that ignores `#line`, and calls it `alias`.
    pub fn relocate(&self, log: &str, alias: &str) -> String {
        let mut lines = self.bytes.split(|&byte| byte == b'\n');
        let preamble = lines.position(|line| line.starts_with(b"#line 1 ")).map_or(0, |at| at + 1);
        let relocated = |line: &str| {
            let (number, rest) = line.strip_prefix(alias)?.strip_prefix(':')?.split_once(':')?;
            Some(format!("{}:{}:{rest}", self.name, number.parse::<usize>().ok()?.checked_sub(preamble)?))
        };
        log.split_inclusive('\n').map(|line| relocated(line).unwrap_or_else(|| line.to_owned())).collect()
    }

    /// Its options as one string.
    pub fn option_string(&self) -> Result<String> {
        option_string(self.language, &self.options)
    }

    /// The error for a build that succeeded and made nothing.
    pub fn without_kernels(&self) -> Error {
        let hint = match self.language {
            Language::VectorSpirv => "; -vc-codegen keeps only vector-compute kernels",
            Language::Cm => "; a CM kernel needs _GENX_MAIN_",
            Language::OpenClC | Language::Spirv => "",
        };
        Error::compile_failed(format!("{} has no kernels{hint}", self.name))
    }
}

/// The error for CM source on a machine that cannot compile it.
pub fn missing_front_end(name: &str) -> Error {
    Error::unavailable(format!(
        "{name} is CM source, and no CM front end is installed. Install Intel's CM compiler (cmc or \
         libclangFEWrapper.so), or give the SPIR-V that `cmc -fcmocl -emit-spirv` makes on another machine"
    ))
}

/// The error for a failed build of `name`. A missing CM front end is told apart from a wrong program.
pub fn explain_log(name: &str, log: &str) -> Error {
    if log.contains("could not load FEWrapper") {
        return missing_front_end(name);
    }
    Error::compile_failed(format!("{name} does not build:\n{}", log.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::tests::{ordinary_module, vector_module};

    fn prepared(format: &str, bytes: &[u8], options: &[&str]) -> Result<Input> {
        let input =
            InputInfo { name: "k".into(), format: format.into(), folder: Some("/job".into()), ..InputInfo::default() };
        let options = options.iter().map(|&word| word.to_owned()).collect();
        let request = CompileRequest { inputs: vec![input], options, ..CompileRequest::default() };
        Ok(Input::all(&request, &[bytes], &mut CompileReport::default())?.remove(0))
    }

    fn options(format: &str, bytes: &[u8], options: &[&str]) -> String {
        prepared(format, bytes, options).unwrap().option_string().unwrap()
    }

    #[test]
    fn only_vector_compute_modules_get_the_vector_back_end() {
        assert_eq!(options(format::SPIRV, &vector_module(), &["-DN=1"]), "-vc-codegen");
        assert_eq!(options(format::SPIRV, &ordinary_module(), &["-DN=1"]), "");
    }

    #[test]
    fn source_is_cm_by_its_format_or_by_option() {
        assert_eq!(options(format::CM, b"", &[]), "-cmc");
        assert_eq!(options(format::OPENCL_C, b"", &["-cmc"]), "-cmc");
        assert_eq!(options(format::OPENCL_C, b"#include \"h\"", &[]), "-I /job -cl-kernel-arg-info");
    }

    #[test]
    fn a_specialisation_constant_is_not_silently_dropped() {
        assert!(
            prepared(format::SPIRV, &ordinary_module(), &["-fspec-constant=1=2"]).unwrap_err().message.contains("=1=2")
        );
    }

    #[test]
    fn a_log_counts_lines_as_the_source_does() {
        let input = prepared(format::OPENCL_C, b"", &["-DA", "-DB"]).unwrap();
        assert_eq!(input.relocate("<kernel>:10:4: error\nk:2:1: note\n", "<kernel>"), "k:7:4: error\nk:2:1: note\n");
    }

    #[test]
    fn junk_never_reaches_the_compiler() {
        let error = prepared(format::SPIRV, b"junk", &[]).unwrap_err();
        assert!(error.message.starts_with("k is not a usable SPIR-V module"), "{error}");
    }
}

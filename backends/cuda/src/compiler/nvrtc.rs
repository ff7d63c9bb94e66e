//! Compiles CUDA C++ to PTX through NVRTC, where that is installed.

use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::path::Path;
use std::ptr::null;

use kernmux_sdk::json::{CompileReport, CompileRequest, InputInfo};
use kernmux_sdk::{Compiled, Error, Result, vendor, vendor_api};
use once_cell::sync::OnceCell;

use crate::driver::Handle;

const LIBRARY_VARIABLE: &str = "KERNMUX_NVRTC";
const LIBRARIES: [&str; 4] = ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so", "/usr/local/cuda/lib64/libnvrtc.so"];

vendor_api! {
    struct Nvrtc {
        required {
            fn nvrtcVersion(*mut c_int, *mut c_int) -> c_int;
            fn nvrtcGetErrorString(c_int) -> *const c_char;
            fn nvrtcCreateProgram(
                *mut Handle, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char,
            ) -> c_int;
            fn nvrtcDestroyProgram(*mut Handle) -> c_int;
            fn nvrtcCompileProgram(Handle, c_int, *const *const c_char) -> c_int;
            fn nvrtcGetProgramLogSize(Handle, *mut usize) -> c_int;
            fn nvrtcGetProgramLog(Handle, *mut u8) -> c_int;
            fn nvrtcGetPTXSize(Handle, *mut usize) -> c_int;
            fn nvrtcGetPTX(Handle, *mut u8) -> c_int;
        }
    }
}

fn load(name: &OsStr) -> Result<Nvrtc> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the user trusts the NVRTC that is installed, and the declarations follow NVIDIA's header.
    unsafe {
        let nvrtc = Nvrtc::load(&vendor::open_library(name)?)?;
        (nvrtc.nvrtcVersion)(&raw mut major, &raw mut minor);
        // NVRTC asks the loader for this by name alone, which fails in a folder that is not searched.
        let builtins = Path::new(name).with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
        if let Err(error) = vendor::open_library(builtins.as_os_str()) {
            log::debug!("{error}");
        }
        Ok(nvrtc)
    }
}

fn open() -> Result<&'static Nvrtc> {
    static NVRTC: OnceCell<Nvrtc> = OnceCell::new();
    NVRTC.get_or_try_init(|| {
        let loaded = match std::env::var_os(LIBRARY_VARIABLE).filter(|name| !name.is_empty()) {
            Some(name) => load(&name),
            None => {
                let [usual, others @ ..] = LIBRARIES.map(OsStr::new);
                load(usual).or_else(|cause| others.into_iter().find_map(|name| load(name).ok()).ok_or(cause))
            }
        };
        loaded.map_err(|cause| {
            Error::unavailable(format!(
                "CUDA C++ needs NVRTC ({cause}). Install the CUDA toolkit, or name the library in {LIBRARY_VARIABLE}"
            ))
        })
    })
}

struct Program {
    nvrtc: &'static Nvrtc,
    handle: Handle,
}

impl Program {
    fn new(source: &CStr, name: &CStr) -> Result<Self> {
        let mut program = Self { nvrtc: open()?, handle: Handle::default() };
        // SAFETY: both are C strings, and there are no headers.
        let code = unsafe {
            (program.nvrtc.nvrtcCreateProgram)(
                &raw mut program.handle,
                source.as_ptr(),
                name.as_ptr(),
                0,
                null(),
                null(),
            )
        };
        program.check(code)?;
        Ok(program)
    }

    fn check(&self, code: c_int) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: NVRTC returns a static C string for any code.
        let name = unsafe { CStr::from_ptr((self.nvrtc.nvrtcGetErrorString)(code)) };
        Err(Error::failed(name.to_string_lossy()))
    }

    /// Reads the log or the PTX, through the pair of functions for it.
    fn text(
        &self,
        measure: unsafe extern "C" fn(Handle, *mut usize) -> c_int,
        fetch: unsafe extern "C" fn(Handle, *mut u8) -> c_int,
    ) -> Result<String> {
        let mut size = 0;
        // SAFETY: writes one number.
        self.check(unsafe { measure(self.handle, &raw mut size) })?;
        let mut bytes = vec![0; size.max(1)];
        // SAFETY: there is room for the size just given.
        self.check(unsafe { fetch(self.handle, bytes.as_mut_ptr()) })?;
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is ours. NVRTC refuses a null one.
        unsafe { (self.nvrtc.nvrtcDestroyProgram)(&raw mut self.handle) };
    }
}

/// NVRTC's options: OpenCL's where it has their like, and any other as it is.
fn options(request: &CompileRequest, input: &InputInfo, capability: u32) -> Vec<String> {
    let include = |folder: &Path| format!("--include-path={}", folder.display());
    let base = request.folder.clone().unwrap_or_default();
    let mut options = vec![format!("--gpu-architecture=compute_{capability}")];
    options.extend(input.folder.as_deref().map(include));
    let mut words = request.options.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let mut value = || if word.len() > 2 { &word[2..] } else { words.next().unwrap_or_default() };
        options.push(match word {
            _ if word.starts_with("-I") => include(&base.join(value())),
            _ if word.starts_with("-D") || word.starts_with("-U") => format!("{}{}", &word[..2], value()),
            "-cl-fast-relaxed-math" | "-cl-unsafe-math-optimizations" => "--use_fast_math".to_owned(),
            "-cl-denorms-are-zero" => "--ftz=true".to_owned(),
            _ if word.starts_with("-cl-") => continue,
            _ => word.to_owned(),
        });
    }
    options
}

pub fn compile(request: &CompileRequest, input: &InputInfo, source: &[u8], capability: u32) -> Result<Compiled> {
    let c_string = |bytes: &[u8]| {
        CString::new(bytes).map_err(|_| Error::compile_failed(format!("{}: text may not hold a NUL", input.name)))
    };
    let program = Program::new(&c_string(source)?, &c_string(input.name.as_bytes())?)?;
    let options = options(request, input, capability);
    let options = options.iter().map(|option| c_string(option.as_bytes())).collect::<Result<Vec<_>>>()?;
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    let nvrtc = program.nvrtc;
    // SAFETY: the list holds this many C strings.
    let code = unsafe { (nvrtc.nvrtcCompileProgram)(program.handle, pointers.len() as c_int, pointers.as_ptr()) };
    let log = program.text(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)?;
    if let Err(error) = program.check(code) {
        let message = if log.trim().is_empty() { format!("{}: {error}", input.name) } else { log };
        return Err(Error::compile_failed(message));
    }
    let output = program.text(nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)?.into_bytes();
    // The compiler's fingerprint does not cover NVRTC.
    Ok(Compiled { output, report: CompileReport { log, uncacheable: true, ..CompileReport::default() } })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opencl_options_are_translated() {
        let words = ["-D", "N=4", "-Iinc", "-cl-std=CL3.0", "-cl-fast-relaxed-math", "--std=c++20"];
        let request = CompileRequest {
            options: words.map(String::from).into(),
            folder: Some("/job".into()),
            ..Default::default()
        };
        assert_eq!(
            options(&request, &InputInfo::default(), 80),
            ["--gpu-architecture=compute_80", "-DN=4", "--include-path=/job/inc", "--use_fast_math", "--std=c++20"]
        );
    }
}

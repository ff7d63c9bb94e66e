//! OpenCL C to unoptimised `spir64` bitcode, by clang's front end alone.

mod dependencies;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Command;

use kernmux_abi::json::InputInfo;
use kernmux_codegen_client::MemoryFile;
use kernmux_codegen_client::catalog::EXTENSIONS;
use kernmux_sdk::vendor::as_utf8;
use kernmux_sdk::{Error, Result};

use crate::options::{Options, absolute};
use crate::tools::{CLANG, system_error};

/// `-O2` only makes clang describe more, such as lifetimes. Kernels pun types freely, hence the relaxed aliasing.
const FLAGS: &str = "-cc1 -triple spir64-unknown-unknown -x cl -no-emit-llvm-uselists -o - -O2 \
    -disable-llvm-passes -disable-llvm-verifier -disable-free -relaxed-aliasing -cl-kernel-arg-info \
    -cl-uniform-work-group-size -debug-info-kind=line-tables-only -fdebug-compilation-dir=. -fgnuc-version=4.2.1 \
    -finclude-default-header -ferror-limit 10 -D__OPENCL_VERSION__=300";

/// The optional features of OpenCL C 3.0 that kernels may use.
const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// Clang has made errors of these, but drivers only warn, and so existing kernels have them.
const LENIENCY: &[&str] = &[
    "-Wno-error=implicit-int",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=return-mismatch",
];

const FLOAT_CONSTANTS: &str = "-cl-single-precision-constant";

/// Only for a source that cannot do without them. One that tests for them has a way that is faster here.
const SHUFFLES: &str = "-cl-ext=+cl_khr_subgroup_shuffle,+cl_khr_subgroup_shuffle_relative";

const DEFAULT_STANDARD: &str = "CL1.2";
const LATEST_STANDARD: &str = "CL3.0";

/// One compiled source.
pub struct Translation {
    pub bitcode: Vec<u8>,
    pub warnings: String,
    /// The headers that were read, and the places where another would have been read instead.
    pub dependencies: Vec<PathBuf>,
}

/// What `inline` means without `static`.
#[derive(Clone, Copy, PartialEq)]
pub enum Inline {
    /// The definition is only an offer, which clang withholds if the function is also `noinline`.
    C99,
    /// It is an ordinary definition.
    Gnu,
}

/// Compiles `source`, in the first of the dialects that `options` allow in which it is valid.
pub fn translate(info: &InputInfo, source: &[u8], options: &Options, inline: Inline) -> Result<Translation> {
    let mut source = Source { info, text: as_utf8(source), options, inline, shuffles: false, float_constants: false };
    let mut outcome = source.translate();
    if outcome.as_ref().is_err_and(misses_shuffles) {
        source.shuffles = true;
        outcome = source.translate();
    }
    outcome.or_else(|error| {
        if !source.may_need_float_constants(&error) {
            return Err(error);
        }
        let translation = Source { float_constants: true, ..source }.translate().map_err(|_| error)?;
        let warning = format!(
            "{}: constants such as 1.0 are taken as float, since it is valid only so; {FLOAT_CONSTANTS} asks for that\n",
            info.name
        );
        Ok(Translation { warnings: warning + &translation.warnings, ..translation })
    })
}

fn misses_shuffles(error: &Error) -> bool {
    ["sub_group_shuffle", "subgroup_shuffle"].iter().any(|name| error.message.contains(name))
}

struct Source<'a> {
    info: &'a InputInfo,
    text: Cow<'a, [u8]>,
    options: &'a Options,
    inline: Inline,
    shuffles: bool,
    float_constants: bool,
}

impl Source<'_> {
    /// With no `-cl-std`, it is OpenCL C 1.2, unless it is valid only as 3.0.
    fn translate(&self) -> Result<Translation> {
        if let Some(standard) = &self.options.standard {
            return self.translate_as(standard);
        }
        self.translate_as(DEFAULT_STANDARD).or_else(|old| {
            // The standard that finds less wrong is the one that the source was written in.
            let errors = |error: &Error| error.message.matches("error: ").count();
            self.translate_as(LATEST_STANDARD).map_err(|new| if errors(&new) < errors(&old) { new } else { old })
        })
    }

    /// Kernels written for a device without `double` say `max(x, 0.0)` and `colour * 0.5`, which are valid only there.
    fn may_need_float_constants(&self, error: &Error) -> bool {
        let flags = &self.options.for_clang;
        let names_double =
            String::from_utf8_lossy(&self.text).contains("double") || flags.iter().any(|flag| flag.contains("double"));
        let mixes_types = ["is ambiguous", "'double'"].iter().any(|sign| error.message.contains(sign));
        mixes_types && !names_double && !self.options.warnings_are_errors()
    }

    fn translate_as(&self, standard: &str) -> Result<Translation> {
        let name = &self.info.name;
        let own_folder = self.info.folder.as_deref().map(absolute).filter(|folder| folder.is_dir());
        let folders: Vec<_> = self.options.include_folders.iter().cloned().chain(own_folder.clone()).collect();
        let headers = MemoryFile::inherited(&[]).map_err(system_error)?;
        let mut command = self.command(standard, &folders)?;
        // Clang takes its working folder for the folder of a source on stdin.
        let working_folder = own_folder.unwrap_or_else(|| "/".into());
        command.current_dir(&working_folder).arg("-header-include-file").arg(headers.path());

        let escaped_name = name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " ");
        let named = [format!("#line 1 \"{escaped_name}\"\n").as_bytes(), &self.text].concat();
        let output = CLANG.start(&mut command)?.finish(&named)?;
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        match output.status.code() {
            Some(0) => Ok(Translation {
                bitcode: output.stdout,
                warnings: messages,
                dependencies: dependencies::list(
                    &self.text,
                    &headers.read().map_err(system_error)?,
                    &working_folder,
                    &folders,
                ),
            }),
            Some(1) if !messages.trim().is_empty() => Err(Error::compile_failed(messages.trim_end())),
            _ => Err(Error::compile_failed(format!("clang failed on {name} ({})\n{messages}", output.status))),
        }
    }

    fn command(&self, standard: &str, folders: &[PathBuf]) -> Result<Command> {
        let mut command = front_end(standard)?;
        if !self.options.warnings_are_errors() {
            command.args(LENIENCY);
        }
        command.args((self.inline == Inline::Gnu).then_some("-fgnu89-inline"));
        command.args(self.shuffles.then_some(SHUFFLES));
        command.args(self.float_constants.then_some(FLOAT_CONSTANTS));
        command.args(["-emit-llvm-bc", "-fdeclare-opencl-builtins"]).args(&self.options.for_clang);
        for folder in folders {
            command.arg("-I").arg(folder);
        }
        for prelude in &self.options.preludes {
            command.args(["-include", prelude]);
        }
        Ok(command)
    }
}

/// Clang, set to compile its stdin in the language that we support.
pub fn front_end(standard: &str) -> Result<Command> {
    let clang = CLANG.find()?;
    let enabled: String = EXTENSIONS.iter().chain(FEATURES).map(|name| format!(",+{name}")).collect();
    let mut command = Command::new(&clang);
    command.args(FLAGS.split_whitespace()).arg("-internal-isystem").arg(standard_headers(&clang));
    command.args([format!("-cl-std={standard}"), format!("-cl-ext=-all{enabled}")]);
    Ok(command)
}

fn standard_headers(clang: &Path) -> PathBuf {
    let program = clang.canonicalize().unwrap_or_else(|_| clang.to_owned());
    let folders = ["../lib/clang/22/include", "../lib64/clang/22/include"].map(|folder| program.with_file_name(folder));
    folders.iter().find(|folder| folder.is_dir()).unwrap_or(&folders[0]).clone()
}

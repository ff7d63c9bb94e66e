//! Loads a CPU binary, which is a shared object, without touching the disk, and finds its kernels.

use std::error::Error as _;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;

use kernmux_codegen_client::cpu_binary::{self, Entry, KernelEntry};
use kernmux_codegen_client::{MemoryFile, cpu_machine};
use kernmux_sdk::json::KernelInfo;
use kernmux_sdk::{Error, Result};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use crate::binary::read_manifest;
use crate::builtin::Builtin;

/// A loaded binary.
pub struct Executable {
    library: Library,
    kernels: Vec<KernelEntry>,
}

/// Something that can be launched.
pub enum Kernel {
    Compiled(CompiledKernel),
    Builtin(Builtin),
}

pub struct CompiledKernel {
    executable: Arc<Executable>,
    index: usize,
    pub entry: Entry,
}

impl CompiledKernel {
    /// What the binary's manifest says about it.
    pub fn facts(&self) -> &KernelEntry {
        &self.executable.kernels[self.index]
    }
}

impl Executable {
    pub fn load(binary: &[u8]) -> Result<Self> {
        let manifest = read_manifest(binary)?;
        let lacking = cpu_machine::native().lacks(&manifest.machine).join(", ");
        if !lacking.is_empty() {
            return Err(Error::invalid_binary(format!("the binary needs {lacking}, which this processor lacks")));
        }
        let cannot_stage = |cause| Error::failed(format!("cannot put a kernel binary in memory: {cause}"));
        let file = MemoryFile::private(binary).map_err(cannot_stage)?;
        let path = unique_path(&file).map_err(cannot_stage)?;
        // SAFETY: the application has chosen to trust its kernels, and their binaries have no initialisers.
        let library = unsafe { Library::open(Some(&path), RTLD_NOW | RTLD_LOCAL) }.map_err(|error| {
            let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
            let cause = cause.replace(&format!("{}: ", path.display()), "");
            Error::invalid_binary(format!("cannot load the binary: {cause}"))
        })?;
        Ok(Self { library, kernels: manifest.kernels })
    }

    pub fn kernel_names(&self) -> Vec<String> {
        self.kernels.iter().map(|kernel| kernel.name.clone()).collect()
    }

    pub fn kernel(self: &Arc<Self>, name: &str) -> Result<(Kernel, KernelInfo)> {
        let index = self.kernels.iter().position(|kernel| kernel.name == name).ok_or_else(|| {
            Error::missing_kernel(format!("no kernel is named `{name}`; there are: {}", self.kernel_names().join(", ")))
        })?;
        let facts = &self.kernels[index];
        // SAFETY: the manifest says that this symbol is an `Entry`, and the kernel keeps the library loaded.
        let entry = *unsafe { self.library.get::<Entry>(facts.symbol.as_str()) }
            .map_err(|_| Error::invalid_binary(format!("the binary lists `{name}` but has no code for it")))?;
        let info = KernelInfo {
            signature: Some(facts.signature.clone()),
            preferred_local_size: facts.local_size.or(facts.signature.required_local_size),
            local_memory_bytes: Some(facts.local_memory_bytes),
            sub_group_size: Some(cpu_binary::MAX_WORK_GROUP_SIZE),
            vector_width: Some(facts.width),
            ..KernelInfo::default()
        };
        Ok((Kernel::Compiled(CompiledKernel { executable: Arc::clone(self), index, entry }), info))
    }
}

/// `dlopen` knows a library by its path, and descriptor numbers are reused. Spelling the inode number into the path,
/// in components that mean nothing, lets the descriptor be closed: a process may then load any number of binaries.
fn unique_path(file: &MemoryFile) -> io::Result<PathBuf> {
    let path = file.path();
    let inode = format!("{:b}", path.metadata()?.ino());
    let mut spelled = OsString::from_iter(inode.chars().map(|bit| OsStr::new(if bit == '1' { "/." } else { "/" })));
    spelled.push(path);
    Ok(spelled.into())
}

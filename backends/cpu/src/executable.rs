//! Loads a CPU binary, which is a shared object, without touching the disk, and finds its kernels.

use std::error::Error as _;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use kernmux_codegen_client::cpu_binary::{self, Entry, KernelEntry, Manifest};
use kernmux_codegen_client::cpu_machine;
use kernmux_sdk::json::KernelInfo;
use kernmux_sdk::{Error, Result};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

use crate::builtin::Builtin;

/// A loaded binary.
pub struct Executable {
    library: Library,
    kernels: Vec<KernelEntry>,
}

/// Something that can be launched.
pub struct Kernel(pub(crate) Code);

pub(crate) enum Code {
    Compiled(CompiledKernel),
    Builtin(Builtin),
}

pub(crate) struct CompiledKernel {
    executable: Arc<Executable>,
    index: usize,
    pub(crate) entry: Entry,
}

impl CompiledKernel {
    pub(crate) fn facts(&self) -> &KernelEntry {
        &self.executable.kernels[self.index]
    }
}

impl Executable {
    pub(crate) fn load(binary: &[u8]) -> Result<Self> {
        let manifest = read_manifest(binary)?;
        let lacking = cpu_machine::native().lacks(&manifest.machine).join(", ");
        if !lacking.is_empty() {
            return Err(Error::invalid_binary(format!("the binary needs {lacking}, which this processor lacks")));
        }
        let cannot_stage = |cause| Error::failed(format!("cannot put a kernel binary in memory: {cause}"));
        let file = memory_file(binary).map_err(cannot_stage)?;
        let path = unique_path(&file).map_err(cannot_stage)?;
        // SAFETY: the application has chosen to trust its kernels, and their binaries have no initialisers.
        let library = unsafe { Library::open(Some(&path), RTLD_NOW | RTLD_LOCAL) }.map_err(|error| {
            let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
            Error::invalid_binary(format!("cannot load the binary: {}", cause.replace(&format!("{path}: "), "")))
        })?;
        Ok(Self { library, kernels: manifest.kernels })
    }

    pub(crate) fn kernel_names(&self) -> Vec<String> {
        self.kernels.iter().map(|kernel| kernel.name.clone()).collect()
    }

    pub(crate) fn kernel(self: &Arc<Self>, name: &str) -> Result<(Kernel, KernelInfo)> {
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
        Ok((Kernel(Code::Compiled(CompiledKernel { executable: Arc::clone(self), index, entry })), info))
    }
}

fn read_manifest(binary: &[u8]) -> Result<Manifest> {
    let foreign = |cause: &dyn std::fmt::Display| Error::invalid_binary(format!("not a kernmux CPU binary: {cause}"));
    let file = ElfFile64::<Endianness>::parse(binary).map_err(|cause| foreign(&cause))?;
    let section = file.section_by_name(cpu_binary::MANIFEST_SECTION).ok_or_else(|| foreign(&"it has no manifest"))?;
    let json = section.data().map_err(|cause| foreign(&cause))?;
    let json = json.strip_suffix(b"\0").unwrap_or(json);
    let manifest: Manifest = serde_json::from_slice(json).map_err(|cause| foreign(&cause))?;
    if manifest.version != cpu_binary::FORMAT_VERSION {
        return Err(Error::invalid_binary(format!(
            "the binary has format {} and this release reads format {}; compile it again",
            manifest.version,
            cpu_binary::FORMAT_VERSION
        )));
    }
    let is_sound = |kernel: &KernelEntry| {
        kernel.width > 0 && kernel.lane_dimension < 3 && !kernel.tile.is_some_and(|tile| tile.contains(&0))
    };
    if !manifest.kernels.iter().all(is_sound) {
        return Err(foreign(&"its manifest is damaged"));
    }
    Ok(manifest)
}

fn memory_file(contents: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"kernmux-kernel".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(contents)?;
    Ok(file)
}

/// `dlopen` knows a library by its path, and descriptor numbers are reused. Spelling the inode number into the path,
/// in components that mean nothing, lets the descriptor be closed: a process may then load any number of binaries.
fn unique_path(file: &File) -> io::Result<String> {
    let spelled: String =
        format!("{:b}", file.metadata()?.ino()).chars().map(|bit| if bit == '1' { "./" } else { "/" }).collect();
    Ok(format!("/proc/self/fd/{spelled}{}", file.as_raw_fd()))
}

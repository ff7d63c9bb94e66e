//! The last step for a CPU: machine code, linked into a shared object that imports nothing.

use std::process::Command;

use kernmux_codegen_client::MemoryFile;
use kernmux_sdk::{Error, Result};

use crate::llvm::{Module, TargetMachine};
use crate::snapshots::Snapshots;
use crate::tools::{LINKER, Running, system_error};

const FLAGS: &str = "-shared -z defs -z noexecstack -Bsymbolic --gc-sections --no-rosegment -z norelro --threads=1 \
    --hash-style=gnu -o - /dev/stdin";

macro_rules! support {
    ($architecture:literal) => {
        ($architecture, include_bytes!(concat!(env!("OUT_DIR"), "/support-", $architecture, ".o")))
    };
}

/// `library/support.c`, compiled for each architecture.
const SUPPORT: [(&str, &[u8]); 3] = [support!("x86_64"), support!("aarch64"), support!("riscv64")];

/// A linker that waits for its object. Most of its time is start-up, which then runs beside the compilation.
pub struct Linker(Running);

impl Linker {
    pub fn start(architecture: &str) -> Result<Linker> {
        let support = SUPPORT.iter().find(|(name, _)| *name == architecture);
        let (_, support) = support.ok_or_else(|| Error::unsupported(format!("cannot compile for {architecture}")))?;
        let support = MemoryFile::inherited(support).map_err(system_error)?;
        let mut command = Command::new(LINKER.find()?);
        LINKER.start(command.args(FLAGS.split_whitespace()).arg(support.path())).map(Linker)
    }

    /// The shared object of an optimised module.
    pub fn link(self, module: Module, machine: &TargetMachine, snapshots: &mut Snapshots) -> Result<Vec<u8>> {
        snapshots.take("assembly", || machine.assembly(module.clone()).unwrap_or_else(|cause| cause));
        let output = self.0.finish(&machine.object(module).map_err(Error::compile_failed)?)?;
        if !output.status.success() {
            let messages = String::from_utf8_lossy(&output.stderr);
            return Err(Error::compile_failed(format!("linking failed ({}): {}", output.status, messages.trim_end())));
        }
        Ok(output.stdout)
    }
}

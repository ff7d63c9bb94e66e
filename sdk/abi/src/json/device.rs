//! What a host, a device, an executable and a kernel say about themselves.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{More, Signature};

/// What a plugin may need to know about its host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostInfo {
    /// Where `kernmux-codegen` is, or should be.
    pub codegen: PathBuf,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// An instruction set: what a device has, or what a binary needs. It is all that a runtime and a compiler share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// Must match exactly, such as `x86_64` or `nvptx64`.
    pub architecture: String,
    /// Additions to it. Of two binaries that a device can run, the one that needs more is taken to be better.
    pub features: Vec<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

impl Machine {
    /// An architecture with these features.
    pub fn new(architecture: impl Into<String>, features: &[&str]) -> Machine {
        let features = features.iter().map(|&feature| feature.to_owned()).collect();
        Machine { architecture: architecture.into(), features, _more: More }
    }

    /// What `needed` has and this machine lacks: the architecture, or features. Empty if it can run such a binary.
    pub fn lacks<'a>(&self, needed: &'a Machine) -> Vec<&'a str> {
        if self.architecture != needed.architecture {
            return vec![&needed.architecture];
        }
        needed.features.iter().filter(|feature| !self.features.contains(feature)).map(String::as_str).collect()
    }

    /// Whether this machine runs binaries made for `needed`.
    pub fn runs(&self, needed: &Machine) -> bool {
        self.lacks(needed).is_empty()
    }
}

/// One device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceInfo {
    /// The model.
    pub name: String,
    /// Its maker.
    pub vendor: String,
    /// `cpu`, `gpu` or `accelerator`.
    pub kind: String,
    /// The driver and its version.
    pub driver: String,
    /// What binaries it runs.
    pub machine: Machine,
    /// What it can do beyond launching kernels on buffers.
    pub capabilities: Capabilities,
    /// How much it can do.
    pub limits: Limits,
    /// The kernels that need no executable.
    pub builtin_kernels: Vec<Signature>,
    /// The OpenCL extensions that its kernels may use.
    pub extensions: Vec<String>,
    /// The clock behind its [`Span`](crate::Span)s, for people to read.
    pub clock: Option<String>,
    /// Anything else worth showing.
    pub properties: BTreeMap<String, String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// The optional abilities of a device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Capabilities {
    /// Its command lists may read, write, copy and fill. Otherwise the host does those between lists.
    pub transfer_commands: bool,
    /// It can use the host's memory as a buffer.
    pub host_memory: bool,
    /// It has buffers of the kind `SHARED`.
    pub shared_memory: bool,
    /// It has images and samplers.
    pub images: bool,
    /// Several binaries form one executable, as the ELFs of one NPU context do.
    pub grouped_binaries: bool,
    /// A launch has no range: the kernel runs once.
    pub rangeless: bool,
    /// Kernels run in the host's process, so a fault in one is a fault in the host.
    pub in_process: bool,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// The limits of a device. `None` is unknown, or no limit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// Cores, or their like.
    pub compute_units: Option<u64>,
    /// All its memory.
    pub memory_bytes: Option<u64>,
    /// The largest buffer.
    pub buffer_bytes: Option<u64>,
    /// The local memory of one work-group.
    pub local_memory_bytes: Option<u64>,
    /// The work-items of one work-group.
    pub work_group_size: Option<u64>,
    /// The same, along each dimension.
    pub local_size: Option<[u64; 3]>,
    /// Every buffer's address is a multiple of this.
    pub buffer_alignment: Option<u64>,
    /// A sub-buffer's offset must be a multiple of this, as well as of its element's alignment.
    pub sub_buffer_alignment: Option<u64>,
    /// The pixels along one axis of an image.
    pub image_size: Option<u64>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// A loaded executable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExecutableInfo {
    /// The names of its kernels, if the backend can list them.
    pub kernels: Option<Vec<String>>,
    /// The identifier that the binary carries, if its format has one.
    pub uuid: Option<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// A loaded kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelInfo {
    /// Its parameters, if the binary tells them.
    pub signature: Option<Signature>,
    /// The largest work-group, if below the device's.
    pub work_group_size: Option<u64>,
    /// A local size that suits it.
    pub preferred_local_size: Option<[u64; 3]>,
    /// The local memory that it declares.
    pub local_memory_bytes: Option<u64>,
    /// The most work-items in a sub-group; a smaller work-group is one sub-group. `None` if it has no sub-groups.
    pub sub_group_size: Option<u64>,
    /// How many work-items run at once on SIMD lanes.
    pub vector_width: Option<u64>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

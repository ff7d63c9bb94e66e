//! What is known about a launch in advance. A shape asks a compiler for a specialised kernel, and is then the
//! condition under which that kernel may run.

use serde::{Deserialize, Serialize};

use super::More;

/// Facts about the launches of one kernel. With none, it stands for every launch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    /// The kernel's name.
    pub kernel: String,
    /// The number of dimensions.
    pub dimensions: Option<u32>,
    /// The global size.
    pub global: Option<[u64; 3]>,
    /// The local size. All 0 means that the launch leaves it to the backend.
    pub local: Option<[u64; 3]>,
    /// The global offset.
    pub offset: Option<[u64; 3]>,
    /// By parameter index; missing ones are unknown.
    pub arguments: Vec<ArgumentFact>,
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: More,
}

/// What is known about one argument.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ArgumentFact {
    /// A value or a sampler with these bytes.
    Value {
        /// Little-endian.
        bytes: Vec<u8>,
    },
    /// A buffer, never null.
    Buffer {
        /// Its address is a multiple of this power of two.
        alignment: u64,
        /// No other argument reaches any of its bytes, directly or through a pointer stored in memory.
        exclusive: bool,
        /// It has at most this many bytes.
        max_bytes: u64,
    },
    /// Local memory of this size.
    Local {
        /// For each work-group.
        bytes: u64,
    },
    /// A null pointer.
    Null,
    /// Nothing is known.
    #[default]
    #[serde(other)]
    Unknown,
}

impl ArgumentFact {
    fn join(&self, other: &ArgumentFact) -> ArgumentFact {
        match (self, other) {
            (
                ArgumentFact::Buffer { alignment, exclusive, max_bytes },
                ArgumentFact::Buffer { alignment: other_alignment, exclusive: other_exclusive, max_bytes: other_bytes },
            ) => ArgumentFact::Buffer {
                alignment: *alignment.min(other_alignment),
                exclusive: *exclusive && *other_exclusive,
                max_bytes: *max_bytes.max(other_bytes),
            },
            _ if self == other => self.clone(),
            _ => ArgumentFact::Unknown,
        }
    }
}

impl Shape {
    /// The shape of every launch of `kernel`.
    pub fn general(kernel: &str) -> Shape {
        Shape { kernel: kernel.to_owned(), ..Shape::default() }
    }

    /// What is known about the argument at `index`.
    pub fn argument(&self, index: usize) -> &ArgumentFact {
        self.arguments.get(index).unwrap_or(&ArgumentFact::Unknown)
    }

    /// The facts that hold for the launches of both shapes, which are of one kernel.
    pub fn join(&self, other: &Shape) -> Shape {
        fn agreed<T: PartialEq + Copy>(left: Option<T>, right: Option<T>) -> Option<T> {
            left.filter(|_| left == right)
        }
        Shape {
            kernel: self.kernel.clone(),
            dimensions: agreed(self.dimensions, other.dimensions),
            global: agreed(self.global, other.global),
            local: agreed(self.local, other.local),
            offset: agreed(self.offset, other.offset),
            arguments: self.arguments.iter().enumerate().map(|(at, fact)| fact.join(other.argument(at))).collect(),
            _more: More,
        }
    }

    /// Whether a kernel specialised for this shape is right for every launch of `launch`.
    pub fn admits(&self, launch: &Shape) -> bool {
        self.kernel == launch.kernel && self.join(launch) == *self
    }
}

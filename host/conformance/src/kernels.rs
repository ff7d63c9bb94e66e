//! The suite's kernels, as source and compiled ahead of time.

use kernmux_runtime::{Binary, BuildOptions, Compiler, Kmx, Result, Source};

/// A source file. They are apart so that a compiler that lacks one feature can still build the others.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Core,
    NoParameters,
    Images,
    SubGroups,
}

impl Unit {
    pub(crate) fn source(self) -> Source {
        match self {
            Self::Core => Source::new("core.cl", include_str!("../kernels/core.cl")),
            Self::NoParameters => Source::new("no_parameters.cl", include_str!("../kernels/no_parameters.cl")),
            Self::Images => Source::new("images.cl", include_str!("../kernels/images.cl")),
            Self::SubGroups => Source::new("sub_groups.cl", include_str!("../kernels/sub_groups.cl")),
        }
    }

    pub(crate) fn build(self, compiler: &Compiler) -> Result<Binary> {
        let options = matches!(self, Self::SubGroups).then(|| "-cl-std=CL3.0".to_owned()).into_iter().collect();
        compiler.build(&[self.source()], &BuildOptions { options, ..BuildOptions::default() })
    }
}

/// Compiles the suite's kernels for a machine that has no compiler; see [`Subject::new`](crate::Subject::new). Those
/// with images or sub-groups are left out for a target that refuses them.
pub fn precompile(compilers: &[Compiler]) -> Result<Kmx> {
    let mut binaries = Vec::new();
    for compiler in compilers {
        binaries.push(Unit::Core.build(compiler)?);
        binaries.push(Unit::NoParameters.build(compiler)?);
        for unit in [Unit::Images, Unit::SubGroups] {
            match unit.build(compiler) {
                Ok(binary) => binaries.push(binary),
                Err(cause) => log::warn!("{} is left out for {}: {cause}", unit.source().name, compiler.target()),
            }
        }
    }
    Ok(Kmx::new(binaries))
}

//! Loading binaries, and finding kernels in them.

use kernmux_runtime::json::{ExecutableOptions, ParameterKind};
use kernmux_runtime::{ErrorKind, Executable, Kernel, Launch, WorkRange};

use crate::Subject;
use crate::check::*;

fn load(on: &Subject, binary: &[u8]) -> kernmux_runtime::Result<Executable> {
    // SAFETY: it is the suite's own binary, or bytes in no format at all.
    unsafe { on.device.create_executable(&[binary], &ExecutableOptions::default()) }
}

fn ramp_works(on: &Subject, ramp: &Kernel) -> Check {
    let out = on.zeros(5)?;
    on.run([Launch::new(ramp, WorkRange::linear(5)?, [(&out).into(), 1u32.into(), 2u32.into()])])?;
    holds(&out, [1, 3, 5, 7, 9])
}

cases! {
    /// `create_executable` takes the compiler's bytes as they are, with nothing else from the compiler.
    fn native_binary_runs(on: &Subject) -> Check {
        ramp_works(on, &load(on, &on.binary_with("ramp")?.bytes)?.kernel("ramp")?)
    }

    /// The bytes given to `create_executable` are borrowed only for the call.
    fn binary_is_not_kept(on: &Subject) -> Check {
        let mut bytes = on.binary_with("ramp")?.bytes;
        let executable = load(on, &bytes)?;
        bytes.fill(0xff);
        ramp_works(on, &executable.kernel("ramp")?)?;
        std::hint::black_box(bytes);
        Ok(())
    }

    /// Destroying one executable leaves another of the same binary working.
    fn binary_loads_twice(on: &Subject) -> Check {
        let bytes = on.binary_with("ramp")?.bytes;
        let (first, second) = (load(on, &bytes)?, load(on, &bytes)?);
        ramp_works(on, &first.kernel("ramp")?)?;
        drop(first);
        ramp_works(on, &second.kernel("ramp")?)
    }

    /// Destroying one kernel leaves another of the same name working.
    fn kernel_is_made_twice(on: &Subject) -> Check {
        let executable = load(on, &on.binary_with("ramp")?.bytes)?;
        let (first, second) = (executable.kernel("ramp")?, executable.kernel("ramp")?);
        drop(first);
        ramp_works(on, &second)
    }

    /// `create_executable` refuses bytes in no format as `INVALID_BINARY`, and the device goes on working.
    fn junk_is_an_invalid_binary(on: &Subject) -> Check {
        for junk in [&noise(1)[..], &noise(3000), b"not a binary at all"] {
            match load(on, junk) {
                Err(error) if error.kind() == ErrorKind::Unsupported => return optional(Err(error)),
                outcome => fails(outcome, ErrorKind::InvalidBinary)?,
            };
        }
        holds(&on.words([1])?, [1])
    }

    /// A backend writes the cause of every failure to the call's `error` sink.
    fn failure_has_a_cause(on: &Subject) -> Check {
        let message = load(on, &noise(3000)).err().map(|error| error.to_string());
        let explained = message.as_ref().is_some_and(|message| !message.contains("gave no cause"));
        require(explained, format_args!("loading junk gave {message:?}"))
    }

    /// A binary has bytes.
    fn empty_binary_is_refused(on: &Subject) -> Check {
        fails(load(on, &[]), ErrorKind::InvalidBinary).map(drop)
    }

    /// `create_kernel` matches whole names, and refuses others as `MISSING_KERNEL`.
    fn unknown_kernel_is_missing(on: &Subject) -> Check {
        let executable = load(on, &on.binary()?.bytes)?;
        ["no_such_kernel", "ram", "ramp_"]
            .into_iter()
            .try_for_each(|name| fails(executable.kernel(name), ErrorKind::MissingKernel).map(drop))
    }

    /// Every name that `executable_info` lists is a kernel, and none is left out.
    fn listed_kernels_exist(on: &Subject) -> Check {
        let executable = load(on, &on.binary_with("ramp")?.bytes)?;
        let names = need_some(executable.info()?.kernels, "it does not list an executable's kernels")?;
        require(names.iter().any(|name| name == "ramp"), format_args!("`ramp` is not among {names:?}"))?;
        names.iter().try_for_each(|name| equal(executable.kernel(name)?.name(), name))
    }

    /// The signature that `create_kernel` reads from a binary is the kernel's own.
    fn binary_tells_the_true_signature(on: &Subject) -> Check {
        let kernel = load(on, &on.binary_with("neighbours")?.bytes)?.kernel("neighbours")?;
        let parameters = &need_some(kernel.signature(), "its binaries do not tell signatures")?.parameters;
        let kinds: Vec<_> = parameters.iter().map(|parameter| parameter.kind).collect();
        let wanted = [ParameterKind::Buffer, ParameterKind::Local, ParameterKind::Local];
        let agrees = kinds.len() == 3
            && kinds.iter().zip(wanted).all(|(&kind, wanted)| [wanted, ParameterKind::Unknown].contains(&kind));
        require(agrees, format_args!("got {kinds:?}, wanted {wanted:?}"))
    }

    /// A `.kmx` for another machine is refused before it is loaded, with what it needs.
    fn binary_for_another_machine_is_refused(on: &Subject) -> Check {
        let mut binary = on.binary()?;
        need(kernmux_runtime::Source::new("", &binary.bytes).is_native(), "its binaries are portable")?;
        binary.machine.features.push("time-travel".to_owned());
        mentions(fails(on.load_binary(binary), ErrorKind::InvalidBinary)?, "time-travel")
    }
}

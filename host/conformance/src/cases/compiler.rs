//! The device's compiler.

use std::sync::{Arc, Mutex};

use kernmux_runtime::json::{ParameterKind, Scalar, format};
use kernmux_runtime::{BuildOptions, ErrorKind, Launch, Program, Snapshots, Source, WorkRange};

use crate::Subject;
use crate::check::*;

const ANSWER: &str = "kernel void answer(global uint *out) { out[0] = VALUE; }\n";

fn with(options: &[&str]) -> BuildOptions {
    BuildOptions { options: options.iter().map(|&word| word.to_owned()).collect(), ..BuildOptions::default() }
}

fn answer(value: u32) -> Source {
    Source::new("answer.cl", format!("#define VALUE {value}\n{ANSWER}"))
}

fn answers(on: &Subject, program: &Program, wanted: u32) -> Check {
    let out = on.zeros(1)?;
    on.run([Launch::new(&program.kernel("answer")?, WorkRange::ONE, [(&out).into()])])?;
    holds(&out, [wanted])
}

fn build(on: &Subject, sources: &[Source], options: &BuildOptions) -> Check<Program> {
    on.compiler()?;
    Ok(on.load(sources, options)?)
}

fn two_sources() -> [Source; 2] {
    let caller = "uint helper(uint);\nkernel void answer(global uint *out) { out[0] = helper(6); }\n";
    [Source::new("caller.cl", caller), Source::new("helper.cl", "uint helper(uint x) { return 7 * x; }\n")]
}

cases! {
    /// A compiler's `target` is unique, and finds it.
    fn is_found_by_its_target(on: &Subject) -> Check {
        let compiler = optional(on.device.compiler(format::OPENCL_C))?;
        equal(on.device.registry().compiler(compiler.target())?.info(), compiler.info())
    }

    /// A compiler's `deferred_format` is among both its inputs and its outputs.
    fn deferred_format_is_read_and_written(on: &Subject) -> Check {
        let compiler = optional(on.device.compiler(format::OPENCL_C))?;
        let info = compiler.info();
        let format = need_some(info.deferred_format.as_ref(), "it does not specialise")?;
        require(info.inputs.contains(format) && info.outputs.contains(format), format_args!("{format} is not in both"))
    }

    /// OpenCL C becomes a kernel that runs.
    fn source_runs(on: &Subject) -> Check {
        answers(on, &build(on, &[answer(5)], &with(&[]))?, 5)
    }

    /// Programs with kernels of one name stay apart.
    fn namesakes_stay_apart(on: &Subject) -> Check {
        let (first, second) = (build(on, &[answer(5)], &with(&[]))?, build(on, &[answer(6)], &with(&[]))?);
        [(&first, 5), (&second, 6), (&first, 5)]
            .into_iter()
            .try_for_each(|(program, value)| answers(on, program, value))
    }

    /// Each option reaches the compiler as one word.
    fn options_are_applied(on: &Subject) -> Check {
        answers(on, &build(on, &[Source::new("answer.cl", ANSWER)], &with(&["-DVALUE=BASE+2", "-DBASE=9"]))?, 11)
    }

    /// `#include` looks in the input's `folder`, and the header is among the `dependencies`, so an edit is seen.
    fn edited_header_is_seen(on: &Subject) -> Check {
        let scratch = |error| Stop::Skipped(format!("no temporary folder: {error}"));
        let folder = tempfile::tempdir().map_err(scratch)?;
        let source = Source {
            folder: Some(folder.path().into()),
            ..Source::new("answer.cl", format!("#include \"value.h\"\n{ANSWER}"))
        };
        [1, 2].into_iter().try_for_each(|value| {
            std::fs::write(folder.path().join("value.h"), format!("#define VALUE {value}\n")).map_err(scratch)?;
            answers(on, &build(on, std::slice::from_ref(&source), &with(&[]))?, value)
        })
    }

    /// A wrong program is `COMPILE_FAILED`, with a log that names the cause and its line.
    fn error_names_the_cause(on: &Subject) -> Check {
        let source =
            Source::new("wrong.cl", "\n".repeat(46) + "kernel void k(global int *out) { out[0] = undeclared_thing; }");
        let error = fails(on.compiler()?.build(&[source], &with(&[])), ErrorKind::CompileFailed)?;
        ["wrong.cl", "undeclared_thing", "47"].into_iter().try_for_each(|part| mentions(&error, part))
    }

    /// A call to a function that nothing defines fails before anything runs.
    fn undefined_function_is_an_error(on: &Subject) -> Check {
        on.compiler()?;
        let [caller, _] = two_sources();
        let kernel = on.load(&[caller], &with(&[])).and_then(|program| program.kernel("answer")?.info());
        require(kernel.is_err_and(|error| error.kind().is_input()), "the kernel was loaded, or the device failed")
    }

    /// Several inputs are linked together.
    fn sources_are_linked(on: &Subject) -> Check {
        on.compiler()?;
        answers(on, &optional(on.load(&two_sources(), &with(&[])))?, 42)
    }

    /// Modules in the `deferred_format` can be linked.
    fn modules_are_linked(on: &Subject) -> Check {
        let (compiler, options) = (on.compiler()?, with(&[]));
        need(compiler.info().deferred_format.is_some(), "it has no intermediate form")?;
        let other = Source::new("other.cl", "kernel void other(void) {}");
        let modules = [&compiler.compile(&[other], &options)?, &compiler.compile(&[answer(5)], &options)?];
        let program = on.load_binary(compiler.link(&modules, &options)?.create_binary(&[])?)?;
        program.kernel("other")?;
        answers(on, &program, 5)
    }

    /// The report's `signatures` describe each parameter as it is written.
    fn signatures_are_reported(on: &Subject) -> Check {
        let source = Source::new(
            "typed.cl",
            "kernel void typed(global float *data, local int *row, short bias) { data[0] = bias; }",
        );
        let module = on.compiler()?.compile(&[source], &with(&[]))?;
        let signatures = need_some(module.signatures(), "it reports no signatures")?;
        let parameters = signatures.iter().flat_map(|signature| &signature.parameters);
        let seen: Vec<_> = parameters.clone().map(|parameter| (parameter.name.as_str(), parameter.kind)).collect();
        same(&seen, [("data", ParameterKind::Buffer), ("row", ParameterKind::Local), ("bias", ParameterKind::Value)])?;
        equal(parameters.last().map(|bias| (bias.scalar, bias.size)), Some((Some(Scalar::I16), Some(2))))
    }

    /// SPIR-V becomes a kernel that runs.
    fn spirv_runs(on: &Subject) -> Check {
        on.compiler()?;
        let module = optional(
            on.device.registry().compiler(format::SPIRV).and_then(|spirv| spirv.build(&[answer(5)], &with(&[]))),
        )?;
        answers(on, &optional(on.load(&[Source::new("answer.spv", module.bytes)], &with(&[])))?, 5)
    }

    /// A damaged SPIR-V module is an ordinary error.
    fn damaged_spirv_is_refused(on: &Subject) -> Check {
        on.compiler()?;
        let outcome = on.load(&[Source::new("damaged.spv", bytes_of([0x0723_0203, 0x0001_0000, 0]))], &with(&[]));
        require(outcome.is_err_and(|error| error.kind().is_input()), "it was loaded, or the device failed")
    }

    /// Each of the compiler's `stages` gives a snapshot.
    fn every_stage_has_a_snapshot(on: &Subject) -> Check {
        let (compiler, taken) = (on.compiler()?, Arc::new(Mutex::new(Vec::new())));
        let stages: Vec<_> = compiler.stages().into_iter().map(|stage| stage.name).collect();
        need(!stages.is_empty(), "it has no snapshot stages")?;
        let sink = taken.clone();
        let snapshots = Snapshots::new(stages.clone(), move |stage, text| {
            sink.lock().into_iter().filter(|_| !text.is_empty()).for_each(|mut taken| taken.push(stage.to_owned()));
        });
        compiler.build(&[answer(5)], &BuildOptions { snapshots: Some(snapshots), ..with(&[]) })?;
        let missing: Vec<_> =
            stages.iter().filter(|stage| !taken.lock().is_ok_and(|taken| taken.contains(stage))).collect();
        require(missing.is_empty(), format_args!("there was none at {missing:?}"))
    }

    /// A stage that the compiler does not list is refused.
    fn unknown_stage_is_refused(on: &Subject) -> Check {
        let snapshots = Some(Snapshots::new(vec!["no-such-stage".to_owned()], |_, _| {}));
        invalid(on.compiler()?.build(&[answer(5)], &BuildOptions { snapshots, ..with(&[]) }))
    }
}

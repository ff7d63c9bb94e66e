//! End-to-end tests: one module for each area, in one program so that they link once.

mod builds;
mod commands;
mod comparing;
mod compiling;
mod cuda;
mod documents;
mod differential;
mod conformance;
mod documents;
mod graphs;
mod install;
mod language;
mod markers;
mod documents;
mod install;
mod level_zero;
mod library;
mod mli_prof;
mod opencl;
mod portable;
mod profiles;
mod profiling;
mod samples;
mod scripts;
mod spirv;
mod sdk_examples;
mod supervision;
mod xrt;

fn main() -> std::process::ExitCode {
    #[rustfmt::skip]
    let areas = [
        cuda::trials(),
        builds::trials(),
        commands::trials(),
        comparing::trials(),
        compiling::trials(),
        conformance::trials(),
        documents::trials(),
        differential::trials(),
        install::trials(),
        language::trials(),
        markers::trials(),
        spirv::trials(),
        level_zero::trials(),
        opencl::trials(),
        graphs::trials(),
        install::trials(),
        library::trials(),
        mli_prof::trials(),
        xrt::trials(),
        profiles::trials(),
        profiling::trials(),
        scripts::trials(),
        sdk_examples::trials(),
        supervision::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), areas.into_iter().flatten().collect()).exit_code()
}

//! End-to-end tests: one module for each area, in one program so that they link once.

mod arguments;
mod builds;
mod c_plugin;
mod clockwork;
mod commands;
mod comparing;
mod compatibility;
mod compiling;
mod conformance;
mod cuda;
mod differential;
mod documents;
mod examples;
mod graphs;
mod install;
mod kernel_files;
mod language;
mod level_zero;
mod library;
mod manual;
mod markers;
mod mishaps;
mod mli_prof;
mod opencl;
mod outputs;
mod plugins;
mod portable;
mod profiles;
mod profiling;
mod samples;
mod scripts;
mod sdk_examples;
mod spirv;
mod stale_handles;
mod supervision;
mod xrt;
mod xrt_runner;

fn main() -> std::process::ExitCode {
    #[rustfmt::skip]
    let areas = [
        arguments::trials(),
        builds::trials(),
        commands::trials(),
        comparing::trials(),
        compatibility::trials(),
        compiling::trials(),
        conformance::trials(),
        cuda::trials(),
        differential::trials(),
        documents::trials(),
        graphs::trials(),
        install::trials(),
        kernel_files::trials(),
        language::trials(),
        level_zero::trials(),
        library::trials(),
        manual::trials(),
        markers::trials(),
        mishaps::trials(),
        mli_prof::trials(),
        opencl::trials(),
        outputs::trials(),
        plugins::trials(),
        profiles::trials(),
        profiling::trials(),
        scripts::trials(),
        sdk_examples::trials(),
        spirv::trials(),
        stale_handles::trials(),
        supervision::trials(),
        xrt::trials(),
        xrt_runner::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), areas.into_iter().flatten().collect()).exit_code()
}

//! End-to-end tests: one module for each area, in one program so that they link once.

mod cuda;
mod install;
mod mli_prof;
mod xrt;

fn main() -> std::process::ExitCode {
    #[rustfmt::skip]
    let areas = [
        cuda::trials(),
        install::trials(),
        mli_prof::trials(),
        xrt::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), areas.into_iter().flatten().collect()).exit_code()
}

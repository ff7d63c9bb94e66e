//! C code that was built on a released header works with the present binaries.

use kernmux_e2e::{Outcome, Sandbox, Trial, files, install, trials};

use super::{PLUGIN_RELEASES, RELEASES, releases};
use crate::conformance::{add_wrapper_built_on, totals};

pub fn trials() -> Vec<Trial> {
    trials![an_old_plugin_conforms, an_old_host_runs_our_plugins, an_old_client_of_mli_prof_measures]
}

fn an_old_plugin_conforms(sandbox: &Sandbox) {
    for release in releases(PLUGIN_RELEASES) {
        add_wrapper_built_on(sandbox, &release);
        sandbox.set_env("QUIRK", "none");
        let groups = "--only transfers:: --only ordering:: --only images::two --only profiler::";
        assert!(totals(&sandbox.line(&format!("conform --device wrapper {groups}")).succeeds())[0] >= 30);
    }
}

fn an_old_host_runs_our_plugins(sandbox: &Sandbox) {
    sandbox.write("host.c", include_str!("host.c"));
    for release in releases(PLUGIN_RELEASES) {
        let mut build = sandbox.command("cc");
        Outcome::of(build.args(["-Wall", "-Werror", "host.c", "-o", "host", "-ldl", "-I"]).arg(release)).succeeds();
        sandbox.tool(sandbox.path("host"), files::entries(install::plugins())).prints("cpu copied: old host\n");
    }
}

fn an_old_client_of_mli_prof_measures(sandbox: &Sandbox) {
    sandbox.write("client.c", include_str!("../mli_prof/client.c"));
    let libraries = install::prefix().join("lib");
    sandbox.set_env("LD_LIBRARY_PATH", &libraries);
    for release in releases(RELEASES) {
        let mut build = sandbox.command("cc");
        build.args(["-Wall", "-Werror", "client.c", "-o", "client", "-lmli_prof", "-I"]).arg(release);
        Outcome::of(build.arg("-L").arg(&libraries)).succeeds();
        let outcome = Outcome::of(&mut sandbox.command(sandbox.path("client"))).succeeds();
        outcome.prints("CLOCK_MONOTONIC").prints("inbound: bytes").prints("unknown: unmeasured");
    }
}

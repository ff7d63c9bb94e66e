//! Files in a plugin folder that are broken, or from another release.

use std::fs;

use kernmux_e2e::{Outcome, Sandbox, Trial, Value, install, json, trials};

use crate::c_plugin;
use crate::samples::{column, ramp, use_program};

/// A name, what makes `odd.c` that way, and what its row must say.
const BROKEN_BUILDS: &[(&str, &str, &str)] = &[
    ("aborting", "-DON_ENTRY=abort()", "SIGABRT"),
    ("claiming", "-DON_ENTRY=plugin.claims = (void *)abort", "SIGABRT"),
    ("compiling", "-DON_COMPILERS=abort()", "SIGABRT"),
    ("crashing", "-DON_LISTING=raise(SIGSEGV)", "SIGSEGV"),
    ("declining", "-DON_ENTRY=return NULL", "declined to open"),
    ("exiting", "-DON_ENTRY=exit(0)", "status 0"),
    ("future", "-DON_ENTRY=plugin.abi_version = 7", "it is for plugin ABI 7"),
    ("nameless", "-DON_ENTRY=plugin.name.size = 0", "its name"),
    ("symbolless", "-Dkernmux_plugin_entry=other", "does not export kernmux_plugin_entry"),
    ("tableless", "-DON_ENTRY=plugin.get_interface = NULL", "lacks `get_interface`"),
    ("unlinked", "-DON_LISTING=absent_function()", "undefined symbol: absent_function"),
];

pub fn trials() -> Vec<Trial> {
    trials![
        each_broken_plugin_is_one_failed_row,
        a_plugin_that_crashes_or_hangs_on_load_is_one_row,
        a_plugin_of_a_later_release_is_understood,
        a_bad_device_list_is_explained,
        a_crash_in_the_chosen_plugin_names_the_device,
        the_first_plugin_of_a_name_wins,
        a_plugin_that_crashes_shadows_no_other,
    ]
}

fn add_odd(sandbox: &Sandbox, name: &str, flags: &[&str]) {
    c_plugin::add(sandbox, name, include_str!("odd.c"), flags);
}

fn cpu_plugin() -> Vec<u8> {
    fs::read(install::plugin("cpu")).unwrap()
}

fn row<'a>(listing: &'a Value, file: &str) -> &'a Value {
    let rows = listing["plugins"].as_array().unwrap().iter();
    let rows: Vec<_> = rows.filter(|row| row["path"].as_str().is_some_and(|path| path.ends_with(file))).collect();
    assert_eq!(rows.len(), 1, "{file}: {listing:#}");
    rows[0]
}

/// Fills the plugin folder, and returns each name with what its row must say.
fn add_broken_plugins(sandbox: &Sandbox) -> Vec<(&'static str, &'static str)> {
    let file = |name: &str| format!("plugins/libkernmux_{name}.so");
    BROKEN_BUILDS.iter().for_each(|(name, flag, _)| add_odd(sandbox, name, &[flag]));
    let mut foreign = fs::read(sandbox.path(&file("future"))).unwrap();
    foreign[18] = if cfg!(target_arch = "aarch64") { 62 } else { 183 };
    let contents = [
        ("empty", &[][..], "too short"),
        ("junk", &[b'x'; 4096], "invalid ELF header"),
        ("foreign", &foreign, "it is built for"),
        ("truncated", &cpu_plugin()[..8192], "truncated"),
    ];
    contents.iter().for_each(|(name, bytes, _)| _ = sandbox.write(&file(name), bytes));
    fs::create_dir(sandbox.path(&file("folder"))).unwrap();
    std::os::unix::fs::symlink("absent", sandbox.path(&file("dangling"))).unwrap();
    sandbox.write("panics.rs", "#[no_mangle] extern \"C\" fn kernmux_plugin_entry() { panic!(\"planted\") }");
    let mut rustc = install::build_command("rustc");
    Outcome::of(
        rustc.arg("--crate-type=cdylib").arg(sandbox.path("panics.rs")).arg("-o").arg(sandbox.path(&file("panics"))),
    )
    .succeeds();
    let others = [("folder", "cannot be read"), ("dangling", "cannot be read"), ("panics", "SIGABRT")];
    let builds = BROKEN_BUILDS.iter().map(|&(name, _, cause)| (name, cause));
    builds.chain(contents.map(|(name, _, cause)| (name, cause))).chain(others).collect()
}

fn each_broken_plugin_is_one_failed_row(sandbox: &Sandbox) {
    let broken = add_broken_plugins(sandbox);
    let listing = sandbox.line("devices --json").succeeds().json();
    assert!(column(&listing["devices"], "backend").as_array().unwrap().contains(&json!("cpu")));
    sandbox.line("devices").succeeds().prints("cpu:0").prints("libkernmux_junk.so");
    ramp(sandbox);
    for (name, cause) in broken {
        let row = row(&listing, &format!("libkernmux_{name}.so"));
        assert!(row["error"].as_str().is_some_and(|error| error.contains(cause)), "no {cause:?} in {row}");
        // A job has to open a file with such a name, to see whether it is the CPU's plugin.
        let [named, unnamed] = ["libkernmux_", "lib"].map(|start| sandbox.path(&format!("plugins/{start}{name}.so")));
        fs::rename(named, unnamed).unwrap();
    }
    assert_eq!(sandbox.saved::<i32>("out", &[]), [1, 4, 7, 10]);
    // These ask every plugin: for its compilers, and whether it claims a binary.
    sandbox.line("compile k.cl --target spirv -o k.spv").succeeds().says("libcompiling.so: aborted");
    sandbox.write("k.bin", "no program");
    use_program(sandbox, "k.bin");
    sandbox.run(&[]).exits(2).says("libclaiming.so: aborted").says("k.bin");
}

fn a_plugin_of_a_later_release_is_understood(sandbox: &Sandbox) {
    add_odd(sandbox, "odd", &[]);
    assert_eq!(sandbox.line("devices --json").succeeds().json()["devices"][0]["name"], "Odd one");
    ramp(sandbox);
    sandbox.run(&["--device", "odd"]).exits(3).says("cannot open odd:0: the plugin failed with status 1000");
}

fn a_bad_device_list_is_explained(sandbox: &Sandbox) {
    add_odd(sandbox, "odd", &["-DDEVICES=\"[{\""]);
    sandbox.line("devices").succeeds().prints("odd: no devices: the plugin answered with bad JSON").prints("cpu:0");
}

fn a_crash_in_the_chosen_plugin_names_the_device(sandbox: &Sandbox) {
    add_odd(sandbox, "odd", &["-DON_ENTRY=abort()"]);
    ramp(sandbox);
    for command in ["run recipe.json", "conform"] {
        sandbox.line(&format!("{command} --device odd")).exits(3).says("(SIGABRT), while opening the device `odd`");
    }
    sandbox.line("compile k.cl --target odd:one -o k.kmx").exits(3).says("while compiling k.cl for odd:one");
}

fn the_first_plugin_of_a_name_wins(sandbox: &Sandbox) {
    add_odd(sandbox, "cpu_next", &["-DON_ENTRY=plugin.name.data = (const uint8_t *)\"cpu\""]);
    let listing = sandbox.line("devices --json").succeeds().json();
    let error = &row(&listing, "lib/kernmux/libkernmux_cpu.so")["error"];
    assert!(error.as_str().is_some_and(|error| error.starts_with("shadowed by") && error.ends_with("cpu_next.so")));
    ramp(sandbox);
    sandbox.run(&[]).exits(3).says("status 1000");
}

fn a_plugin_that_crashes_shadows_no_other(sandbox: &Sandbox) {
    add_odd(sandbox, "cpu", &["-DON_ENTRY=abort()"]);
    ramp(sandbox);
    sandbox.run(&[]).succeeds().says("plugins/libkernmux_cpu.so: aborted");
}

fn a_plugin_that_crashes_or_hangs_on_load_is_one_row(sandbox: &Sandbox) {
    for (name, body) in [("crash", "*(volatile int *)8 = 1;"), ("hang", "for (;;) pause();")] {
        let source = format!("#include <unistd.h>\n__attribute__((constructor)) static void load(void) {{ {body} }}");
        sandbox.write("plugins/plugin.c", source);
        let library = format!("plugins/lib{name}.so");
        sandbox.tool("cc", ["-shared", "-fPIC", "plugins/plugin.c", "-o", &library]);
    }
    sandbox.set_env("KERNMUX_PLUGIN_PATH", sandbox.path("plugins"));
    let listing = sandbox.line("devices --json").succeeds().json();
    let errors = column(&listing["plugins"], "error");
    assert!(
        errors[0].as_str().unwrap().contains("SIGSEGV") && errors[1].as_str().unwrap().contains("timed out"),
        "{errors}"
    );
    assert!(column(&listing["devices"], "backend").as_array().unwrap().contains(&json!("cpu")));
    ramp(sandbox);
    sandbox.run(&[]).succeeds();
}

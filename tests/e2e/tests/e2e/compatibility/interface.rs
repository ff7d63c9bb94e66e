//! Every name that a user's scripts may rely on. None depends on the machine, its devices or the timing.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use kernmux_codegen_client::{catalog, ptx_binary};
use kernmux_e2e::{Sandbox, Trial, Value, files, install, json, trials};

use super::{RELEASES, document_keys, releases, write_job};
use crate::samples::edit;

pub fn trials() -> Vec<Trial> {
    trials![released_names_exist]
}

fn released_names_exist(sandbox: &Sandbox) {
    let present = names(sandbox);
    for release in releases(RELEASES) {
        let released = fs::read_to_string(release.join("interface.txt")).unwrap();
        let gone: Vec<_> = released.lines().filter(|name| !present.contains(*name)).collect();
        assert!(gone.is_empty(), "these of {} are gone: {gone:#?}", release.display());
    }
}

/// The lines of `interface.txt`.
pub fn names(sandbox: &Sandbox) -> BTreeSet<String> {
    let mut names = document_keys::names(sandbox);
    names.extend(flags(sandbox));
    names.extend(variables().into_iter().map(|name| format!("variable {name}")));
    names.extend(targets(sandbox).into_iter().map(|name| format!("target {name}")));
    let compiler = catalog::compiler(Path::new(""), "", Default::default(), &[], catalog::CPU_OPTIONS);
    names.extend(compiler.options.iter().map(|option| format!("compile option {}", option.name)));
    for (source, report) in reports(sandbox) {
        names.extend(key_paths(&report, "").into_iter().map(|path| format!("{source} writes {path}")));
    }
    names
}

/// Each command's flags, and the words that a flag or an argument chooses from.
fn flags(sandbox: &Sandbox) -> Vec<String> {
    let help = |line: &str| sandbox.line(line).succeeds().stdout;
    let overview = help("-h");
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = commands.map_while(|line| line.split_whitespace().next()).filter(|&name| name != "help");
    let pages = commands.map(|name| (format!("kernmux {name}"), help(&format!("{name} -h"))));
    let mut names = Vec::new();
    for (command, page) in pages.chain([("kernmux".to_owned(), help("-help") + &overview)]) {
        let mut subject = command.clone();
        for line in page.lines() {
            for flag in line.split_whitespace().take_while(|word| word.starts_with('-')) {
                subject = format!("{command} {}", flag.trim_end_matches(','));
                names.push(subject.clone());
            }
            let choices = line.split_once("[possible values: ").and_then(|(_, rest)| rest.split(']').next());
            names.extend(choices.iter().flat_map(|list| list.split(", ")).map(|word| format!("{subject} {word}")));
        }
    }
    names
}

/// Those that the source names. The help text is left out, or it would hide that one is no longer read.
fn variables() -> Vec<String> {
    let checkout = install::checkout();
    let sources = ["host", "backends"].into_iter().flat_map(|folder| files::under(checkout.join(folder)));
    let is_product = |file: &Path| {
        let name = file.strip_prefix(checkout).unwrap().to_str().unwrap();
        name.ends_with(".rs") && !name.contains("/tests") && !name.starts_with("host/cli/src/args/")
    };
    let mut names = Vec::new();
    for text in sources.filter(|file| is_product(file)).map(|file| fs::read_to_string(file).unwrap()) {
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let is_name = |text: &&str| text.starts_with("KERNMUX_") && !text.contains([' ', '=']);
        names.extend(product.split('"').filter(is_name).map(str::to_owned));
    }
    names
}

/// Our own. Intel's and OpenCL's come from the drivers.
fn targets(sandbox: &Sandbox) -> Vec<String> {
    let table = sandbox.line("compile --list-targets").succeeds().stdout;
    let listed = table.lines().filter_map(|line| line.split_whitespace().next());
    let of_the_cpu = listed.filter(|name| name.starts_with("cpu:") || *name == "spirv").map(str::to_owned);
    of_the_cpu.chain(ptx_binary::CAPABILITIES.map(ptx_binary::target_name)).collect()
}

/// Each command's JSON, from runs that fail in the ways that add keys.
fn reports(sandbox: &Sandbox) -> Vec<(&'static str, Value)> {
    write_job(sandbox);
    let report = |line: &str, code| sandbox.line(&format!("{line} --report -")).exits(code).json();
    let mut devices = sandbox.line("devices --json").succeeds().json();
    // What is in it varies with the device, and `sdk/abi/released` holds its keys.
    devices["devices"].as_array_mut().unwrap().iter_mut().for_each(|device| device["info"] = Value::Null);
    let shard = report("run --script script.json --shard 0/2", 2);
    sandbox.write_json("shard.json", &shard);
    let legacy = report("run recipe.json legacy-profile.json --level layer", 0);
    let sweep = report("sweep recipe.json profile.json --local 4 --local 3 -D UNUSED=1 --time-limit 0.1", 0);

    sandbox.write("right.json", fs::read(sandbox.path("recipe.json")).unwrap());
    edit(sandbox, "recipe.json", |recipe| recipe["execution"]["runs"][0]["constants"][0]["value"] = json!(11));
    let run = report("run recipe.json profile.json --level layer --options -fmarker-count=me", 1);
    let compare = report("compare right.json profile.json --b-recipe recipe.json --level layer --time-limit 0.1", 1);
    vec![
        ("devices", devices),
        ("run", run),
        ("legacy run", legacy),
        ("run --script", shard),
        ("merge", sandbox.line("merge shard.json --partial -o -").exits(2).json()),
        ("compare", compare),
        ("sweep", sweep),
    ]
}

/// Paths such as `.executions[].timing`, of all that `value` holds at `path`.
fn key_paths(value: &Value, path: &str) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| key_paths(item, &format!("{path}[]"))).collect(),
        Value::Object(keys) => {
            let paths = keys.iter().map(|(key, value)| (format!("{path}.{key}"), value));
            paths.flat_map(|(path, value)| key_paths(value, &path).into_iter().chain([path])).collect()
        }
        _ => Vec::new(),
    }
}

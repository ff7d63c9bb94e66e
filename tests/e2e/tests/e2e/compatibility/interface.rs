//! Every name that a user's scripts may rely on, as the install shows it.

use std::collections::BTreeSet;

use kernmux_e2e::{Sandbox, Value, json};

use crate::samples::edit;

/// One line for each command, flag, key of a document and key of a report.
pub fn names(sandbox: &Sandbox) -> BTreeSet<String> {
    let mut names = flags(sandbox);
    for kind in ["recipe", "profile", "script"] {
        let paths = key_paths(&sandbox.line(&format!("schema {kind}")).succeeds().json(), usize::MAX);
        let keys = paths.iter().filter_map(|path| path.rsplit_once(".properties.")).map(|(_, key)| key);
        names.extend(keys.filter(|key| !key.contains('.')).map(|key| format!("{kind} key {key}")));
    }
    for (source, report, depth) in reports(sandbox) {
        names.extend(key_paths(&report, depth).into_iter().map(|path| format!("{source} writes {path}")));
    }
    names
}

fn flags(sandbox: &Sandbox) -> BTreeSet<String> {
    let help = |line: &str| sandbox.line(line).succeeds().stdout;
    let overview = help("--help");
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = commands.map_while(|line| line.split_whitespace().next()).filter(|&name| name != "help");
    let pages = commands.map(|name| (format!("kernmux {name}"), help(&format!("{name} -h"))));
    let mut names = BTreeSet::new();
    for (command, page) in pages.chain([("kernmux".to_owned(), help("-help"))]) {
        let flags = page.lines().flat_map(|line| line.split_whitespace().take_while(|word| word.starts_with('-')));
        names.extend(flags.map(|flag| format!("{command} {}", flag.trim_end_matches(','))));
    }
    names
}

/// Each with the depth down to which its keys depend neither on the machine nor on the timing.
fn reports(sandbox: &Sandbox) -> Vec<(&'static str, Value, usize)> {
    super::write_job(sandbox);
    let job = json!({"id": "a", "recipe": "recipe.json", "profile": "profile.json"});
    sandbox.write_json("script.json", &json!({"jobs": [job]}));
    let report = |line: &str| sandbox.line(&format!("{line} --report -")).succeeds().json();
    let mut all = vec![
        ("devices", sandbox.line("devices --json").succeeds().json(), 2),
        ("run --script", report("run --script script.json"), 1),
        ("compare", report("compare recipe.json profile.json --time-limit 0.1"), 1),
        ("sweep", report("sweep recipe.json profile.json -D UNUSED=1 --time-limit 0.1"), 1),
    ];
    edit(sandbox, "profile.json", |profile| profile["bindings"][1]["validate"] = json!({"values": [0]}));
    let failed = sandbox.run(&["--level", "layer", "--options", "-fmarker-count=me", "--report", "-"]);
    all.push(("run", failed.exits(1).json(), usize::MAX));
    edit(sandbox, "profile.json", |profile| *profile = json!({"bindings": profile["bindings"]}));
    all.push(("legacy run", report("run recipe.json profile.json"), usize::MAX));
    all
}

/// Paths such as `.executions[].timing`, of at most `depth` keys.
fn key_paths(value: &Value, depth: usize) -> Vec<String> {
    let under = |step: &str, value, depth| {
        let step = step.to_owned();
        key_paths(value, depth).into_iter().map(move |path| format!("{step}{path}"))
    };
    match value {
        Value::Array(items) => items.iter().flat_map(|item| under("[]", item, depth)).collect(),
        Value::Object(keys) if depth > 0 => {
            let own = keys.keys().map(|key| format!(".{key}"));
            own.chain(keys.iter().flat_map(|(key, value)| under(&format!(".{key}"), value, depth - 1))).collect()
        }
        _ => Vec::new(),
    }
}

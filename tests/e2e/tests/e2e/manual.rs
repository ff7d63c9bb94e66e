//! The manual's commands run, its documents are valid, its links lead somewhere, and its schemas are current.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use kernmux_e2e::{Outcome, Sandbox, Trial, Value, files, install, json, needs, trial, trials};
use kernmux_runner::runtime::json as abi;

/// A line of a code block that starts with one of these is run. `install` and `sdk_examples` run `make` and `cargo`.
const PROGRAMS: &[&str] = &["kernmux", "cc", "mkdir", "export"];

/// A command that holds one of these needs hardware, a reader's own files or a quiet machine. Only its flags must hold.
const MAY_FAIL: &[&str] = &[
    "device cuda",
    "device level-zero",
    "device xrt",
    "device opencl:",
    "--dir artifacts",
    "-fspec-constant",
    "--max-regression",
];

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        documents_in_the_text_are_valid,
        the_porting_guide_has_real_keys,
        every_key_of_a_plugin_is_described,
        links_lead_to_files_and_headings,
        published_schemas_are_current
    ];
    for page in pages() {
        let commands = commands(&read(&page));
        if commands.is_empty() {
            continue;
        }
        let name = format!("manual::commands_of::{}", page.strip_prefix(install::checkout()).unwrap().display());
        let needs_pocl = commands.iter().any(|command| command.contains("device opencl"));
        let run = vec![trial(name, move |sandbox| run_commands(sandbox, &commands))];
        all.extend(if needs_pocl { needs::pocl().gate(run) } else { run });
    }
    all
}

fn pages() -> Vec<PathBuf> {
    ["", "docs", "docs/backends"].map(|folder| files::with_extension(install::checkout().join(folder), "md")).concat()
}

fn read(page: &Path) -> String {
    fs::read_to_string(page).unwrap()
}

/// The text of each block that is fenced as `language`.
fn fenced<'a>(page: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn commands(page: &str) -> Vec<String> {
    let page = page.replace("\\\n", " ");
    let indented = page.lines().filter_map(|line| line.strip_prefix("    "));
    let lines = indented.chain(fenced(&page, "sh").flat_map(str::lines)).map(|line| line.trim_start_matches("$ "));
    let is_command = |line: &&str| {
        line.split(' ').find(|word| !word.contains('=')).is_some_and(|program| PROGRAMS.contains(&program))
    };
    lines.filter(is_command).map(str::to_owned).collect()
}

/// The root of the checkout, and the files that stand for a reader's own.
fn furnish(sandbox: &Sandbox) {
    let examples = install::checkout().join("docs/examples");
    for folder in ["docs", "sdk"] {
        Outcome::of(sandbox.command("cp").arg("-rs").arg(install::checkout().join(folder)).arg(".")).succeeds();
    }
    for file in ["image/recipe.json", "image/profile.json", "image/halve.cl", "saxpy/saxpy.cl"] {
        sandbox.write(file.split_once('/').unwrap().1, read(&examples.join(file)));
    }
    for kernel in ["kernel.cl", "blur.cl"] {
        sandbox.write(kernel, read(&examples.join("saxpy/saxpy.cl")));
    }
    let job = |id| json!({"id": id, "recipe": "recipe.json", "profile": "profile.json"});
    sandbox.write_json("script.json", &json!({"jobs": [job("a"), job("b")]}));
    sandbox.write("program.c", include_str!("mli_prof/client.c"));
    sandbox.set_env("PREFIX", install::prefix());
    crate::opencl::use_pocl(sandbox);
}

fn run_commands(sandbox: &Sandbox, commands: &[String]) {
    furnish(sandbox);
    let mut script = "set -ex; PATH=$PREFIX/bin:$PATH\n".to_owned();
    for command in commands {
        script += &match MAY_FAIL.iter().any(|text| command.contains(text)) {
            true => format!("{{ {command}\n}} 2> said || if grep -e \"try '--help'\" said; then exit 1; fi\n"),
            false => format!("{{ {command}\n}} || exit\n"),
        };
    }
    sandbox.tool("bash", ["-c", &script]);
}

fn documents_in_the_text_are_valid(sandbox: &Sandbox) {
    let mut checked = 0;
    for text in pages().iter().map(|page| read(page)) {
        for block in fenced(&text, "json").filter(|block| block.starts_with(['{', '['])) {
            let document: Value = serde_json::from_str(block).unwrap_or_else(|error| panic!("{error}:\n{block}"));
            if ["header", "bindings", "jobs"].iter().any(|key| document.get(key).is_some()) {
                sandbox.write("document.json", block);
                assert_eq!(sandbox.line("check document.json").succeeds().stderr, "", "{block}");
                checked += 1;
            }
        }
    }
    assert!(checked >= 3);
}

/// Readers ignore unknown keys, so a misspelt one shows only by its absence afterwards.
fn survives(written: &Value, read: &Value) -> bool {
    match written {
        Value::Object(keys) => keys.iter().all(|(key, value)| read.get(key).is_some_and(|kept| survives(value, kept))),
        Value::Array(items) => items.iter().enumerate().all(|(at, item)| survives(item, &read[at])),
        _ => written == read,
    }
}

fn the_porting_guide_has_real_keys(_: &Sandbox) {
    let guide = read(&install::checkout().join("docs/porting.md"));
    for block in fenced(&guide, "json") {
        macro_rules! read_as {
            ($($document:ty),*) => { [$(json!(serde_json::from_str::<$document>(block).ok())),*] };
        }
        let readings = read_as!(
            Vec<abi::DeviceInfo>,
            Vec<abi::CompilerInfo>,
            abi::KernelInfo,
            abi::CompileRequest,
            abi::CompileReport
        );
        let written = serde_json::from_str(block).unwrap();
        assert!(readings.iter().any(|reading| survives(&written, reading)), "no document has these keys:\n{block}");
    }
}

/// The keys in the first column of a section's first table.
fn described_keys(section: &str) -> BTreeSet<String> {
    let rows = section.lines().skip_while(|line| !line.starts_with('|')).map_while(|line| line.strip_prefix('|'));
    let first_cells = rows.filter_map(|row| row.split('|').next());
    first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

fn every_key_of_a_plugin_is_described(_: &Sandbox) {
    let keys = |document: Value| BTreeSet::from_iter(document.as_object().unwrap().keys().cloned());
    macro_rules! keys_of {
        ($($document:ident)*) => { BTreeMap::from([$((stringify!($document), keys(json!(abi::$document::default())))),*]) };
    }
    let real = keys_of!(
        DeviceInfo Machine Capabilities Limits MetricSources ExecutableInfo KernelInfo Signature Parameter MarkerSite
        HostInfo ExecutableOptions ListOptions LaunchOptions
        CompilerInfo Described CompileRequest InputInfo Shape CompileReport Remark
    );
    let page = read(&install::checkout().join("docs/plugin-documents.md"));
    let sections: BTreeMap<_, _> = page.split("\n### `").skip(1).filter_map(|text| text.split_once('`')).collect();
    assert_eq!(Vec::from_iter(sections.keys()), Vec::from_iter(real.keys()));
    for (document, keys) in real {
        assert_eq!(described_keys(sections[document]), keys, "the keys of {document}");
    }
}

/// What a link calls each heading of a page.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches(['#', ' ']));
    let is_dropped = |letter: char| !letter.is_alphanumeric() && !"-_".contains(letter);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").replace(is_dropped, "")).collect()
}

fn links_lead_to_files_and_headings(_: &Sandbox) {
    let beside_the_code = ["backends", "tests"].map(|folder| files::under(install::checkout().join(folder))).concat();
    for page in pages().into_iter().chain(beside_the_code.into_iter().filter(|file| file.ends_with("README.md"))) {
        let prose: String = read(&page).split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let leads = target.exists() && (anchor.is_empty() || anchors(&read(&target)).contains(&anchor.into()));
            assert!(leads, "{} links to {link}", page.display());
        }
    }
}

fn published_schemas_are_current(sandbox: &Sandbox) {
    sandbox.write("k.cl", kernmux_e2e::job::RAMP);
    sandbox.line("init k.cl").succeeds();
    for kind in ["recipe", "profile", "script"] {
        let name = format!("{kind}.schema.json");
        let file = install::checkout().join("docs/schemas").join(&name);
        let current = sandbox.line(&format!("schema {kind}")).succeeds();
        if std::env::var_os("KERNMUX_BLESS").is_some() {
            fs::write(&file, &current.stdout).unwrap();
        }
        let published: Value = serde_json::from_str(&read(&file)).unwrap();
        assert!(published == current.json(), "docs/schemas/{name} is stale; run `make generate`");
        if kind != "script" {
            assert!(read(&sandbox.path(&format!("{kind}.json"))).contains(&format!("\"$schema\": \"{name}\"")));
            assert_eq!(sandbox.take_json(&name), published);
        }
    }
}

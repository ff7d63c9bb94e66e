//! `kernmux compile`.

use std::path::Path;
use std::sync::{Arc, Mutex};

use kernmux_runner::internal::{compile_recipe, compile_sources, folder_of, is_kernel_file, package};
use kernmux_runner::{Artifacts, Dialect, Error, Options, Result};
use kernmux_runtime::{Binary, Registry, Snapshots};

use super::job::Inputs;
use crate::args::Compile;
use crate::exit::Exit;
use crate::output;
use crate::supervise::supervised;

/// The target whose stages are listed if none is given.
const DEFAULT_TARGET: &str = "cpu:native";

pub fn execute(flags: &Compile) -> Result<Exit> {
    if flags.list_targets {
        return super::devices::list_targets();
    } else if flags.list_stages {
        return supervised(None, |_| list_stages(&flags.targets));
    }
    let file = flags.output.clone().unwrap_or("-".into());
    output::prepare(&flags.inputs, [&file])?;
    supervised(None, |link| {
        let text = Arc::new(Mutex::new(String::new()));
        let collected = text.clone();
        let collect =
            move |_: &str, snapshot: &str| collected.lock().expect("no panic while locked").push_str(snapshot);
        let mut options = flags.build.options();
        options.overrides.snapshots = flags.snapshot.clone().map(|stage| Snapshots::new(vec![stage], collect));
        let inputs: Vec<_> = flags.inputs.iter().map(|input| input.display().to_string()).collect();
        let task = format!("compiling {} for {}", inputs.join(", "), flags.targets.join(", "));
        let binaries = link.during(task, || build(flags, &options))?;
        binaries.iter().for_each(print_remarks);
        let bytes = match &flags.snapshot {
            Some(stage) => snapshot(stage, &text.lock().expect("no panic while locked"))?,
            None => package(binaries, &file)?,
        };
        output::write(&file, &bytes).map(|()| Exit::Passed)
    })
}

fn list_stages(targets: &[String]) -> Result<Exit> {
    for target in targets.iter().map(String::as_str).chain(targets.is_empty().then_some(DEFAULT_TARGET)) {
        let stages = Registry::global().compiler(target)?.stages();
        let width = stages.iter().map(|stage| stage.name.len()).max().unwrap_or(0);
        let lines: String = stages.iter().map(|stage| format!("{:width$}  {}\n", stage.name, stage.help)).collect();
        output::print_result(&lines)?;
    }
    Ok(Exit::Passed)
}

fn build(flags: &Compile, options: &Options) -> Result<Vec<Binary>> {
    let mut targets = flags.targets.clone();
    let mut seen = std::collections::HashSet::new();
    targets.retain(|target| seen.insert(target.clone()));
    match &flags.inputs[..] {
        [recipe] if !is_kernel_file(recipe, &targets) => {
            let Inputs { documents, artifacts } = Inputs::load(recipe, None, flags.dir.as_deref(), Dialect::Kernmux)?;
            compile_recipe(&documents, &artifacts, &targets, options)
        }
        inputs if let Some(document) = inputs.iter().find(|input| is_json(input)) => {
            Err(Error::input("compile takes source files, or one recipe and no profile").about(document.display()))
        }
        sources => {
            let artifacts = Artifacts::folder(flags.dir.as_deref().unwrap_or(folder_of(&sources[0])));
            compile_sources(sources, &artifacts, &targets, options)
        }
    }
}

fn is_json(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.to_string_lossy().to_lowercase().starts_with("json"))
}

fn print_remarks(binary: &Binary) {
    for remark in &binary.remarks {
        let line = remark.line.map(|line| format!(", line {line}")).unwrap_or_default();
        output::print(&format_args!("{}: {}{line}: {}\n", binary.target, remark.kernel, remark.message));
    }
}

fn snapshot(stage: &str, text: &str) -> Result<Vec<u8>> {
    if text.is_empty() {
        return Err(Error::input(format!("this compilation does not pass through the stage `{stage}`")));
    }
    Ok(text.into())
}

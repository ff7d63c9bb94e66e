//! `kernmux compile`.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use kernmux_runner::{Dialect, Error, Options, Quiet, Result, compile_recipe, split_options};
use kernmux_runtime::{Binary, BuildOptions, Kmx, Registry, Snapshots, Source};

use super::job::{Inputs, is_kernel_file};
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
    refuse_to_overwrite(&flags.inputs, &file)?;
    output::prepare([&file])?;
    supervised(None, |_| {
        let text = Arc::new(Mutex::new(String::new()));
        let collected = text.clone();
        let collect =
            move |_: &str, snapshot: &str| collected.lock().expect("no panic while locked").push_str(snapshot);
        let snapshots = flags.snapshot.clone().map(|stage| Snapshots::new(vec![stage], collect));
        let binaries = build(flags, Options { snapshots, ..flags.build.options() })?;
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
        stages.iter().for_each(|stage| output::print(&format_args!("{:width$}  {}\n", stage.name, stage.help)));
    }
    Ok(Exit::Passed)
}

fn refuse_to_overwrite(inputs: &[PathBuf], file: &Path) -> Result<()> {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    if identity(file).is_some() && inputs.iter().any(|input| identity(input) == identity(file)) {
        return Err(Error::input("the output would replace an input").about(file.display()));
    }
    Ok(())
}

fn build(flags: &Compile, options: Options) -> Result<Vec<Binary>> {
    let mut targets = flags.targets.clone();
    let mut seen = std::collections::HashSet::new();
    targets.retain(|target| seen.insert(target.clone()));
    if let [recipe] = &flags.inputs[..]
        && !is_kernel_file(recipe)
    {
        let Inputs { documents, artifacts } = Inputs::load(recipe, None, flags.dir.as_deref(), Dialect::Kernmux)?;
        return Ok(Kmx::from_bytes(&compile_recipe(&documents, &artifacts, &targets, &options, &Quiet)?)?.binaries);
    }
    let sources = flags.inputs.iter().map(|input| Source::read(input)).collect::<Result<Vec<_>, _>>()?;
    let folder = flags.dir.as_deref().unwrap_or(output::folder_of(&flags.inputs[0]));
    let options = BuildOptions {
        options: split_options(&options.compile_options)?,
        folder: std::path::absolute(folder).ok(),
        snapshots: options.snapshots,
        ..BuildOptions::default()
    };
    let compilers = targets.iter().map(|target| Registry::global().compiler(target)).collect::<Result<Vec<_>, _>>()?;
    compilers.iter().map(|compiler| Ok(compiler.build(&sources, &options)?)).collect()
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

/// A `.kmx` file, or a plain SPIR-V module.
fn package(mut binaries: Vec<Binary>, file: &Path) -> Result<Vec<u8>> {
    if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv")) {
        return Ok(Kmx { binaries }.to_bytes());
    }
    match binaries.pop() {
        Some(only) if binaries.is_empty() && only.target == "spirv" => Ok(only.bytes),
        _ => Err(Error::input("a .spv file holds one program for `--target spirv`; use .kmx").about(file.display())),
    }
}

//! `ocloc`, Intel's offline compiler.

use std::path::Path;

use kernmux_cm::{Input, explain_log, is_spirv, zebin};
use kernmux_sdk::Result;

use super::tool::{Tool, Workshop};

/// Lines of its output that tell a user nothing.
const CHATTER: [&str; 7] = [
    "Auto-detected target",
    "Build failed with",
    "Build succeeded",
    "Command was:",
    "Compilation from IR",
    "Linker execution has succeeded",
    "Warning: Deprecated device name",
];

pub fn find() -> Option<Tool> {
    Tool::find("ocloc", "KERNMUX_OCLOC")
}

/// The devices that it compiles for. They differ between versions, and only its help lists them.
pub fn devices(ocloc: &Tool) -> Vec<String> {
    match ocloc.run(Path::new("/"), &["compile", "--help"]) {
        Ok((_, help)) => parse_devices(&help),
        Err(error) => {
            log::warn!("{error}");
            Vec::new()
        }
    }
}

fn parse_devices(help: &str) -> Vec<String> {
    let is_family = |name: &str| name.starts_with("gen") || (name.starts_with("xe") && !name.contains('_'));
    let lists = help.lines().filter_map(|line| line.trim().strip_prefix("<device_type> can be:"));
    let mut names = Vec::new();
    for name in lists.flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()) {
        if !(name.is_empty() || name.contains(' ') || is_family(&name) || names.contains(&name)) {
            names.push(name);
        }
    }
    names
}

/// One compilation, which may take several runs.
struct Session<'a> {
    ocloc: &'a Tool,
    device: &'a str,
    workshop: Workshop,
    log: &'a mut String,
}

/// Compiles and links `inputs` into a zebin, and adds warnings to `log`.
pub fn build(ocloc: &Tool, device: &str, inputs: &[Input], log: &mut String) -> Result<Vec<u8>> {
    let mut session = Session { ocloc, device, workshop: Workshop::new()?, log };
    match inputs {
        [input] => session.compile(input, "binary", &[])?,
        _ => session.link(inputs, "binary")?,
    }
    let binary = session.workshop.outputs("binary").find(|bytes| zebin::is_gpu_binary(bytes));
    binary.ok_or_else(|| inputs[0].without_kernels())
}

impl Session<'_> {
    fn run(&mut self, name: &str, arguments: &[&str]) -> Result<()> {
        let (status, output) = self.ocloc.run(self.workshop.path(), arguments)?;
        let useful = output.lines().filter(|line| !CHATTER.iter().any(|start| line.starts_with(start)));
        let output = useful.collect::<Vec<_>>().join("\n");
        if !status.success() {
            let crashed = status.code().is_none() || output.trim().is_empty();
            let log = if crashed { format!("{output}\nocloc ended with {status}") } else { output };
            return Err(explain_log(name, &log));
        }
        if !output.trim().is_empty() {
            *self.log += &format!("{}\n", output.trim());
        }
        Ok(())
    }

    /// Runs `ocloc compile` on a file of the workshop.
    fn translate(&mut self, input: &Input, file: &str, output: &str, flags: &[&str]) -> Result<()> {
        let (options, device) = (input.option_string()?, self.device);
        let common = ["compile", "-device", device, "--format", "zebin", "-file", file, "-output", output];
        let options: &[&str] = if options.is_empty() { &[] } else { &["-options", &options] };
        self.run(&input.name, &[&common[..], &["-output_no_suffix"], options, flags].concat())
    }

    fn compile(&mut self, input: &Input, output: &str, flags: &[&str]) -> Result<()> {
        self.workshop.write("input", &input.bytes)?;
        let kind: &[&str] = if input.language.is_source() { &[] } else { &["-spirv_input"] };
        self.translate(input, "input", output, &[kind, flags].concat())
    }

    fn link(&mut self, inputs: &[Input], output: &str) -> Result<()> {
        let mut arguments = ["link", "-out_format", "LLVM_BC", "-out", "linked"].map(String::from).to_vec();
        for (index, input) in inputs.iter().enumerate() {
            let (stem, part) = (format!("unit{index}-"), format!("part{index}.spv"));
            if input.language.is_source() {
                self.compile(input, &stem, &["-spv_only"])?;
            }
            let compiled = self.workshop.outputs(&stem).find(|bytes| is_spirv(bytes));
            self.workshop.write(&part, compiled.as_ref().unwrap_or(&input.bytes))?;
            arguments.extend(["-file".into(), part]);
        }
        let names: Vec<&str> = inputs.iter().map(|input| input.name.as_str()).collect();
        self.run(&names.join(" with "), &arguments.iter().map(String::as_str).collect::<Vec<_>>())?;
        self.translate(&inputs[0], "linked", output, &["-llvm_input"])
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_help_gives_devices_and_not_families() {
        let help = "  -device <device_type>  Target device.
              <device_type> can be: skl, adl-s, dg2, gen9, xe, xe-hpg, version  or hexadecimal value with 0x prefix
              <device_type> can be: xe_hp_sdv, dg2";
        assert_eq!(super::parse_devices(help), ["skl", "adl-s", "dg2", "xe_hp_sdv"]);
    }
}

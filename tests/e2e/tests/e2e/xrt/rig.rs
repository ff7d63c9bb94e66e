//! Runs jobs on the rig, and writes them briefly.

use std::path::PathBuf;
use std::process::Command;

use kernmux_e2e::needs::Need;
use kernmux_e2e::{Outcome, Sandbox, Value, install, job, json};

/// Makes each command copy its first buffer to its second.
pub const COPY: (&str, &str) = ("FAKE_NPU_COPY", "0,1");

pub fn folder() -> PathBuf {
    std::env::var_os("KERNMUX_XRT_RIG").map_or_else(|| install::target_dir().join("xrt-rig"), PathBuf::from)
}

pub fn need() -> Need {
    Need::new(folder().join("ready").exists(), format!("no XRT rig: run tests/xrt/setup {}", folder().display()))
}

/// A sandbox that holds the fixture's binaries and job.
pub struct Rig<'a>(pub &'a Sandbox);

impl<'a> Rig<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        for entry in folder().join("fixture").read_dir().unwrap().map(Result::unwrap) {
            sandbox.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
        Rig(sandbox)
    }

    pub fn with_job(sandbox: &'a Sandbox, recipe: &Value, profile: &Value) -> Self {
        let rig = Rig::new(sandbox);
        sandbox.write_json("recipe.json", recipe);
        sandbox.write_json("profile.json", profile);
        rig
    }

    /// `program`, with the stand-in tracing its commands and given `settings`.
    pub fn command(&self, program: impl Into<PathBuf>, settings: &[(&str, &str)]) -> Command {
        let mut command = self.0.command(install::checkout().join("tests/xrt/with-npu"));
        command.arg(folder()).arg(program.into()).env("FAKE_NPU_TRACE", "1").envs(settings.iter().copied());
        command.env_remove("KERNMUX_XRT_LIBRARY");
        command
    }

    /// `kernmux` with the words of `line`.
    #[track_caller]
    pub fn kernmux(&self, settings: &[(&str, &str)], line: &str) -> Outcome {
        Outcome::of(self.command(install::kernmux(), settings).args(line.split_whitespace()))
    }

    /// `kernmux run` on the job.
    #[track_caller]
    pub fn run(&self, settings: &[(&str, &str)], flags: &str) -> Outcome {
        self.kernmux(settings, &format!("run recipe.json profile.json {flags}"))
    }
}

/// What reached the stand-in. Buffers are numbered by first use, since the order of allocation is a runner's own.
pub fn commands(outcome: &Outcome) -> Vec<String> {
    let mut seen: Vec<String> = Vec::new();
    let mut renumber = |word: &str| {
        let Some((slot, rest)) = word.split_once("=bo") else { return word.to_owned() };
        let (handle, rest) = rest.split_once('+').unwrap();
        if !seen.iter().any(|known| known == handle) {
            seen.push(handle.into());
        }
        format!("{slot}=bo{}+{rest}", seen.iter().position(|known| known == handle).unwrap())
    };
    let lines = outcome.stderr.lines().filter_map(|line| line.strip_prefix("npu: "));
    lines.map(|line| line.split(' ').map(&mut renumber).collect::<Vec<_>>().join(" ")).collect()
}

/// A run of the xclbin's kernel, from one buffer to another.
pub fn copy(from: &str, to: &str) -> Value {
    json!({
        "name": "DPU",
        "constants": [{"argidx": 0, "type": "int", "value": 3}],
        "arguments": [{"argidx": 3, "name": from}, {"argidx": 4, "name": to}],
    })
}

/// A recipe over the xclbin, with the buffers `in` and `out`; `resources` replaces some of its resources.
pub fn recipe(resources: Value, runs: &[Value]) -> Value {
    let usual = json!({
        "buffers": [{"name": "in", "type": "input"}, {"name": "out", "type": "output"}],
        "kernels": [{"name": "DPU"}],
    });
    json!({"header": {"xclbin": "npu.xclbin"}, "resources": job::with(usual, resources), "execution": {"runs": runs}})
}

/// Resources in which data goes from `in` through `middle` to `out`.
pub fn three_buffers() -> Value {
    json!({"buffers": [
        {"name": "in", "type": "input"},
        {"name": "middle", "type": "internal", "size": 64},
        {"name": "out", "type": "output"},
    ]})
}

/// A recipe that copies from `in` to `middle` in one context, and on to `out` in another.
pub fn two_contexts() -> Value {
    let resources = json!({
        "hwctxs": [
            {"name": "a", "xclbin": "npu.xclbin", "qos": {"gops": 1}},
            {"name": "b", "xclbin": "npu.xclbin", "qos": {"fps": 2}},
        ],
        "kernels": [{"name": "ka", "instance": "DPU", "hwctx": "a"}, {"name": "kb", "instance": "DPU", "hwctx": "b"}],
    });
    let on = |kernel, run| job::with(run, json!({"name": format!("run_{kernel}"), "kernel": kernel}));
    let runs = [on("ka", copy("in", "middle")), on("kb", copy("middle", "out"))];
    let mut recipe = recipe(job::with(three_buffers(), resources), &runs);
    recipe.as_object_mut().unwrap().remove("header");
    recipe
}

/// A profile that fills `in` and can check `out` against it, with the keys of `extra`.
pub fn profile(extra: Value) -> Value {
    let bindings = json!([
        {"name": "in", "size": 64, "init": {"stride": 8, "value": 0x0807_0605_0403_0201_u64}},
        {"name": "out", "size": 64, "validate": {"name": "in"}},
    ]);
    job::with(json!({"bindings": bindings}), extra)
}

/// The same, with one execution.
pub fn executing(execution: Value) -> Value {
    profile(json!({"executions": [execution]}))
}

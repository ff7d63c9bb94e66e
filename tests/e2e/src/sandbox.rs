//! One test's folder, and the ways to call kernmux in it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::{handle_guard, install, job};

/// Ends a command that hangs. It is far above what any test needs, so that a busy machine fails none.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Variables of whoever runs the tests, which would change what is tested or what it says.
const OWN_SETTINGS: &[&str] =
    &["KERNMUX_CACHE_MIB", "KERNMUX_CODEGEN", "KERNMUX_LOG", "KERNMUX_PLUGIN_PATH", "SLURM_ARRAY_TASK_ID"];

/// An empty working folder, with a cache and a user plugin folder of its own.
pub struct Sandbox {
    root: TempDir,
    variables: Mutex<BTreeMap<String, OsString>>,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let sandbox = Self { root: TempDir::with_prefix("kmx-").expect("a folder"), variables: Mutex::default() };
        fs::create_dir(sandbox.path("")).expect("a working folder");
        sandbox.set_env("KERNMUX_CACHE_DIR", sandbox.cache());
        sandbox.set_env("XDG_DATA_HOME", sandbox.root.path().join("data"));
        if std::env::var_os(handle_guard::EVERYWHERE).is_some() {
            sandbox.guard_handles();
        }
        sandbox
    }

    /// The full path of `name` in the working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("job").join(name)
    }

    /// The binary cache.
    pub fn cache(&self) -> PathBuf {
        self.root.path().join("cache")
    }

    /// Sets a variable for every later command.
    pub fn set_env(&self, name: &str, value: impl AsRef<OsStr>) {
        self.variables.lock().unwrap().insert(name.into(), value.as_ref().into());
    }

    /// Writes a file, making its folder, and returns its full path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, content)).expect("a writable folder");
        path
    }

    /// Writes a JSON file.
    pub fn write_json(&self, name: &str, document: &Value) -> PathBuf {
        self.write(name, format!("{document:#}"))
    }

    /// Writes a shell script that can be run.
    pub fn write_script(&self, name: &str, lines: &str) -> PathBuf {
        let path = self.write(name, format!("#!/bin/sh\n{lines}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).expect("our own file");
        path
    }

    /// Reads an output and deletes it, so that a later command cannot pass on a stale file.
    #[track_caller]
    pub fn take(&self, name: &str) -> Vec<u8> {
        let content = fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name} was not written: {error}"));
        fs::remove_file(self.path(name)).expect("a writable folder");
        content
    }

    /// [`Self::take`] for a JSON file.
    #[track_caller]
    pub fn take_json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.take(name)).unwrap_or_else(|error| panic!("{name} is not JSON: {error}"))
    }

    /// Writes `k.cl`, `recipe.json` and `profile.json`.
    pub fn job(&self, source: &str, runs: &[Value], bindings: &[Value], executions: &[Value]) {
        self.write("k.cl", source);
        self.write_json("recipe.json", &job::recipe("k.cl", runs));
        self.write_json("profile.json", &job::profile(bindings, executions));
    }

    /// A command for any program, set to run in this sandbox. Pass it to [`Outcome::of`].
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in OWN_SETTINGS {
            command.env_remove(name);
        }
        command.current_dir(self.path("")).envs(self.variables.lock().unwrap().iter()).stdin(Stdio::null());
        command
    }

    /// Runs another program, which must succeed.
    #[track_caller]
    pub fn tool(&self, program: impl AsRef<OsStr>, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
        Outcome::of(self.command(program).args(arguments)).succeeds()
    }

    /// Runs kernmux.
    #[track_caller]
    pub fn kernmux(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command(install::kernmux()).args(arguments))
    }

    /// Runs kernmux with the words of `line`, which is split at spaces.
    #[track_caller]
    pub fn line(&self, line: &str) -> Outcome {
        self.kernmux(&line.split_whitespace().collect::<Vec<_>>())
    }

    /// Runs `kernmux run recipe.json profile.json`.
    #[track_caller]
    pub fn run(&self, flags: &[&str]) -> Outcome {
        self.kernmux(&[&["run", "recipe.json", "profile.json"], flags].concat())
    }

    /// Runs the job, which must pass, and returns its report.
    #[track_caller]
    pub fn report(&self, flags: &[&str]) -> Value {
        self.run(&[flags, &["--report", "-"]].concat()).succeeds().json()
    }

    /// Runs the job, which must pass, and returns what `buffer` holds afterwards.
    #[track_caller]
    pub fn saved<T: bytemuck::Pod>(&self, buffer: &str, flags: &[&str]) -> Vec<T> {
        self.run(&[flags, &["--save", &format!("{buffer}=saved.bin")]].concat()).succeeds();
        bytemuck::pod_collect_to_vec(&self.take("saved.bin"))
    }
}

/// What a command did. Its checks panic with the command and its messages.
#[derive(Debug)]
pub struct Outcome {
    /// The exit code.
    pub code: i32,
    /// What it wrote to stdout.
    pub stdout: String,
    /// What it wrote to stderr.
    pub stderr: String,
    command: String,
}

impl Outcome {
    /// Runs `command` to its end. Panics if it hangs or dies of a signal.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let text = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().expect("a temporary file"));
        command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start `{text}`: {error}"));
        let start = Instant::now();
        while child.try_wait().unwrap().is_none() && start.elapsed() < TIME_LIMIT {
            std::thread::sleep(Duration::from_millis(5));
        }
        child.kill().expect("our own child");
        let status = child.wait().unwrap();
        let (stdout, stderr) = (contents(stdout), contents(stderr));
        let Some(code) = status.code() else { panic!("`{text}` hung or crashed ({status}):\n{stderr}") };
        Self { code, stdout, stderr, command: text }
    }

    /// Requires exit code 0.
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// Requires this exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "exit code of `{}`:\n{}{}", self.command, self.stdout, self.stderr);
        self
    }

    /// Requires `text` on stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{}` does not say {text:?}:\n{}", self.command, self.stderr);
        self
    }

    /// Requires `text` on stdout.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "`{}` does not print {text:?}:\n{}", self.command, self.stdout);
        self
    }

    /// Stdout, which must be one JSON document.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("`{}` did not print JSON: {error}\n{}", self.command, self.stdout))
    }
}

fn contents(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("a readable temporary file");
    String::from_utf8_lossy(&bytes).into_owned()
}

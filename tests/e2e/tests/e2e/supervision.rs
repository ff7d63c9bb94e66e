//! Kernels that fault or hang, and commands that are interrupted.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use kernmux_e2e::job::{TICK, filled, launch, with, zeros};
use kernmux_e2e::{Sandbox, Trial, install, json, needs, trials};

use crate::samples::tick;

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        a_fault_names_the_run_the_kernel_and_the_cause,
        an_overrun_or_an_underrun_names_the_buffer,
        a_timeout_names_the_kernel,
        an_interruption_names_the_kernel_and_keeps_the_old_report,
        a_kill_takes_the_compiler_with_it,
    ];
    all.extend(needs::program("script").gate(trials![a_terminal_gets_a_progress_bar]));
    all
}

/// A job whose second run is `second`, between two sound ones.
fn job_around(sandbox: &Sandbox, body: &str, value: u64) {
    let source = format!("{TICK}kernel void wild(volatile global ulong *data) {{ {body} }}");
    let sound = launch("tick", &[1], &[json!("ticks")]);
    let runs = [sound.clone(), with(launch("wild", &[1], &[json!("data")]), json!({"name": "second"})), sound];
    sandbox.job(&source, &runs, &[zeros("ticks", "i32", 1), filled("data", "u64", [value])], &[]);
}

fn a_fault_names_the_run_the_kernel_and_the_cause(sandbox: &Sandbox) {
    job_around(sandbox, "*(volatile global int *)*data = 1;", 64);
    sandbox.run(&[]).exits(3).says("run 1 `second` (kernel `wild`)").says("0x40").says("null pointer");
    sandbox.line("--recipe recipe.json --profile profile.json").exits(1).says("wild");
    sandbox.line("compare recipe.json profile.json").exits(3).says("`second` of A");
}

fn an_overrun_or_an_underrun_names_the_buffer(sandbox: &Sandbox) {
    job_around(sandbox, "data[*data] = 1;", 1001);
    sandbox.run(&[]).exits(3).says("8000 bytes past the end of buffer `data`");
    job_around(sandbox, "*(data - *data) = 1;", 1000);
    sandbox.run(&[]).exits(3).says("8000 bytes before the start of buffer `data`");
}

fn a_timeout_names_the_kernel(sandbox: &Sandbox) {
    job_around(sandbox, "while (*data == 0) {}", 1);
    // This also fills the cache, so that the short limit need not cover a compilation.
    sandbox.run(&["--timeout", "500"]).succeeds();
    job_around(sandbox, "while (*data == 0) {}", 0);
    sandbox.run(&["--timeout", "2"]).exits(3).says("`second` (kernel `wild`): timed out after 2 s");
}

/// Starts the job, and waits for the first line on its stdout.
fn start(sandbox: &Sandbox, flags: &[&str]) -> Child {
    let mut command = sandbox.command(install::kernmux());
    command.args(["run", "recipe.json", "profile.json"]).args(flags).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap() > 0);
    child
}

/// Signals the command. Its pipes close only when every process that it started has ended too.
fn signal(mut child: Child, number: i32) -> String {
    // SAFETY: the child has not been waited for, so the number is still its own.
    unsafe { libc::kill(child.id() as i32, number) };
    let mut stderr = String::new();
    child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.signal(), Some(number), "{stderr}");
    stderr
}

fn an_interruption_names_the_kernel_and_keeps_the_old_report(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[]);
    sandbox.write("k.cl", r#"kernel void tick(volatile global int *ticks) { printf("begun\n"); while (!*ticks) {} }"#);
    sandbox.write("report.json", "old");
    let child = start(sandbox, &["--report", "report.json", "--timeout", "300"]);
    let said = signal(child, libc::SIGTERM);
    assert!(said.contains("interrupted by SIGTERM in run 0 (kernel `tick`)"), "{said}");
    assert_eq!(sandbox.take("report.json"), b"old");
}

fn a_kill_takes_the_compiler_with_it(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[]);
    // A compiler that records its process id, writes a line to the worker's stdout, and then takes minutes.
    let record = format!("echo $$ > '{}'", sandbox.path("pid").display());
    let slow = sandbox.write_script("slow", &format!("{record}\necho begun > /proc/$PPID/fd/1\nexec sleep 300"));
    sandbox.set_env("KERNMUX_CODEGEN", &slow);
    signal(start(sandbox, &[]), libc::SIGKILL);
    let stat = format!("/proc/{}/stat", String::from_utf8(sandbox.take("pid")).unwrap().trim());
    let is_gone = || !fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z"));
    assert!((0..500).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        is_gone()
    }));
}

fn a_terminal_gets_a_progress_bar(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[json!({"name": "slow", "iterations": 10, "iteration": {"sleep": 60}})]);
    assert_eq!(sandbox.run(&[]).succeeds().stderr, "");
    let line = format!("'{}' run recipe.json profile.json", install::kernmux().display());
    sandbox.set_env("TERM", "xterm");
    sandbox.tool("script", ["-qec", &line, "/dev/null"]).prints("slow [").prints("/10");
}

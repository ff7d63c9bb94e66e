//! Kills, full disks and read-only folders lose nothing.

use std::fs;
use std::io::Read;
use std::process::Stdio;
use std::time::Instant;

use kernmux_e2e::{Outcome, Sandbox, Trial, install, needs, trials};

use crate::samples::ramp;

pub fn trials() -> Vec<Trial> {
    let mut all = trials![a_signal_at_any_moment_leaves_whole_files_and_no_process];
    all.extend(needs::private_mounts().gate(trials![
        a_full_disk_keeps_the_old_report_and_the_result,
        an_old_report_on_a_read_only_disk_is_refused_first,
        a_write_protected_report_is_kept,
        a_full_disk_under_the_cache_only_costs_time,
        a_read_only_cache_serves_what_it_has,
    ]));
    all
}

fn a_signal_at_any_moment_leaves_whole_files_and_no_process(sandbox: &Sandbox) {
    const MOMENTS: u32 = 8;
    ramp(sandbox);
    let start = Instant::now();
    sandbox.run(&["--report", "report.json"]).succeeds();
    let whole_run = start.elapsed();
    for moment in 1..=MOMENTS {
        let step = format!("-DSTEP={}", 10 + moment);
        let mut command = sandbox.command(install::kernmux());
        command.args(["run", "recipe.json", "profile.json", "--report", "report.json", "--options", &step]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(whole_run * moment / MOMENTS);
        // SAFETY: the child has not been waited for, so the number is still its own.
        unsafe { libc::kill(child.id() as i32, [libc::SIGINT, libc::SIGKILL][moment as usize % 2]) };
        // The pipe closes only when the worker has ended too.
        child.stderr.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
        child.wait().unwrap();
        assert_eq!(sandbox.take_json("report.json")["report_version"], 1);
        assert_eq!(sandbox.saved::<u32>("out", &["--options", &step, "--report", "report.json"])[1], 11 + moment);
    }
}

/// Runs `script` with a small disk of its own at `disk`. In it, `job` runs the job and `fill` takes all free room.
fn with_disk(sandbox: &Sandbox, script: &str) -> Outcome {
    ramp(sandbox);
    fs::create_dir(sandbox.path("disk")).unwrap();
    let start = r#"set -e
        mount -t tmpfs -o size=1m disk disk
        job() { "$0" run recipe.json profile.json "$@"; }
        fill() { ! cat /dev/zero > disk/filler 2> /dev/null; }"#;
    let script = format!("{start}\n{script}");
    Outcome::of(sandbox.command("unshare").args(["-rm", "sh", "-c", &script]).arg(install::kernmux())).succeeds()
}

fn a_full_disk_keeps_the_old_report_and_the_result(sandbox: &Sandbox) {
    let script = r#"echo old > disk/report.json; fill
        job --report disk/report.json --save out=out.bin || echo "code $?"
        echo "kept:" $(cat disk/report.json) in $(ls -A disk)."#;
    let outcome = with_disk(sandbox, script);
    outcome.says("disk/report.json: No space left").prints("code 2").prints("kept: old in filler report.json.");
    assert_eq!(sandbox.take("out.bin").len(), 16);
}

fn an_old_report_on_a_read_only_disk_is_refused_first(sandbox: &Sandbox) {
    let script = r#"echo old > disk/report.json; mount -o remount,ro,bind disk
        job --report disk/report.json || echo "code $?""#;
    assert_eq!(with_disk(sandbox, script).says("Read-only").stdout, "code 2\n");
}

fn a_write_protected_report_is_kept(sandbox: &Sandbox) {
    // Root may write anything, so the job runs as an ordinary user who owns the file.
    let script = r#"echo old > disk/report.json; chmod a-w disk/report.json
        unshare --map-user=1 --map-group=1 "$0" run recipe.json profile.json --report disk/report.json || echo "code $?"
        cat disk/report.json"#;
    assert_eq!(with_disk(sandbox, script).says("Permission denied").stdout, "code 2\nold\n");
}

fn a_full_disk_under_the_cache_only_costs_time(sandbox: &Sandbox) {
    let script = r#"export KERNMUX_CACHE_DIR=$PWD/disk/cache TMPDIR=$PWD/disk; fill
        job --save out=out.bin
        echo "left: $(find disk -type f)." "#;
    with_disk(sandbox, script).prints("left: disk/filler.");
    assert_eq!(sandbox.take("out.bin")[12], 10);
}

fn a_read_only_cache_serves_what_it_has(sandbox: &Sandbox) {
    let script = r#"export KERNMUX_CACHE_DIR=$PWD/disk KERNMUX_LOG=info
        job 2> /dev/null
        mount -o remount,ro,bind disk
        job --save out=warm.bin 2> warm.log
        job --save out=cold.bin --options -DSTEP=5"#;
    with_disk(sandbox, script).says("compiling").says("cannot write to the cache");
    assert!(!String::from_utf8(sandbox.take("warm.log")).unwrap().contains("compiling"));
    assert_eq!([sandbox.take("warm.bin")[4], sandbox.take("cold.bin")[4]], [4, 6]);
}

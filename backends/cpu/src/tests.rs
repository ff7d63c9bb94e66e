//! The runtime half alone, on a hand-written binary that keeps the compiler's contract.

use std::process::Command as Process;
use std::sync::Arc;
use std::time::Duration;

use kernmux_codegen_client::cpu_binary::{FORMAT_VERSION, KernelEntry, Manifest};
use kernmux_codegen_client::cpu_machine;
use kernmux_sdk::json::{ExecutableOptions, LaunchOptions, ListOptions};
use kernmux_sdk::{
    Argument, Backend, BufferRange, BufferRequest, Command, Commands, Device, Launch, MemoryKind, NdRange, Progress,
    Span, Status,
};

use crate::device::{CpuBackend, CpuDevice};

type Kernel = Arc<<CpuDevice as Device>::Kernel>;

const SOURCE: &str = r#"
    #define ENTRY(name) void name(void *launch, volatile int **cells, char *scratch, long first, long end)
    ENTRY(add) { for (long i = first; i < end; i++) (*cells)[i] += STEP; }
    ENTRY(await) { while (!**cells) {} }
    ENTRY(deep) { volatile int big[8 << 20]; big[0] = 7; (*cells)[first] = big[0]; }
    __attribute__((section(".kernmux"), used)) const char manifest[] = MANIFEST;
"#;

fn manifest() -> Manifest {
    let kernel = |name: &str| KernelEntry {
        name: name.to_owned(),
        symbol: name.to_owned(),
        argument_offsets: vec![0],
        argument_bytes: 8,
        width: 1,
        ..KernelEntry::default()
    };
    let kernels = ["add", "await", "deep"].map(kernel).into();
    Manifest { version: FORMAT_VERSION, machine: cpu_machine::native(), kernels }
}

fn binary(step: i32, manifest: &Manifest) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.c"), SOURCE).unwrap();
    let defines = [format!("-DSTEP={step}"), format!("-DMANIFEST={:?}", serde_json::to_string(manifest).unwrap())];
    let flags = ["-O1", "-shared", "-fPIC", "-nostdlib", "-fno-stack-protector", "k.c", "-o", "k.so"];
    assert!(Process::new("cc").current_dir(&folder).args(flags).args(defines).status().unwrap().success());
    std::fs::read(folder.path().join("k.so")).unwrap()
}

fn kernel(device: &CpuDevice, name: &str, step: i32) -> Kernel {
    let executable = device.create_executable(&[&binary(step, &manifest())], &ExecutableOptions::default()).unwrap();
    Arc::new(device.create_kernel(&Arc::new(executable), name, &[]).unwrap().0)
}

fn cells(device: &CpuDevice, count: u64) -> BufferRange<CpuDevice> {
    let request = BufferRequest { size: count * 4, kind: MemoryKind::DEVICE, host_memory: None, executable: None };
    BufferRange { buffer: Arc::new(device.create_buffer(request).unwrap()), offset: 0, size: count * 4 }
}

fn again(range: &BufferRange<CpuDevice>) -> BufferRange<CpuDevice> {
    BufferRange { buffer: Arc::clone(&range.buffer), ..*range }
}

fn read(device: &CpuDevice, range: &BufferRange<CpuDevice>) -> Vec<i32> {
    let start = device.mapping(&range.buffer).unwrap().cast().as_ptr();
    // SAFETY: the range is a whole buffer, which no list is using.
    unsafe { std::slice::from_raw_parts(start, range.size as usize / 4) }.to_vec()
}

/// One work-group for each cell.
fn launch(kernel: &Kernel, cells: &BufferRange<CpuDevice>) -> Command<CpuDevice> {
    Command::Launch(Launch {
        kernel: Arc::clone(kernel),
        range: NdRange { dimensions: 1, global: [cells.size / 4, 1, 1], local: [1; 3], offset: [0; 3] },
        arguments: vec![Argument::Buffer(again(cells))],
        options: LaunchOptions::default(),
        progress: Progress::default(),
    })
}

#[test]
fn a_list_runs_in_order_and_replays_with_new_arguments() {
    let device = CpuBackend::open(0).unwrap();
    let [first, second] = [0; 2].map(|_| cells(&device, 100_003));
    let commands = vec![
        Command::Fill { destination: again(&first), pattern: 5_i32.to_ne_bytes().into() },
        launch(&kernel(&device, "add", 1), &first),
        Command::Copy { source: again(&first), destination: again(&second) },
        launch(&kernel(&device, "add", 10), &second),
    ];
    let mut list = device.create_commands(commands, &ListOptions { timed: true, ..ListOptions::default() }).unwrap();
    list.run(&device).unwrap();
    assert!(read(&device, &second).iter().all(|&cell| cell == 16));

    list.update_arguments(&device, 3, vec![Argument::Buffer(again(&first))]).unwrap();
    list.submit(&device).unwrap();
    assert!(list.wait(&device, None).unwrap());
    assert_eq!((read(&device, &first), read(&device, &second)), (vec![16; 100_003], vec![6; 100_003]));

    let mut spans = [Span::default(); 4];
    list.read_spans(&device, &mut spans).unwrap();
    assert!(spans.windows(2).all(|pair| pair[0].start_ns < pair[0].end_ns && pair[0].end_ns <= pair[1].start_ns));
}

#[test]
fn submit_returns_while_the_kernel_runs() {
    let device = CpuBackend::open(0).unwrap();
    let flag = cells(&device, 1);
    let commands = vec![launch(&kernel(&device, "await", 0), &flag)];
    let mut list = device.create_commands(commands, &ListOptions::default()).unwrap();
    list.submit(&device).unwrap();
    assert!(!list.wait(&device, Some(Duration::from_millis(2))).unwrap());
    // SAFETY: the kernel reads this cell as volatile.
    unsafe { device.mapping(&flag.buffer).unwrap().cast::<i32>().write_volatile(1) };
    assert!(list.wait(&device, Some(Duration::from_secs(600))).unwrap());
}

#[test]
fn a_kernel_may_need_more_stack_than_its_caller_has() {
    let device = CpuBackend::open(0).unwrap();
    let out = cells(&device, 1);
    let commands = vec![launch(&kernel(&device, "deep", 0), &out)];
    device.create_commands(commands, &ListOptions::default()).unwrap().run(&device).unwrap();
    assert_eq!(read(&device, &out), [7]);
}

#[test]
fn a_foreign_binary_is_refused_with_the_cause() {
    let device = CpuBackend::open(0).unwrap();
    let mut demanding = manifest();
    demanding.machine.features.push("warp-drive".to_owned());
    let whole = binary(0, &manifest());
    for (binary, cause) in [
        (binary(0, &demanding), "warp-drive"),
        (binary(0, &Manifest { version: 999, ..manifest() }), "format 999"),
        (whole[..whole.len() / 2].to_vec(), "not a kernmux CPU binary"),
    ] {
        let error = device.create_executable(&[&binary], &ExecutableOptions::default()).err().unwrap();
        assert!(error.status == Status::INVALID_BINARY && error.message.contains(cause), "{error}");
    }
}

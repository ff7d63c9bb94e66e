//! Runs the output of a cross compiler under `qemu-user`.
//!
//! There is no foreign C library here, so the test plays runtime and dynamic loader: it lays out the binary, the
//! buffers and the launches as one memory image, which `loader.c` runs.

use std::fs::File;

use kernmux_codegen_client::cpu_binary::{
    KernelEntry, Launch, MANIFEST_SECTION, Manifest, SCRATCH_SLACK, choose_local_size,
};
use kernmux_e2e::Sandbox;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, RelocationTarget};

use super::processor::Job;

const BASE: u64 = 0x1000_0000;
const PAGE: usize = 4096;
/// Room at the start of the image for the list of calls.
const CALL_LIST_BYTES: usize = 16 * PAGE;

/// A processor that QEMU emulates. The model has no more than the target may assume.
pub struct Emulator {
    pub target: &'static str,
    pub architecture: &'static str,
    pub model: &'static str,
}

struct Image(Vec<u8>);

impl Image {
    /// Appends `bytes` on a new page, and returns their address.
    fn place(&mut self, bytes: &[u8]) -> u64 {
        let start = self.0.len().next_multiple_of(PAGE);
        self.0.resize(start, 0);
        self.0.extend(bytes);
        BASE + start as u64
    }

    /// Places a shared object, and returns its base.
    fn load(&mut self, binary: &object::File) -> u64 {
        let base = self.place(&[]);
        for segment in binary.segments() {
            self.write(base + segment.address(), &vec![0; segment.size() as usize]);
            self.write(base + segment.address(), segment.data().unwrap());
        }
        for (offset, relocation) in binary.dynamic_relocations().into_iter().flatten() {
            assert_eq!(relocation.target(), RelocationTarget::Absolute, "the binary imports nothing");
            self.write(base + offset, &base.wrapping_add_signed(relocation.addend()).to_le_bytes());
        }
        base
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        let start = (address - BASE) as usize;
        self.0.resize(self.0.len().max(start + bytes.len()), 0);
        self.0[start..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Places what one launch needs, and returns the rest of `loader.c`'s `struct call`.
    fn launch(&mut self, kernel: &KernelEntry, job: &Job, buffers: &[u64]) -> [u64; 4] {
        let local = job.local.or(kernel.local_size).unwrap_or_else(|| choose_local_size(job.global, 64));
        let (groups, units) = ([0, 1, 2].map(|axis| job.global[axis] / local[axis]), kernel.units(job.global, local));
        let mut launch = [job.global, local, [0; 3], groups, units].concat();
        launch.push(3);
        launch.resize(size_of::<Launch>() / 8, 0);
        let arguments = self.place(&vec![0; kernel.argument_bytes as usize]);
        for (offset, buffer) in kernel.argument_offsets.iter().zip(buffers) {
            self.write(arguments + offset, &buffer.to_le_bytes());
        }
        let scratch =
            self.place(&vec![0xa5; (kernel.scratch_bytes(local) + 2 * SCRATCH_SLACK) as usize]) + SCRATCH_SLACK;
        [self.place(bytemuck::cast_slice(&launch)), arguments, scratch, units.iter().product()]
    }
}

impl Emulator {
    pub fn program(&self) -> String {
        format!("qemu-{}", self.architecture)
    }

    /// What the last buffer holds after `job`.
    pub fn run(&self, sandbox: &Sandbox, job: &Job) -> Vec<u8> {
        self.run_with(sandbox, job, "")
    }

    /// The same, compiled with `options`.
    pub fn run_with(&self, sandbox: &Sandbox, job: &Job, options: &str) -> Vec<u8> {
        sandbox.write("k.cl", &job.source);
        let target = format!("cpu:{}", self.target);
        sandbox.kernmux(&["compile", "k.cl", "--target", &target, "-o", "k.kmx", "--options", options]).succeeds();
        let kmx = sandbox.take("k.kmx");
        let start = kmx.windows(4).position(|magic| magic == b"\x7fELF").expect("the file holds a binary");
        let binary = object::File::parse(&kmx[start..]).unwrap();
        let manifest =
            Manifest::from_section(binary.section_by_name(MANIFEST_SECTION).unwrap().data().unwrap()).unwrap();
        assert_eq!(manifest.machine.architecture, self.architecture);

        let mut image = Image(vec![0; CALL_LIST_BYTES]);
        let base = image.load(&binary);
        let buffers: Vec<_> = job.buffers.iter().map(|buffer| image.place(buffer)).collect();
        let mut calls = Vec::new();
        for name in &job.kernels {
            let kernel = manifest.kernels.iter().find(|kernel| kernel.name == *name).expect("the kernel is listed");
            let symbol = binary.dynamic_symbols().find(|symbol| symbol.name() == Ok(&kernel.symbol));
            calls.push(base + symbol.expect("the kernel is exported").address());
            calls.extend(image.launch(kernel, job, &buffers));
        }
        image.write(BASE, bytemuck::cast_slice(&calls));

        let last = job.buffers.len() - 1;
        self.execute(sandbox, &image.0)[(buffers[last] - BASE) as usize..][..job.buffers[last].len()].to_vec()
    }

    /// The image after its calls.
    fn execute(&self, sandbox: &Sandbox, image: &[u8]) -> Vec<u8> {
        sandbox.write("loader.c", include_str!("loader.c"));
        let flags = format!(
            "--target={}-linux-gnu -O1 -static -nostdlib -ffreestanding -mstackrealign -fuse-ld=lld \
             -DBASE={BASE}ul -DSIZE={}ul loader.c -o loader",
            self.architecture,
            image.len()
        );
        sandbox.tool("clang-22", flags.split_whitespace());
        let mut qemu = sandbox.command(self.program());
        qemu.args(["-cpu", self.model, "loader"]).stdin(File::open(sandbox.write("image.bin", image)).unwrap());
        let output = qemu.output().unwrap();
        assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
        output.stdout
    }
}

//! A whole backend in safe Rust. `cargo build`, and put `libkernmux_cipher.so` in a plugin folder.
//!
//! The device replaces letters. Like most accelerators it has memory that the host cannot map, and works while the host
//! goes on; a thread stands for the hardware. Its binaries are text: `#cipher`, then a line for each kernel with its
//! name, some letters and their replacements. A kernel takes one buffer, and changes it in place.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kernmux_sdk::json::{
    Capabilities, DeviceInfo, ExecutableOptions, KernelInfo, ListOptions, Machine, Parameter, ParameterKind, Signature,
};
use kernmux_sdk::{Argument, Backend, BufferRange, BufferRequest, Command, Commands, Device, Error, Launch, Result};

kernmux_sdk::plugin!(name = "cipher", backend = Cipher);
kernmux_sdk::export!(entry);

const MAGIC: &str = "#cipher";
const MEMORY_BYTES: u64 = 1 << 28;

/// What each byte becomes.
type Table = [u8; 256];

/// The work of one command list.
type Steps = Arc<Vec<(Arc<Table>, BufferRange<Engine>)>>;

struct Cipher;

impl Backend for Cipher {
    type Device = Engine;

    fn devices() -> Result<Vec<DeviceInfo>> {
        Ok(vec![DeviceInfo {
            name: "Cipher engine".into(),
            kind: "accelerator".into(),
            machine: Machine::new("cipher", &[]),
            capabilities: Capabilities { rangeless: true, ..Capabilities::default() },
            ..DeviceInfo::default()
        }])
    }

    fn open(_index: usize) -> Result<Engine> {
        let (doorbell, work) = mpsc::channel();
        std::thread::spawn(move || hardware(work));
        Ok(Engine { doorbell })
    }

    fn claims(binary: &[u8]) -> bool {
        binary.starts_with(MAGIC.as_bytes())
    }
}

/// Runs lists until the device is dropped.
fn hardware(work: Receiver<(Steps, Sender<()>)>) {
    for (steps, done) in work {
        for (table, range) in steps.iter() {
            let mut memory = range.buffer.lock().unwrap();
            let bytes = &mut memory[range.offset as usize..][..range.size as usize];
            bytes.iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]);
        }
        done.send(()).ok();
    }
}

struct Engine {
    doorbell: Sender<(Steps, Sender<()>)>,
}

impl Device for Engine {
    type Buffer = Mutex<Vec<u8>>;
    type Image = std::convert::Infallible;
    type Executable = String;
    type Kernel = Table;
    type Commands = List;

    fn create_buffer(&self, request: BufferRequest<'_, Self>) -> Result<Self::Buffer> {
        if request.size > MEMORY_BYTES {
            return Err(Error::out_of_memory(format!("{} bytes do not fit in {MEMORY_BYTES}", request.size)));
        }
        Ok(Mutex::new(vec![0; request.size as usize]))
    }

    // The host has checked every range.
    fn read(&self, buffer: &Self::Buffer, offset: u64, into: &mut [u8]) -> Result<()> {
        into.copy_from_slice(&buffer.lock().unwrap()[offset as usize..][..into.len()]);
        Ok(())
    }

    fn write(&self, buffer: &Self::Buffer, offset: u64, from: &[u8]) -> Result<()> {
        buffer.lock().unwrap()[offset as usize..][..from.len()].copy_from_slice(from);
        Ok(())
    }

    fn create_executable(&self, binaries: &[&[u8]], _options: &ExecutableOptions) -> Result<String> {
        let kernels = str::from_utf8(binaries[0]).ok().and_then(|text| text.strip_prefix(MAGIC));
        kernels
            .map(str::to_owned)
            .ok_or_else(|| Error::invalid_binary(format!("it is not text that starts with {MAGIC}")))
    }

    fn create_kernel(&self, executable: &Arc<String>, name: &str, _control_code: &[u8]) -> Result<(Table, KernelInfo)> {
        let mut lines = executable.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        let line = lines.find(|words| words.first() == Some(&name));
        let table = match line.ok_or_else(|| Error::missing_kernel(format!("no line starts with `{name}`")))?[..] {
            [_, from, to] if from.len() == to.len() => std::array::from_fn(|byte| {
                from.bytes().position(|letter| usize::from(letter) == byte).map_or(byte as u8, |at| to.as_bytes()[at])
            }),
            _ => return Err(Error::invalid_binary("it needs two words of one length")),
        };
        // With a signature, the host checks the arguments.
        let text = Parameter { name: "text".into(), kind: ParameterKind::Buffer, ..Parameter::default() };
        let signature = Signature { name: name.into(), parameters: vec![text], ..Signature::default() };
        Ok((table, KernelInfo { signature: Some(signature), ..KernelInfo::default() }))
    }

    fn create_commands(&self, commands: Vec<Command<Self>>, _options: &ListOptions) -> Result<List> {
        let step = |command| match command {
            Command::Launch(Launch { kernel, mut arguments, .. }) => match arguments.pop() {
                Some(Argument::Buffer(range)) => Ok((kernel, range)),
                _ => Err(Error::invalid_value("`text` cannot be null")),
            },
            _ => Err(Error::unsupported("this device has no transfer commands")),
        };
        let (done, finished) = mpsc::channel();
        Ok(List { steps: Arc::new(commands.into_iter().map(step).collect::<Result<_>>()?), done, finished })
    }
}

struct List {
    steps: Steps,
    done: Sender<()>,
    finished: Receiver<()>,
}

impl Commands<Engine> for List {
    fn submit(&mut self, device: &Engine) -> Result<()> {
        let work = (self.steps.clone(), self.done.clone());
        device.doorbell.send(work).map_err(|_| Error::device_lost("the engine has stopped"))
    }

    fn wait(&mut self, _device: &Engine, timeout: Option<Duration>) -> Result<bool> {
        Ok(self.finished.recv_timeout(timeout.unwrap_or(Duration::MAX)) != Err(RecvTimeoutError::Timeout))
    }
}

//! A `.kmx` file with a right checksum, as far as a launch of each of its kernels on a device that does nothing.
//!
//! The input is a file's sections, parted by form feeds. It is also tried as it is after the header, which puts
//! the sections' lengths in the fuzzer's hands.

#![no_main]

use std::sync::{Arc, LazyLock};

use kernmux_runtime::{
    Argument, BuildOptions, Config, Device, Kernel, Kmx, Launch, Program, Registry, Result, Source, WorkRange,
};
use kernmux_sdk as sdk;
use kernmux_sdk::json::{DeviceInfo, ExecutableOptions, KernelInfo, ListOptions, Machine, Parameter, ParameterKind};

static DEVICE: LazyLock<Device> = LazyLock::new(|| {
    // SAFETY: the only plugin is the one below.
    unsafe { Registry::new(Config { linked: vec![("idle", entry)], ..Config::default() }) }.device("idle").unwrap()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let framed = |section: &[u8]| [&(section.len() as u64).to_le_bytes(), section].concat();
    for body in [data, &data.split(|&byte| byte == b'\x0c').flat_map(framed).collect::<Vec<_>>()] {
        let mut file = [b"\x89KMX\r\n\x1a\n\x01\0\0\0", body].concat();
        file.extend(blake3::hash(&file).as_bytes());
        if let Ok(kmx) = Kmx::from_bytes(&file) {
            assert_eq!(Kmx::from_bytes(&kmx.to_bytes()).unwrap(), kmx);
            _ = load(&file);
        }
    }
});

fn load(file: &[u8]) -> Result<()> {
    // SAFETY: the device runs nothing.
    let program = unsafe { Program::load(&DEVICE, &[Source::new("fuzz.kmx", file)], &BuildOptions::default()) }?;
    program.kernel_names().iter().try_for_each(|name| launch(&program.kernel(name)?))
}

fn launch(kernel: &Kernel) -> Result<()> {
    _ = (kernel.max_sub_groups(), kernel.sub_group_size([8, 1, 1]), kernel.local_size_for_sub_groups(2));
    let parameters = kernel.signature().into_iter().flat_map(|signature| &signature.parameters);
    let arguments = parameters.map(argument).collect::<Result<Vec<_>>>()?;
    let mut commands = DEVICE.create_command_buffer();
    commands.launch(Launch::new(kernel, WorkRange::linear(64)?, arguments))?;
    commands.finalize()?;
    commands.run()
}

fn argument(parameter: &Parameter) -> Result<Argument> {
    Ok(match parameter.kind {
        ParameterKind::Value => Argument::bytes(vec![0; parameter.size.unwrap_or(4).min(256) as usize]),
        ParameterKind::Local => Argument::Local(64),
        _ => Argument::Buffer(DEVICE.create_buffer(256)?),
    })
}

sdk::plugin!(name = "idle", backend = Idle);

struct Idle;

impl sdk::Backend for Idle {
    type Device = Idle;

    fn devices() -> sdk::Result<Vec<DeviceInfo>> {
        let machine = Machine::new("idle", &["wide"]);
        Ok(vec![DeviceInfo { machine, ..DeviceInfo::default() }])
    }

    fn open(_index: usize) -> sdk::Result<Idle> {
        Ok(Idle)
    }
}

impl sdk::Device for Idle {
    type Buffer = ();
    type Image = std::convert::Infallible;
    type Executable = ();
    type Kernel = ();
    type Commands = Idle;

    fn create_buffer(&self, _request: sdk::BufferRequest<'_, Self>) -> sdk::Result<()> {
        Ok(())
    }

    fn create_executable(&self, _binaries: &[&[u8]], _options: &ExecutableOptions) -> sdk::Result<()> {
        Ok(())
    }

    fn create_kernel(&self, _executable: &Arc<()>, _name: &str, _code: &[u8]) -> sdk::Result<((), KernelInfo)> {
        Ok(((), KernelInfo { sub_group_size: Some(4), ..KernelInfo::default() }))
    }

    fn create_commands(&self, _commands: Vec<sdk::Command<Self>>, _options: &ListOptions) -> sdk::Result<Idle> {
        Ok(Idle)
    }
}

impl sdk::Commands<Idle> for Idle {
    fn submit(&mut self, _device: &Idle) -> sdk::Result<()> {
        Ok(())
    }

    fn wait(&mut self, _device: &Idle, _timeout: Option<std::time::Duration>) -> sdk::Result<bool> {
        Ok(true)
    }
}

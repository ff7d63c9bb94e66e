//! A device whose kernels do nothing, but fail if their variant's conditions do not hold.
//!
//! The value 13 is refused when a list is made or updated, and the kernel `panic` panics.

use std::sync::Arc;
use std::time::Duration;

use kernmux_sdk::json::*;
use kernmux_sdk::{Argument, Backend, BufferRequest, Command, Commands, Device, Error, Launch, Result};

pub struct Mock;

impl Backend for Mock {
    type Device = Mock;

    fn devices() -> Result<Vec<DeviceInfo>> {
        let device = |name: &str| DeviceInfo {
            name: name.into(),
            machine: Machine::new("mock", &["wide"]),
            limits: Limits { buffer_alignment: Some(128), ..Limits::default() },
            ..DeviceInfo::default()
        };
        Ok(vec![device("Model 1"), device("Model 770")])
    }

    fn open(_index: usize) -> Result<Mock> {
        Ok(Mock)
    }

    fn claims(binary: &[u8]) -> bool {
        binary.starts_with(b"kernel ")
    }
}

impl Device for Mock {
    type Buffer = ();
    type Image = std::convert::Infallible;
    type Executable = ();
    type Kernel = Shape;
    type Commands = List;

    fn create_buffer(&self, _request: BufferRequest<'_, Self>) -> Result<()> {
        Ok(())
    }

    fn create_executable(&self, _binaries: &[&[u8]], _options: &ExecutableOptions) -> Result<()> {
        Ok(())
    }

    fn create_kernel(&self, _executable: &Arc<()>, name: &str, _control_code: &[u8]) -> Result<(Shape, KernelInfo)> {
        Ok((serde_json::from_str(name).unwrap_or(Shape::general(name)), KernelInfo::default()))
    }

    fn create_commands(&self, commands: Vec<Command<Self>>, _options: &ListOptions) -> Result<List> {
        let launch = |command| match command {
            Command::Launch(launch) => refuse_13(&launch.arguments).map(|()| launch),
            _ => unreachable!("the mock claims no transfer commands"),
        };
        commands.into_iter().map(launch).collect::<Result<_>>().map(List)
    }
}

pub struct List(Vec<Launch<Mock>>);

impl Commands<Mock> for List {
    fn submit(&mut self, _device: &Mock) -> Result<()> {
        for launch in &self.0 {
            assert!(launch.kernel.kernel != "panic", "planted");
            launch.progress.report();
            if !conditions_hold(launch) {
                return Err(Error::failed(format!("a launch breaks the conditions {:?}", launch.kernel)));
            }
        }
        Ok(())
    }

    fn wait(&mut self, _device: &Mock, _timeout: Option<Duration>) -> Result<bool> {
        Ok(true)
    }

    fn update_arguments(&mut self, _device: &Mock, index: usize, arguments: Vec<Argument<Mock>>) -> Result<()> {
        refuse_13(&arguments)?;
        self.0[index].arguments = arguments;
        Ok(())
    }
}

fn refuse_13(arguments: &[Argument<Mock>]) -> Result<()> {
    match arguments.last() {
        Some(Argument::Value(bytes)) if bytes[0] == 13 => Err(Error::invalid_value("13 is unlucky")),
        _ => Ok(()),
    }
}

fn conditions_hold(Launch { kernel: shape, range, arguments, .. }: &Launch<Mock>) -> bool {
    let holds = |(index, argument): (usize, &Argument<Mock>)| match (shape.argument(index), argument) {
        (ArgumentFact::Unknown, _) | (ArgumentFact::Null, Argument::Null) => true,
        (ArgumentFact::Value { bytes }, Argument::Value(given)) => bytes == given,
        (ArgumentFact::Buffer { alignment, exclusive, max_bytes }, Argument::Buffer(own)) => {
            let shares = |other: &&Argument<Mock>| {
                matches!(other, Argument::Buffer(other) if Arc::ptr_eq(&own.buffer, &other.buffer)
                    && own.offset < other.offset + other.size && other.offset < own.offset + own.size)
            };
            own.offset % alignment == 0
                && own.size <= *max_bytes
                && (!exclusive || arguments.iter().filter(shares).count() == 1)
        }
        _ => false,
    };
    shape.global.is_none_or(|global| global == range.global) && arguments.iter().enumerate().all(holds)
}

//! Two linked-in plugins that note what they are asked, and a registry over them.

pub mod compiler;
pub mod device;

use kernmux_runtime::{
    Argument, Buffer, BuildOptions, Cache, CommandBuffer, Config, Device, Kernel, Launch, Program, Registry, Result,
    Source, WorkRange,
};
use tempfile::TempDir;

pub mod backend {
    kernmux_sdk::plugin!(name = "mock", backend = super::device::Mock, compiler = super::compiler::Full);
}

pub mod vendor {
    kernmux_sdk::plugin!(name = "vendor", compiler = super::compiler::BackEndOnly);
}

pub fn config() -> Config {
    Config { linked: vec![("vendor", vendor::entry), ("mock", backend::entry)], ..Config::default() }
}

pub fn registry(config: Config) -> Registry {
    // SAFETY: the plugins are these tests' own.
    unsafe { Registry::new(config) }
}

/// The mock device, with an empty cache and a folder for headers.
pub struct Bench {
    pub folder: TempDir,
    pub device: Device,
}

impl Bench {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let cache = Some(Cache::new(folder.path().join("cache"), 1 << 24));
        Self { folder, device: registry(Config { cache, ..config() }).device("mock").unwrap() }
    }

    pub fn source(&self, text: &str) -> Source {
        Source { folder: Some(self.folder.path().into()), ..Source::new("test.cl", text) }
    }

    pub fn load(&self, sources: &[Source], options: &BuildOptions) -> Result<Program> {
        // SAFETY: the mock's kernels touch nothing.
        unsafe { Program::load(&self.device, sources, options) }
    }

    pub fn kernel(&self, name: &str) -> Kernel {
        self.load(&[self.source(&format!("kernel {name}"))], &BuildOptions::default()).unwrap().kernel(name).unwrap()
    }

    pub fn buffer(&self) -> Buffer {
        self.device.create_buffer(256).unwrap()
    }

    /// Every mock kernel takes two buffers and a `uint`.
    pub fn launch(&self, kernel: &Kernel, items: u64, value: u32) -> Launch {
        let arguments = [Argument::Buffer(self.buffer()), Argument::Buffer(self.buffer()), value.into()];
        Launch::new(kernel, WorkRange::linear(items).unwrap(), arguments)
    }

    pub fn finalized(&self, launches: impl IntoIterator<Item = Launch>) -> CommandBuffer {
        let mut commands = self.device.create_command_buffer();
        launches.into_iter().try_for_each(|launch| commands.launch(launch).map(drop)).unwrap();
        commands.finalize().unwrap();
        commands
    }
}

pub fn options(words: &str) -> BuildOptions {
    BuildOptions { options: words.split_whitespace().map(str::to_owned).collect(), ..BuildOptions::default() }
}

#[track_caller]
pub fn assert_says<T: std::fmt::Debug>(result: Result<T>, text: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(text), "`{text}` is not in: {message}");
}

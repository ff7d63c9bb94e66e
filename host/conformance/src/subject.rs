//! The device under test, and short ways to give it work.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use kernmux_runtime::json::{DeviceInfo, format};
use kernmux_runtime::{
    Argument, Binary, Buffer, BuildOptions, CommandBuffer, Compiler, Device, ErrorKind, KMX_FORMAT, Kernel, Kmx,
    Launch, Program, Source, WorkRange,
};

use crate::check::{Check, Stop, bytes_of, need_some, optional};
use crate::kernels::Unit;

/// Long enough that a call which returns at once is seen to.
const LONG_RUN: Duration = Duration::from_millis(60);

/// A device, with the suite's kernels, which are loaded when a case first needs them.
pub struct Subject {
    pub(crate) device: Device,
    supplied: Option<(Source, Program)>,
    compiled: [OnceLock<Check<Program>>; 4],
    long_rounds: OnceLock<Check<u32>>,
}

impl Subject {
    /// Takes the kernels from the device's compiler, or from `kernels`: the result of
    /// [`precompile`](crate::precompile), or a device's own binary with kernels of the same names and meanings.
    ///
    /// # Safety
    /// The kernels in `kernels` are trusted to do what the suite's source says.
    pub unsafe fn new(device: Device, kernels: Option<Source>) -> kernmux_runtime::Result<Self> {
        let load = |source: Source| {
            // SAFETY: the caller's duty.
            unsafe { Program::load(&device, std::slice::from_ref(&source), &BuildOptions::default()) }
                .map(|program| (source, program))
        };
        let supplied = kernels.map(load).transpose()?;
        Ok(Self { device, supplied, compiled: Default::default(), long_rounds: OnceLock::new() })
    }

    /// Whether the device has failed for good, so that further cases need it opened again.
    pub fn is_lost(&self) -> bool {
        self.device.is_lost()
    }

    pub(crate) fn info(&self) -> &DeviceInfo {
        self.device.info()
    }

    /// The same device, opened a second time.
    pub(crate) fn reopen(&self) -> Check<Device> {
        Ok(self.device.registry().device(&self.device.to_string())?)
    }

    /// The smallest offset of a sub-buffer of words.
    pub(crate) fn alignment(&self) -> u64 {
        self.info().limits.sub_buffer_alignment.unwrap_or(4).max(4)
    }

    /// The device's OpenCL C compiler, once it has shown that it works on this machine.
    pub(crate) fn compiler(&self) -> Check<Compiler> {
        self.compiled(Unit::Core)?;
        Ok(self.device.compiler(format::OPENCL_C)?)
    }

    /// The core kernels in the device's own format.
    pub(crate) fn binary(&self) -> Check<Binary> {
        match &self.supplied {
            None => Ok(Unit::Core.build(&self.compiler()?)?),
            Some((file, _)) if file.format == KMX_FORMAT => {
                Ok(optional(Kmx::from_bytes(&file.bytes))?.best_for(&self.info().machine)?[0].clone())
            }
            Some((file, _)) => {
                let bytes =
                    need_some(file.is_native().then(|| file.bytes.to_vec()), "the supplied kernels are not a binary")?;
                Ok(Binary { machine: self.info().machine.clone(), bytes, ..Binary::default() })
            }
        }
    }

    /// The same, for a case that needs this kernel of them.
    pub(crate) fn binary_with(&self, kernel: &str) -> Check<Binary> {
        self.kernel(kernel).and_then(|_| self.binary())
    }

    /// Loads one of the suite's own sources, or what was made from one.
    pub(crate) fn load(&self, sources: &[Source], options: &BuildOptions) -> kernmux_runtime::Result<Program> {
        // SAFETY: the suite's kernels stay inside the buffers that its cases give them.
        unsafe { Program::load(&self.device, sources, options) }
    }

    pub(crate) fn load_binary(&self, binary: Binary) -> kernmux_runtime::Result<Program> {
        self.load(&[Source::new("suite.kmx", Kmx::new(vec![binary]).to_bytes())], &BuildOptions::default())
    }

    pub(crate) fn kernel(&self, name: &str) -> Check<Kernel> {
        self.kernel_of(Unit::Core, name)
    }

    pub(crate) fn kernel_of(&self, unit: Unit, name: &str) -> Check<Kernel> {
        let Some((_, program)) = &self.supplied else { return Ok(self.compiled(unit)?.kernel(name)?) };
        program.kernel(name).map_err(|error| match error.kind() {
            ErrorKind::MissingKernel => Stop::Skipped(error.to_string()),
            _ => error.into(),
        })
    }

    fn compiled(&self, unit: Unit) -> Check<&Program> {
        let compile = || {
            let binary = optional(self.device.compiler(format::OPENCL_C).and_then(|compiler| unit.build(&compiler)))?;
            Ok(self.load_binary(binary)?)
        };
        self.compiled[unit as usize].get_or_init(compile).as_ref().map_err(Stop::clone)
    }

    pub(crate) fn zeros(&self, words: u64) -> Check<Buffer> {
        Ok(self.device.create_buffer(4 * words)?)
    }

    pub(crate) fn words(&self, words: impl IntoIterator<Item = u32>) -> Check<Buffer> {
        self.bytes(&bytes_of(words))
    }

    pub(crate) fn bytes(&self, bytes: &[u8]) -> Check<Buffer> {
        let buffer = self.device.create_buffer(bytes.len() as u64)?;
        buffer.write(0, bytes)?;
        Ok(buffer)
    }

    /// A launch of a core kernel on `items` work-items.
    pub(crate) fn launch(&self, name: &str, items: u64, arguments: impl Into<Vec<Argument>>) -> Check<Launch> {
        Ok(Launch::new(&self.kernel(name)?, WorkRange::linear(items)?, arguments))
    }

    /// `data = data * scale + shift`.
    pub(crate) fn affine(&self, data: &Buffer, scale: u32, shift: u32) -> Check<Launch> {
        self.launch("affine", data.size() / 4, [data.into(), scale.into(), shift.into()])
    }

    /// A launch that keeps the device busy for a while, and then stores its rounds, never 0, in `out[1]`.
    pub(crate) fn long_launch(&self, out: &Buffer) -> Check<Launch> {
        let rounds = self.long_rounds.get_or_init(|| self.calibrate()).clone()?;
        self.launch("spin", 1, [out.into(), rounds.into()])
    }

    fn calibrate(&self) -> Check<u32> {
        let out = self.zeros(2)?;
        for rounds in (10..32).map(|power| 1u32 << power) {
            let mut commands = self.launches([self.launch("spin", 1, [(&out).into(), rounds.into()])?])?;
            // One slow run may be a driver's first compilation, or a busy machine.
            let mut is_long = || -> Check<bool> {
                let start = Instant::now();
                commands.run()?;
                Ok(start.elapsed() >= LONG_RUN)
            };
            if is_long()? && is_long()? && is_long()? {
                return Ok(rounds);
            }
        }
        Err(Stop::Failed("2^31 dependent multiplications took no time, so a run does not wait for them".to_owned()))
    }

    /// A finalized command buffer of whatever `record` adds.
    pub(crate) fn record(
        &self,
        record: impl FnOnce(&mut CommandBuffer) -> kernmux_runtime::Result<usize>,
    ) -> Check<CommandBuffer> {
        let mut commands = self.device.create_command_buffer();
        record(&mut commands)?;
        commands.finalize()?;
        Ok(commands)
    }

    /// A finalized command buffer of launches.
    pub(crate) fn launches(&self, launches: impl IntoIterator<Item = Launch>) -> Check<CommandBuffer> {
        self.record(|commands| launches.into_iter().try_fold(0, |_, launch| commands.launch(launch)))
    }

    /// Runs whatever `record` adds, once.
    pub(crate) fn once(&self, record: impl FnOnce(&mut CommandBuffer) -> kernmux_runtime::Result<usize>) -> Check {
        Ok(self.record(record)?.run()?)
    }

    /// Runs launches, once.
    pub(crate) fn run(&self, launches: impl IntoIterator<Item = Launch>) -> Check {
        Ok(self.launches(launches)?.run()?)
    }
}

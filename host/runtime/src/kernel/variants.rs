//! The specialised forms of a program's kernels: those that it came with, and those compiled on demand.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use kernmux_abi::json::{ExecutableOptions, Remark, Shape};
use once_cell::sync::OnceCell;

use super::executable::{Executable, Loaded};
use super::shape::{condense, is_general};
use crate::error::error;
use crate::{Binary, Device, Module, Result, lock};

/// Once a kernel has this many variants, launches that fit none of them run the general one.
const MOST_VARIANTS: usize = 12;

/// A kernel that may run the launches that `shape` admits.
#[derive(Debug)]
pub(crate) struct Specialised {
    pub(crate) shape: Shape,
    /// Where to find it, unless it is loaded from the start.
    home: Option<(Executable, String)>,
    loaded: OnceCell<Arc<Loaded>>,
}

impl Specialised {
    pub(crate) fn loaded(&self) -> Result<&Arc<Loaded>> {
        self.loaded.get_or_try_init(|| {
            let (executable, name) = self.home.as_ref().expect("a variant is loaded, or has a home");
            executable.load(name, &[]).map(Arc::new)
        })
    }
}

/// The variants of the kernels of one binary or module.
#[derive(Debug)]
pub(crate) struct Variants {
    device: Device,
    /// What more variants can be compiled from.
    module: Option<Module>,
    options: ExecutableOptions,
    specialise: bool,
    /// Held while compiling, so that two threads do not make the same variant.
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    by_kernel: HashMap<String, Vec<Arc<Specialised>>>,
    remarks: Vec<Remark>,
}

impl Variants {
    /// # Safety
    /// The kernels of `module` are trusted, as [`Device::create_executable`] asks.
    pub(crate) unsafe fn new(
        device: &Device,
        module: Option<Module>,
        options: &ExecutableOptions,
        specialise: bool,
    ) -> Self {
        Self { device: device.clone(), module, options: options.clone(), specialise, state: Mutex::default() }
    }

    /// A kernel that has only its general form.
    pub(crate) fn single(device: &Device, name: &str, loaded: Loaded) -> Self {
        let general = Specialised { shape: Shape::general(name), home: None, loaded: Arc::new(loaded).into() };
        let state = State { by_kernel: [(name.to_owned(), vec![Arc::new(general)])].into(), remarks: Vec::new() };
        Self {
            device: device.clone(),
            module: None,
            options: Default::default(),
            specialise: false,
            state: state.into(),
        }
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn remarks(&self) -> Vec<Remark> {
        lock(&self.state).remarks.clone()
    }

    pub(crate) fn count(&self, kernel: &str) -> usize {
        lock(&self.state).of(kernel).len()
    }

    /// Takes in the variants of `binary`, which is loaded as `executable`.
    pub(crate) fn add(&self, executable: &Executable, binary: &Binary) {
        lock(&self.state).add(executable, binary);
    }

    /// Compiles, in one call, whatever these launches still need.
    pub(crate) fn prepare(&self, launches: impl IntoIterator<Item = Shape>) -> Result<()> {
        let Some(module) = &self.module else { return Ok(()) };
        let mut state = lock(&self.state);
        let missing = condense(launches.into_iter().filter_map(|launch| self.missing(&state, launch)));
        if !missing.is_empty() {
            let binary = module.create_binary(&missing)?;
            // SAFETY: whoever gave us the module trusts its kernels.
            let executable = unsafe { self.device.create_executable(&[&binary.bytes], &self.options) }?;
            state.add(&executable, &binary);
        }
        Ok(())
    }

    /// The most specialised variant that is right for `launch`, after [`prepare`](Self::prepare).
    pub(crate) fn select(&self, launch: &Shape) -> Result<Arc<Specialised>> {
        let state = lock(&self.state);
        let allowed = state.of(&launch.kernel).iter().filter(|variant| self.specialise || is_general(&variant.shape));
        let right = allowed.filter(|variant| variant.shape.admits(launch));
        let best = right.reduce(|best, other| if best.shape.admits(&other.shape) { other } else { best });
        best.cloned().ok_or_else(|| error!(InvalidBinary, "no variant of `{}` fits this launch", launch.kernel))
    }

    /// The shape to compile for `launch`, unless a variant serves it already.
    fn missing(&self, state: &State, launch: Shape) -> Option<Shape> {
        let variants = state.of(&launch.kernel);
        let specialised = |variant: &&Arc<Specialised>| !is_general(&variant.shape);
        if variants.iter().filter(specialised).any(|variant| variant.shape.admits(&launch)) {
            return None;
        }
        let has_room = self.specialise && variants.len() < MOST_VARIANTS;
        let wanted = if has_room { launch } else { Shape::general(&launch.kernel) };
        variants.iter().all(|variant| variant.shape != wanted).then_some(wanted)
    }
}

impl State {
    fn of(&self, kernel: &str) -> &[Arc<Specialised>] {
        self.by_kernel.get(kernel).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, executable: &Executable, binary: &Binary) {
        for variant in &binary.variants {
            let home = Some((executable.clone(), variant.name.clone()));
            let specialised = Specialised { shape: variant.shape.clone(), home, loaded: OnceCell::new() };
            self.by_kernel.entry(variant.shape.kernel.clone()).or_default().push(Arc::new(specialised));
        }
        self.remarks.extend_from_slice(&binary.remarks);
    }
}

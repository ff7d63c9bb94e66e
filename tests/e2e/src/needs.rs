//! What a test needs from the machine. A test that lacks it is ignored, and shows the reason.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;

/// A need that is met, or the reason why it is not.
#[derive(Clone, Debug)]
pub struct Need(Option<String>);

impl Need {
    /// Met if `met`; otherwise `reason` says what is missing.
    pub fn new(met: bool, reason: impl Into<String>) -> Self {
        Self((!met).then(|| reason.into()))
    }

    /// For a test that can check more if it is.
    pub fn is_met(&self) -> bool {
        self.0.is_none()
    }

    /// Met if both are.
    pub fn and(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    /// `trials` as they are if the need is met, and otherwise ignored.
    pub fn gate(&self, trials: Vec<Trial>) -> Vec<Trial> {
        let Some(reason) = &self.0 else { return trials };
        let ignore = |trial: Trial| {
            let reason = reason.clone();
            Trial::ignorable_test(trial.name(), move || Ok(libtest_mimic::Completion::ignored_with(reason)))
        };
        trials.into_iter().map(ignore).collect()
    }
}

/// Where `name` is on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// A program on `PATH`.
pub fn program(name: &str) -> Need {
    Need::new(find_program(name).is_some(), format!("{name} is not installed"))
}

/// A file or folder.
pub fn path(path: impl AsRef<Path>) -> Need {
    Need::new(path.as_ref().exists(), format!("{} is missing", path.as_ref().display()))
}

/// PoCL, the OpenCL driver for CPUs.
pub fn pocl() -> Need {
    path("/etc/OpenCL/vendors/pocl.icd")
}

/// Whether NVIDIA's driver has a GPU here.
pub fn has_nvidia_gpu() -> bool {
    Path::new("/dev/nvidiactl").exists()
}

/// An NVIDIA GPU.
pub fn nvidia_gpu() -> Need {
    Need::new(has_nvidia_gpu(), "there is no NVIDIA GPU")
}

/// Mounts that only the test's own processes see.
pub fn private_mounts() -> Need {
    let probe = Command::new("unshare").args(["-rm", "mount", "-t", "tmpfs", "disk"]).arg(env::temp_dir()).output();
    Need::new(probe.is_ok_and(|probe| probe.status.success()), "`unshare -rm` cannot mount a tmpfs")
}

/// An environment variable that opts in to a test.
pub fn variable(name: &str) -> Need {
    Need::new(env::var_os(name).is_some(), format!("{name} is not set"))
}

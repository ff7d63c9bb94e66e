//! The XRT backend, on real XRT over the stand-in NPU of `tests/xrt`.

mod differential;
mod failures;
mod jobs;
mod library;
pub mod rig;

use kernmux_e2e::{Trial, needs};

pub fn trials() -> Vec<Trial> {
    let on_the_rig =
        [jobs::trials(), failures::trials(), differential::trials(), library::trials()].into_iter().flatten().collect();
    let mut all = rig::need().gate(on_the_rig);
    all.extend(failures::trials_without_xrt());
    all.extend(needs::variable(jobs::CORPUS).gate(jobs::corpus_trials()));
    all
}

//! OpenCL C and its builtins, on this processor and on emulated ones.

mod conversions;
pub mod emulator;
mod features;
mod idioms;
mod images;
mod maths;
mod piglit;
pub mod processor;
mod random;
mod sources;

use kernmux_e2e::{Sandbox, Trial, trial};
use processor::{PROCESSORS, Processor};

/// A test that can run on any processor.
type Portable = (&'static str, fn(&Sandbox, &Processor));

macro_rules! portable {
    ($($body:ident),* $(,)?) => {
        &[$((stringify!($body), $body)),*]
    };
}
use portable;

pub fn trials() -> Vec<Trial> {
    let mut all = [images::trials(), piglit::trials(), sources::trials()].into_iter().flatten().collect::<Vec<_>>();
    for processor in PROCESSORS {
        let on_processor = |&(name, body): &Portable| {
            trial(format!("language::{}::{name}", processor.name()), move |sandbox| body(sandbox, processor))
        };
        let mut tests = [conversions::TESTS, features::TESTS, idioms::TESTS, maths::TESTS].concat();
        if !matches!(processor, Processor::Gpu) {
            tests.extend(features::CPU_TESTS);
        }
        all.extend(processor.need().gate(tests.iter().map(on_processor).collect()));
    }
    all
}

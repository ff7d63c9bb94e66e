//! `kernmux conform`. One worker runs case after case; if it dies, that case has failed and another takes over.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use kernmux_conformance::{Case, Subject, Verdict, precompile};
use kernmux_runner::{Error, Result};
use kernmux_runtime::{Registry, Source};

use crate::args::Conform;
use crate::exit::Exit;
use crate::output;
use crate::supervise::{Link, supervised};

pub fn execute(flags: &Conform) -> Result<Exit> {
    if let Some(file) = &flags.write_kernels {
        return write_kernels(file, &flags.targets);
    }
    let mut cases = Case::all();
    cases.retain(|case| flags.only.is_empty() || flags.only.iter().any(|text| case.name().contains(text)));
    if cases.is_empty() {
        return Err(Error::input(format!("no case's name holds `{}`", flags.only.join("` or `"))));
    }
    let journal = Journal::new()?;
    let mut failed_closings = 0;
    while let rest @ [_, ..] = &cases[journal.marks()?.finished()..] {
        if let Err(cause) = supervised(Some(flags.timeout), |link| run_cases(flags, rest, &journal, link)) {
            let marks = journal.marks()?;
            if marks.ends_in_a_case() {
                journal.finish(&cases[marks.finished()], &Verdict::Failed(cause.to_string()))?;
            } else if marks.finished() + rest.len() > cases.len() {
                print_verdict("closing", "A device closes after its work.", &Verdict::Failed(cause.to_string()));
                failed_closings += 1;
            } else {
                return Err(cause);
            }
        }
    }
    let marks = journal.marks()?;
    let [passed, failed, skipped] = [PASSED, FAILED, SKIPPED].map(|mark| marks.count(mark));
    let failed = failed + failed_closings;
    output::print(&format_args!("{passed} passed, {failed} failed, {skipped} skipped\n"));
    Ok(Exit::passed_if(failed == 0))
}

/// Stops early if the device is lost, so that the next worker opens it afresh.
fn run_cases(flags: &Conform, cases: &[Case], journal: &Journal, link: Link) -> Result<()> {
    let name = flags.device.as_deref().expect("clap requires a device");
    let device = link.during(format!("opening the device `{name}`"), || Registry::global().device(name))?;
    let kernels = flags.kernels.as_deref().map(Source::read).transpose()?;
    // SAFETY: the user has named the kernels, and this is a worker, which holds nothing else.
    let subject = unsafe { Subject::new(device, kernels) }?;
    for case in cases {
        link.restart_clock();
        journal.add(STARTED)?;
        journal.finish(case, &case.run(&subject))?;
        if subject.is_lost() {
            break;
        }
    }
    link.restart_clock();
    link.during("closing the device", || drop(subject));
    Ok(())
}

fn print_verdict(name: &str, rule: impl Display, verdict: &Verdict) {
    let text = match verdict {
        Verdict::Passed => format!("passed   {name}"),
        Verdict::Skipped(reason) => format!("skipped  {name}: {}", reason.lines().next().unwrap_or("")),
        Verdict::Failed(seen) => format!("FAILED   {name}\nrule: {rule}\nseen: {seen}"),
    };
    output::print(&format_args!("{}\n", text.replace('\n', "\n         ")));
}

fn write_kernels(file: &PathBuf, targets: &[String]) -> Result<Exit> {
    output::prepare([], [file])?;
    supervised(None, |_| {
        let compilers = targets.iter().map(|target| Registry::global().compiler(target));
        let kernels = precompile(&compilers.collect::<Result<Vec<_>, _>>()?)?;
        output::write(file, &kernels.to_bytes()).map(|()| Exit::Passed)
    })
}

const STARTED: u8 = b'.';
const PASSED: u8 = b'p';
const FAILED: u8 = b'f';
const SKIPPED: u8 = b's';

/// A mark for each start and each verdict, in a file that outlives the workers.
struct Journal(File);

struct Marks(Vec<u8>);

impl Journal {
    fn new() -> Result<Self> {
        tempfile::tempfile().map(Self).map_err(unusable)
    }

    fn add(&self, mark: u8) -> Result<()> {
        (&self.0).write_all(&[mark]).map_err(unusable)
    }

    fn finish(&self, case: &Case, verdict: &Verdict) -> Result<()> {
        print_verdict(case.name(), case.meaning(), verdict);
        self.add(match verdict {
            Verdict::Passed => PASSED,
            Verdict::Skipped(_) => SKIPPED,
            Verdict::Failed(_) => FAILED,
        })
    }

    fn marks(&self) -> Result<Marks> {
        let (mut file, mut marks) = (&self.0, Vec::new());
        file.rewind().and_then(|()| file.read_to_end(&mut marks)).map_err(unusable)?;
        Ok(Marks(marks))
    }
}

impl Marks {
    fn count(&self, mark: u8) -> usize {
        self.0.iter().filter(|&&other| other == mark).count()
    }

    fn finished(&self) -> usize {
        self.0.len() - self.count(STARTED)
    }

    fn ends_in_a_case(&self) -> bool {
        self.0.last() == Some(&STARTED)
    }
}

fn unusable(cause: io::Error) -> Error {
    Error::execution(format!("cannot use a temporary file: {cause}"))
}

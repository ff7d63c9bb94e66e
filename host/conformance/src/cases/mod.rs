//! The cases, one subject a file.

mod arguments;
mod buffers;
mod compiler;
mod device;
mod executables;
mod images;
mod launches;
mod life_cycle;
mod mapping;
mod ordering;
mod profiler;
mod queries;
mod queues;
mod sampling;
mod specialisation;
mod submission;
mod threads;
mod transfers;
mod updates;

pub(crate) const GROUPS: &[&[crate::Case]] = &[
    device::CASES,
    buffers::CASES,
    mapping::CASES,
    transfers::CASES,
    executables::CASES,
    launches::CASES,
    arguments::CASES,
    ordering::CASES,
    life_cycle::CASES,
    updates::CASES,
    submission::CASES,
    queues::CASES,
    images::CASES,
    sampling::CASES,
    queries::CASES,
    profiler::CASES,
    compiler::CASES,
    specialisation::CASES,
    threads::CASES,
];

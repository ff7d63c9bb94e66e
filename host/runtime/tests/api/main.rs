//! The host's own logic, over plugins that only take notes. What a real device must do is the conformance suite's.

mod allocation;
mod cache;
mod compilers;
mod failures;
mod kmx;
mod mock;
mod registry;
mod threads;
mod variants;

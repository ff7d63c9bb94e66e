//! Runs kernmux-codegen as a child process, and describes the binaries that it makes.

pub mod cpu_binary;

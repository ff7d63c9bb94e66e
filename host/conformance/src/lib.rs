//! The one suite that every kernmux backend passes.

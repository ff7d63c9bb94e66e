//! What a binary says about itself, as JSON, and how its format may grow.
//!
//! Binaries are stored, so a runtime reads every format up to its own. Within one format, a manifest may gain keys
//! that an older runtime can ignore and whose default is the old behaviour. Anything else that an older runtime would
//! get wrong takes a new format: such as a new field, always the last, in a struct that the runtime hands to a kernel.
//! The layouts in [`image`](crate::image) and [`print`](mod@crate::print) are part of every target's format.

use kernmux_sdk::json::Machine;
use kernmux_sdk::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What a binary holds. `Kernel` is what its target records about each kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest<Kernel> {
    /// The format that it was made in, from 1 up.
    pub version: u32,
    /// What it needs.
    pub machine: Machine,
    /// Its kernels.
    pub kernels: Vec<Kernel>,
}

/// The one key that every format keeps.
#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl<Kernel: Default + DeserializeOwned> Manifest<Kernel> {
    /// Reads a manifest whose format is `newest` or an earlier one.
    pub(crate) fn parse(json: &[u8], newest: u32) -> Result<Self> {
        let damaged = |cause| Error::invalid_binary(format!("the binary has a damaged manifest: {cause}"));
        let Versioned { version } = serde_json::from_slice(json).map_err(damaged)?;
        if !(1..=newest).contains(&version) {
            return Err(Error::invalid_binary(format!(
                "the binary has format {version} and this release reads up to format {newest}; compile it again"
            )));
        }
        serde_json::from_slice(json).map_err(damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(json: &str) -> Result<Manifest<u8>> {
        Manifest::parse(json.as_bytes(), 2)
    }

    #[test]
    fn earlier_formats_and_later_keys_are_read() {
        assert_eq!(parse(r#"{"version": 1, "kernels": [7], "hint": true}"#).unwrap().kernels, [7]);
    }

    #[test]
    fn a_later_format_is_named_whatever_else_it_changes() {
        assert!(parse(r#"{"version": 3, "kernels": {}}"#).unwrap_err().message.contains("format 3"));
        assert!(parse(r#"{"version": 2, "kernels": {}}"#).unwrap_err().message.contains("damaged"));
    }
}

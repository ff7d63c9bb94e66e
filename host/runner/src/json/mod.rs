//! Reads JSON as people save it, into any `serde` type, with messages that give the line.
//!
//! Accepted beyond strict JSON: any Unicode encoding, comments, trailing commas, quoted and hexadecimal numbers,
//! `null` for an absent key, and an object or a single value where a list belongs.

mod decode;
mod keys;
mod node;
mod place;
mod remarks;
mod source;
#[cfg(test)]
mod tests;
mod tree;

use std::path::Path;

pub(crate) use remarks::Remarks;
use serde_json::Value;
pub(crate) use source::{DocumentKind, Source};

use crate::error::refuse;
use crate::report::REPORT_VERSION;
use crate::{Dialect, Result};

/// Reads a report back. It stays plain JSON, since a later release may have added keys.
pub fn load_report(path: &Path) -> Result<Value> {
    let report: Value = Remarks::new(&Source::load(path)?, Dialect::XrtRunner).read()?;
    if let Some(version) = report["report_version"].as_u64().filter(|&version| version > REPORT_VERSION.into()) {
        refuse!("{}: its `report_version` is {version}, and this kernmux reads {REPORT_VERSION}", path.display());
    }
    Ok(report)
}

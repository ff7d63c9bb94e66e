//! The override file, which chooses the markers of single functions.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use jsonc_parser::ParseOptions;
use kernmux_sdk::vendor::as_utf8;
use serde::Deserialize;
use serde_json::Value;

use super::options::{Choice, When};
use crate::builtins::plain_name;

/// One entry. What it leaves out stays as the flags have it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a `name`")]
struct Entry {
    name: String,
    function: Option<When>,
    #[serde(rename = "loop")]
    loops: Option<When>,
}

impl Entry {
    /// An entry names a symbol, or all the overloads of a name.
    fn covers(&self, symbol: &str) -> bool {
        self.name == symbol || self.name == plain_name(symbol)
    }
}

/// The entries of an override file.
#[derive(Debug, Default)]
pub struct Overrides {
    entries: Vec<Entry>,
    /// The keys that mean nothing here.
    pub ignored: BTreeSet<String>,
}

/// The path of the artifact `name`, which may not leave `folder`.
pub fn locate(name: &str, folder: Option<&Path>) -> Result<PathBuf, String> {
    let Some(folder) = folder else { return Ok(name.into()) };
    let depth = Path::new(name).components().try_fold(0usize, |depth, part| match part {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    let outside =
        || format!("it is outside the artifact folder {}; name a folder that holds it with --dir", folder.display());
    depth.map(|_| folder.join(name)).ok_or_else(outside)
}

impl Overrides {
    /// Reads the file's bytes. As in recipes, comments and trailing commas are allowed, and some keys are free.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = String::from_utf8_lossy(&as_utf8(bytes)).into_owned();
        let document = jsonc_parser::parse_to_serde_value(&text, &ParseOptions::default());
        let Value::Array(items) = document.map_err(|error| error.to_string())? else {
            return Err(r#"expected a list such as [{"name": "f", "loop": "never"}]"#.to_owned());
        };
        let mut ignored = BTreeSet::new();
        let read = |(index, mut item): (usize, Value)| {
            if let Value::Object(keys) = &mut item {
                keys.retain(|key, _| key != "comment" && !key.starts_with(['$', '_']));
                // An unknown key that holds a setting is a misspelt one, and stays to be refused.
                keys.retain(|key, value| {
                    let meant =
                        ["name", "function", "loop"].contains(&key.as_str()) || When::deserialize(&*value).is_ok();
                    ignored.extend((!meant).then(|| key.clone()));
                    meant
                });
            }
            serde_json::from_value(item).map_err(|error| format!("entry {}: {error}", index + 1))
        };
        let entries = items.into_iter().enumerate().map(read).collect::<Result<_, _>>()?;
        Ok(Self { entries, ignored })
    }

    /// What holds for `symbol`, given what the flags say. Of two entries for it, the later wins.
    pub fn choice(&self, symbol: &str, flags: Choice) -> Choice {
        self.entries.iter().filter(|entry| entry.covers(symbol)).fold(flags, |earlier, entry| Choice {
            function: entry.function.unwrap_or(earlier.function),
            loops: entry.loops.unwrap_or(earlier.loops),
        })
    }

    /// The names that match none of `symbols`.
    pub fn unmatched(&self, symbols: &[String]) -> Vec<&str> {
        let unmatched = self.entries.iter().filter(|entry| !symbols.iter().any(|symbol| entry.covers(symbol)));
        unmatched.map(|entry| entry.name.as_str()).collect()
    }
}

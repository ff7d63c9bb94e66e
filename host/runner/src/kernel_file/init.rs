//! Writes a first recipe and profile for a kernel file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::draft::Draft;
use super::{KernelFile, headers};
use crate::error::refuse;
use crate::files::{self, folder_of, write_atomically};
use crate::options::split_options;
use crate::schema::{profile_schema, recipe_schema};
use crate::{Error, Options, Result};

/// Writes `recipe.json`, `profile.json` and their schemas to `folder`, with a copy of the program and its headers if
/// that lies elsewhere. Returns the paths. If one of them holds something else already, nothing is written.
pub fn init(kernel_file: &Path, folder: &Path, options: &Options) -> Result<Vec<PathBuf>> {
    let file = KernelFile::open(kernel_file, None, options)?;
    let mut contents = BTreeMap::new();
    let inside = folder.canonicalize().ok().zip(kernel_file.canonicalize().ok());
    let home = folder_of(kernel_file).canonicalize().map_err(|error| files::unreadable(kernel_file, error))?;
    let mut words = split_options(&options.compile_options)?;
    let given = words.clone();
    if folder.canonicalize().ok().as_ref() != Some(&home) {
        anchor_include_folders(&mut words, &home);
    }
    let program = match inside.and_then(|(folder, file)| Some(file.strip_prefix(folder).ok()?.to_owned())) {
        Some(relative) => relative,
        None => {
            let name = PathBuf::from(kernel_file.file_name().unwrap_or_default());
            let headers = headers::gather(kernel_file)?;
            if headers.is_none() || words.iter().any(|word| word.starts_with("-include")) {
                words.push(format!("-I{}", home.display()));
            }
            contents.extend(headers.into_iter().flatten());
            contents.insert(name.clone(), file.source.bytes.to_vec());
            name
        }
    };
    let rewritten = shlex::try_join(words.iter().map(String::as_str)).ok().filter(|_| words != given);
    let compile_options = rewritten.as_ref().unwrap_or(&options.compile_options);
    let draft = Draft::new(&String::from_utf8_lossy(&file.source.bytes), &file.signatures);
    contents.insert("recipe.json".into(), draft.recipe(&program.to_string_lossy(), compile_options).into());
    contents.insert("profile.json".into(), draft.profile().into());
    for (name, schema) in [("recipe.schema.json", recipe_schema()), ("profile.schema.json", profile_schema())] {
        contents.insert(name.into(), format!("{schema:#}\n").into());
    }

    let changes = |(name, new): &(&PathBuf, &Vec<u8>)| {
        std::fs::read(folder.join(name)).is_ok_and(|old| old != **new && !is_version_of(&old, new))
    };
    if let Some((name, _)) = contents.iter().find(changes) {
        refuse!("{} already exists; remove it, or choose another folder with -o", folder.join(name).display());
    }
    let write = |(name, bytes): (PathBuf, Vec<u8>)| {
        let path = folder.strip_prefix(".").unwrap_or(folder).join(name);
        let parent = path.parent().unwrap_or(folder);
        std::fs::create_dir_all(parent)
            .map_err(|error| Error::input(format!("cannot make {}: {error}", parent.display())))?;
        write_atomically(&path, |file| file.write_all(&bytes)).map(|()| path)
    };
    contents.into_iter().map(write).collect()
}

/// Makes each `-I` name the folder that it names from `home`, wherever the recipe is.
fn anchor_include_folders(words: &mut [String], home: &Path) {
    let mut follows_flag = false;
    for word in words {
        let flag = if follows_flag { "" } else { "-I" };
        follows_flag = word == "-I";
        if let Some(folder) = word.strip_prefix(flag).filter(|_| !follows_flag) {
            *word = format!("{flag}{}", home.join(folder).display());
        }
    }
}

/// Whether `text` is a schema that `init` wrote, perhaps in another version, for the same document as `schema`.
fn is_version_of(text: &[u8], schema: &[u8]) -> bool {
    let identity = |text| {
        let schema: serde_json::Value = serde_json::from_slice(text).ok()?;
        Some([schema.get("title")?.clone(), schema.get("description")?.clone()])
    };
    identity(text).is_some_and(|own| Some(own) == identity(schema))
}

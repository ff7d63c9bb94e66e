//! CM's compile options, and the option string that a driver or `ocloc` takes.

use kernmux_sdk::json::Described;
use kernmux_sdk::{Error, Result};

pub(crate) const CM_SOURCE: &str = "-cmc";
pub(crate) const VECTOR_CODEGEN: &str = "-vc-codegen";
const FINALIZER: &str = "-Xfinalizer";
const DOUBLE_GRF: &str = "-double-GRF";
const LARGE_REGISTER_FILE: &str = "-ze-opt-large-register-file";

struct KnownOption {
    name: &'static str,
    aliases: &'static [&'static str],
    help: &'static str,
}

const GENERAL_OPTIONS: &[KnownOption] = &[
    KnownOption { name: CM_SOURCE, aliases: &[], help: "compiles source as CM, whatever the file is called" },
    KnownOption {
        name: VECTOR_CODEGEN,
        aliases: &[],
        help: "compiles SPIR-V as CM; implied if the module declares vector compute",
    },
    KnownOption { name: "-g", aliases: &[], help: "adds debug information" },
];

/// The options of the vector back end.
const VECTOR_OPTIONS: &[KnownOption] = &[
    KnownOption {
        name: FINALIZER,
        aliases: &[],
        help: "passes the next word to the vISA finalizer; quote several options as one word",
    },
    KnownOption {
        name: "-no-vector-decomposition",
        // Intel's documentation has the second spelling, which its compiler refuses.
        aliases: &["-ze-no-vector-decomposition", "-ze-no-vector-decomposion"],
        help: "keeps big vectors whole",
    },
    KnownOption { name: "-fno-jump-tables", aliases: &[], help: "makes no jump tables" },
    KnownOption {
        name: "-ftranslate-legacy-memory-intrinsics",
        aliases: &[],
        help: "rewrites old dataport messages for newer GPUs",
    },
    KnownOption {
        name: DOUBLE_GRF,
        aliases: &[LARGE_REGISTER_FILE, "-doubleGRF"],
        help: "gives a kernel twice the registers",
    },
    KnownOption {
        name: "-vc-use-plain-2d-images",
        aliases: &[],
        help: "makes image2d_t a plain image, which a sampler can read, not a media block",
    },
];

/// What a program is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// OpenCL C source.
    OpenClC,
    /// CM source.
    Cm,
    /// SPIR-V in which a kernel describes one work-item.
    Spirv,
    /// SPIR-V in which a kernel describes one hardware thread, as CM's does.
    VectorSpirv,
}

impl Language {
    /// Whether it is text, which a preprocessor reads.
    pub fn is_source(self) -> bool {
        matches!(self, Language::OpenClC | Language::Cm)
    }
}

/// CM's options, for a compiler's description.
pub fn described_options() -> Vec<Described> {
    let describe = |&KnownOption { name, aliases, help }| Described {
        name: name.to_owned(),
        help: aliases.first().map_or_else(|| help.to_owned(), |alias| format!("{help} (also {alias})")),
        ..Described::default()
    };
    GENERAL_OPTIONS.iter().chain(VECTOR_OPTIONS).map(describe).collect()
}

/// The main name of the vector back end's option that `word` spells.
fn vector_option(word: &str) -> Option<&'static str> {
    let word = if word.starts_with("-Xfinalizer=") { FINALIZER } else { word };
    VECTOR_OPTIONS.iter().find(|option| option.name == word || option.aliases.contains(&word)).map(|option| option.name)
}

/// Whether the word at `index` is for the vector back end, as opposed to CM's front end.
pub fn is_vector_option(words: &[String], index: usize) -> bool {
    vector_option(&words[index]).is_some() || words[..index].last().is_some_and(|previous| previous == FINALIZER)
}

/// Joins `words` into the option string that builds a program in `language`.
pub fn option_string(language: Language, words: &[String]) -> Result<String> {
    // Intel's compiler looks for the mode at the start of the string.
    let mut result = match language {
        Language::Cm => vec![CM_SOURCE.to_owned()],
        Language::VectorSpirv => vec![VECTOR_CODEGEN.to_owned()],
        Language::OpenClC | Language::Spirv => Vec::new(),
    };
    let mut words = words.iter().filter(|word| ![CM_SOURCE, VECTOR_CODEGEN].contains(&word.as_str()));
    while let Some(word) = words.next() {
        match (vector_option(word), language) {
            (None, _) => result.push(quoted(word)),
            (Some(DOUBLE_GRF), Language::Cm) => result.push("-Qxcm_doubleGRF".to_owned()),
            (Some(DOUBLE_GRF), _) => result.push(LARGE_REGISTER_FILE.to_owned()),
            (Some(_), Language::OpenClC | Language::Spirv) => {
                return Err(Error::compile_failed(format!("the option {word} applies only to CM programs")));
            }
            (Some(FINALIZER), _) => {
                let value = word.strip_prefix("-Xfinalizer=").or_else(|| words.next().map(String::as_str));
                let value = value.ok_or_else(|| Error::compile_failed("the option -Xfinalizer needs a value"))?;
                let flag = if language == Language::Cm { "-Qxcm_jit_option=" } else { "-Xfinalizer " };
                result.push(format!("{flag}{}", quoted(value)));
            }
            (Some(name), _) => result.push(name.to_owned()),
        }
    }
    Ok(result.join(" "))
}

fn quoted(word: &str) -> String {
    if !word.is_empty() && !word.contains(|letter: char| letter.is_whitespace() || "\"'\\".contains(letter)) {
        return word.to_owned();
    }
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(language: Language, words: &[&str]) -> Result<String, String> {
        let words: Vec<String> = words.iter().map(|&word| word.to_owned()).collect();
        option_string(language, &words).map_err(|error| error.message)
    }

    #[test]
    fn the_mode_comes_first_and_once() {
        assert_eq!(joined(Language::VectorSpirv, &["-g", "-vc-codegen"]).unwrap(), "-vc-codegen -g");
        assert_eq!(joined(Language::Cm, &["-g"]).unwrap(), "-cmc -g");
    }

    #[test]
    fn aliases_become_what_the_compiler_accepts() {
        let options = joined(Language::VectorSpirv, &["-ze-no-vector-decomposion", "-double-GRF"]).unwrap();
        assert_eq!(options, "-vc-codegen -no-vector-decomposition -ze-opt-large-register-file");
    }

    #[test]
    fn finalizer_arguments_stay_one_word() {
        let options = joined(Language::VectorSpirv, &["-Xfinalizer", "-a -b", "-Xfinalizer=-c"]).unwrap();
        assert_eq!(options, "-vc-codegen -Xfinalizer \"-a -b\" -Xfinalizer -c");
        assert_eq!(joined(Language::Cm, &["-Xfinalizer", "-a -b"]).unwrap(), "-cmc -Qxcm_jit_option=\"-a -b\"");
        assert!(joined(Language::VectorSpirv, &["-Xfinalizer"]).unwrap_err().contains("needs a value"));
    }

    #[test]
    fn vector_options_are_refused_for_other_languages() {
        assert!(joined(Language::OpenClC, &["-fno-jump-tables"]).unwrap_err().contains("only to CM"));
    }
}

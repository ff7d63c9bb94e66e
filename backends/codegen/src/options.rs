//! Compile options: OpenCL's, and ours.

use std::path::{Path, PathBuf};

use kernmux_sdk::{Error, Result};

use crate::cpu::Vectorise;
use crate::markers;

/// OpenCL's options that clang takes as they are.
const FOR_CLANG: &[&str] = &[
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-unsafe-math-optimizations",
    "-ffp-contract=fast",
    "-ffp-contract=off",
    "-ffp-contract=on",
    "-w",
];

/// Options that allow what the compiler does not need, or ask for what it always does.
const WITHOUT_EFFECT: &[&str] = &[
    "-cl-kernel-arg-info",
    "-cl-no-subgroup-ifp",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-g",
    "-O",
    "-O1",
    "-O2",
    "-O3",
];

/// The prefixes of other vendors' options, which a recipe for several devices may carry.
const VENDOR_PREFIXES: &[&str] = &["-cl-nv-", "-cl-intel-", "-cl-arm-", "-ze-"];

const STANDARDS: [&str; 5] = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"];
const MAX_VECTOR_WIDTH: usize = 256;

/// What the options of one request ask for.
#[derive(Default)]
pub struct Options {
    /// The value of `-cl-std=`, in capitals.
    pub standard: Option<String>,
    /// Macros, warnings and floating-point rules, as clang takes them.
    pub for_clang: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    /// The headers of `-include`.
    pub preludes: Vec<String>,
    /// Ids, each with its value as typed.
    pub spec_constants: Vec<(u32, String)>,
    pub markers: markers::Flags,
    pub unoptimised: bool,
    pub unspecialised: bool,
    pub flush_subnormals: bool,
    pub vectorise: Option<Vectorise>,
    pub vector_width: Option<usize>,
    /// What is none of these. It may be meant for a later compiler in a chain.
    pub unknown: Vec<String>,
}

impl Options {
    /// Reads `words`. Relative folders are taken from `folder`.
    pub fn parse(words: &[String], folder: Option<&Path>) -> Result<Options> {
        let mut options = Options::default();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let Some(flag) = ["-D", "-U", "-I", "-include"].into_iter().find(|flag| word.starts_with(flag)) else {
                options
                    .read_word(word)
                    .map_err(|wanted| Error::compile_failed(format!("{word}: expected {wanted}")))?;
                continue;
            };
            let value = Some(&word[flag.len()..]).filter(|joined| !joined.is_empty()).or_else(|| words.next());
            let value = value.ok_or_else(|| Error::compile_failed(format!("the option {flag} needs a value")))?;
            match flag {
                "-I" => options.include_folders.push(absolute(&folder.unwrap_or(Path::new("")).join(value))),
                "-include" => options.preludes.push(value.to_owned()),
                _ => options.for_clang.extend([flag.to_owned(), value.to_owned()]),
            }
        }
        Ok(options)
    }

    /// The error says what the value should have been.
    fn read_word(&mut self, word: &str) -> Result<(), String> {
        match word.split_once('=').unwrap_or((word, "")) {
            ("-cl-std", value) => {
                let known = STANDARDS.into_iter().find(|standard| standard.eq_ignore_ascii_case(value));
                self.standard = Some(known.ok_or_else(|| format!("one of {}", STANDARDS.join(", ")))?.to_owned());
            }
            ("-cl-wfv", "never") => self.vectorise = Some(Vectorise::Never),
            ("-cl-wfv", "auto") => self.vectorise = Some(Vectorise::Auto),
            ("-cl-wfv", "always") => self.vectorise = Some(Vectorise::Always),
            ("-cl-wfv", _) => return Err("never, auto or always".to_owned()),
            ("-fvector-width", value) => {
                let width =
                    value.parse().ok().filter(|&width: &usize| width.is_power_of_two() && width <= MAX_VECTOR_WIDTH);
                self.vector_width = Some(width.ok_or_else(|| format!("a power of two up to {MAX_VECTOR_WIDTH}"))?);
            }
            ("-fspec-constant", value) => {
                let pair = value.split_once('=').and_then(|(id, value)| Some((id.parse().ok()?, value.to_owned())));
                self.spec_constants.push(pair.ok_or("ID=VALUE")?);
            }
            ("-cl-opt-disable" | "-O0", "") => self.unoptimised = true,
            ("-cl-denorms-are-zero", "") => self.flush_subnormals = true,
            ("-fno-specialize" | "-fno-specialise", "") => self.unspecialised = true,
            _ if FOR_CLANG.contains(&word) || (word.starts_with("-W") && !word.contains(',')) => {
                self.for_clang.push(word.to_owned());
            }
            _ if self.markers.read(word)? => {}
            _ if WITHOUT_EFFECT.contains(&word) => {}
            _ => self.unknown.push(word.to_owned()),
        }
        Ok(())
    }

    pub fn warnings_are_errors(&self) -> bool {
        self.for_clang.iter().any(|option| option == "-Werror")
    }

    /// For the last compiler of a chain: refuses unknown options, and returns a warning for each of another vendor.
    pub fn settle_unknown(&self) -> Result<String> {
        let settle = |word: &String| match VENDOR_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) {
            true => Ok(format!("warning: the option {word} is another vendor's, and is ignored\n")),
            false => Err(Error::compile_failed(format!("unknown compile option {word}"))),
        };
        self.unknown.iter().map(settle).collect()
    }
}

/// `path` from the root, since clang runs in another folder.
pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse(line: &str) -> Result<Options> {
        Options::parse(&line.split_whitespace().map(str::to_owned).collect::<Vec<_>>(), Some(Path::new("/job")))
    }

    #[test]
    fn values_may_be_joined_or_apart() {
        let options = parse("-D A=1 -DB -I inc -I/abs -cl-std=cl3.0 -fspec-constant=3=1.5").unwrap();
        assert_eq!(options.for_clang, ["-D", "A=1", "-D", "B"]);
        assert_eq!(options.include_folders, [Path::new("/job/inc"), Path::new("/abs")]);
        assert_eq!((options.standard.unwrap().as_str(), options.spec_constants), ("CL3.0", vec![(3, "1.5".into())]));
    }

    #[test]
    fn bad_values_are_named() {
        for line in ["-cl-std=x.1", "-cl-wfv=often", "-fvector-width=12", "-fspec-constant=7", "-D"] {
            assert!(parse(line).err().is_some_and(|error| error.message.contains(line)), "{line}");
        }
    }

    #[test]
    fn only_other_vendors_options_are_let_through() {
        assert!(parse("-cl-nv-verbose").unwrap().settle_unknown().unwrap().contains("-cl-nv-verbose"));
        assert!(parse("-cl-fast-maths").unwrap().settle_unknown().unwrap_err().message.contains("-cl-fast-maths"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_macro_is_never_taken_for_an_option(value in "-[a-zé=-]{0,12}") {
            let options = parse(&format!("-D {value}")).unwrap();
            prop_assert!(options.for_clang == ["-D", &value] && options.unknown.is_empty());
        }
    }
}

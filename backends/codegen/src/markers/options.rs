//! The marker flags.

use serde::Deserialize;

/// When a kind of marker is inserted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum When {
    #[default]
    #[serde(rename = "never")]
    Never,
    #[serde(rename = "me")]
    MidEnd,
    #[serde(rename = "be")]
    BackEnd,
}

impl When {
    fn parse(text: &str) -> Result<Self, String> {
        serde_json::from_value(text.into()).map_err(|_| "never, me or be".to_owned())
    }
}

/// When a function gets its prolog and epilog markers, and when its loops get theirs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    pub function: When,
    pub loops: When,
}

/// The marker flags of one compilation.
#[derive(Default)]
pub struct Flags {
    general: When,
    function: Option<When>,
    loops: Option<When>,
    /// What the flags would mean if the last one always won.
    by_position: Choice,
    /// The name of the override file.
    pub overrides: Option<String>,
    /// Emit marker instructions for a simulator, and no counters.
    pub opcodes: bool,
}

impl Flags {
    /// Takes `word` if it is a marker flag, in the driver's spelling or that of `opt` and `llc`. The error says what
    /// its value should have been.
    pub fn read(&mut self, word: &str) -> Result<bool, String> {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        match name.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(name) {
            "-fmarker-count" => {
                self.general = When::parse(value)?;
                self.by_position = Choice { function: self.general, loops: self.general };
            }
            "-ffunction-marker-count" | "-function-marker-count" => {
                self.by_position.function = *self.function.insert(When::parse(value)?);
            }
            "-floop-marker-count" | "-loop-marker-count" => {
                self.by_position.loops = *self.loops.insert(When::parse(value)?);
            }
            "-foverride-marker-count-file" | "-override-marker-count-file" => {
                self.overrides = Some(Some(value).filter(|name| !name.is_empty()).ok_or("a file's name")?.to_owned());
            }
            "-fmarker-count-form" => {
                let known = ["counters", "opcodes"].contains(&value);
                self.opcodes = known.then_some(value == "opcodes").ok_or("counters or opcodes")?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// What holds for a function that the override file does not name.
    pub fn choice(&self) -> Choice {
        Choice { function: self.function.unwrap_or(self.general), loops: self.loops.unwrap_or(self.general) }
    }

    /// Whether any function could get a marker.
    pub fn ask_for_markers(&self) -> bool {
        self.choice() != Choice::default() || self.overrides.is_some()
    }

    /// The spec says that the last flag wins, and its table that the specific one does. We follow the table.
    pub fn ambiguity(&self) -> Option<String> {
        let (chosen, last) = (self.choice(), self.by_position);
        let flags = [
            (chosen.function != last.function, "-ffunction-marker-count"),
            (chosen.loops != last.loops, "-floop-marker-count"),
        ];
        let winners: Vec<_> = flags.iter().filter(|(differs, _)| *differs).map(|(_, flag)| *flag).collect();
        (!winners.is_empty()).then(|| {
            format!("a later -fmarker-count does not override {}; put it first to say so", winners.join(" or "))
        })
    }
}

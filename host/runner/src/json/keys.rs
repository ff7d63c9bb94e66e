//! Decides what to do with an object's keys: use them, warn, or refuse.

use std::cell::RefCell;
use std::collections::HashSet;

use super::node::Fault;
use super::tree::{Kind, Member, Value};
use crate::Dialect;

/// The policy on keys, and the warnings that it has produced.
pub(super) struct Keys {
    dialect: Dialect,
    warnings: RefCell<Vec<(usize, String)>>,
    said: RefCell<HashSet<String>>,
}

impl Keys {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, warnings: RefCell::default(), said: RefCell::default() }
    }

    /// The members of `object` to deserialise. `known` is `None` for a map, which takes any key.
    pub fn select<'a>(&self, object: Value<'a>, known: Option<&[&str]>) -> Result<Vec<Member<'a>>, Fault> {
        let mut chosen = Vec::<Member>::new();
        for member in object.members() {
            let (key, offset) = (&*member.key, member.key_start);
            match known {
                Some(known) if !known.contains(&key) => self.unknown(key, known, offset)?,
                None if is_free(key) => {}
                _ if matches!(member.value.kind(), Kind::Null) => {}
                _ => {
                    if let Some(earlier) = known.and_then(|_| chosen.iter().position(|other| other.key == key)) {
                        self.lapse(offset, format!("the key `{key}` appears twice"))?;
                        chosen.remove(earlier);
                    }
                    chosen.push(member);
                }
            }
        }
        Ok(chosen)
    }

    pub fn into_warnings(self) -> Vec<(usize, String)> {
        self.warnings.into_inner()
    }

    fn unknown(&self, key: &str, known: &[&str], offset: usize) -> Result<(), Fault> {
        if is_free(key) {
            return Ok(());
        }
        // A near miss of a key that is added after the first release must only warn, or old documents would break.
        match crate::spelling::near_miss(key, known.iter().copied()) {
            Some(right) => self.lapse(offset, format!("unknown key `{key}`; did you mean `{right}`?"))?,
            None => self.warn(offset, format!("unknown key `{key}` is ignored")),
        }
        Ok(())
    }

    /// A mistake that `xrt-runner` lets pass: a warning in its dialect, and an error in ours.
    fn lapse(&self, offset: usize, message: String) -> Result<(), Fault> {
        match self.dialect {
            Dialect::Kernmux => return Err(Fault { message, offset: Some(offset) }),
            Dialect::XrtRunner => self.warn(offset, message),
        }
        Ok(())
    }

    fn warn(&self, offset: usize, message: String) {
        if self.said.borrow_mut().insert(message.clone()) {
            self.warnings.borrow_mut().push((offset, message));
        }
    }
}

/// Whether a key is the writer's own, which is never read.
pub(super) fn is_free(key: &str) -> bool {
    key == "comment" || key.starts_with(['$', '_'])
}

//! One machine's share of a script.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Every `count`-th job, from job `index` on. Dealing them out so spreads a stretch of long jobs over the machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which share, from 0.
    pub index: usize,
    /// How many shares there are.
    pub count: usize,
}

impl Shard {
    /// Whether the job at `position` in the script belongs to this shard.
    pub fn holds(self, position: usize) -> bool {
        position.checked_rem(self.count) == Some(self.index)
    }

    /// The shard of this task of a Slurm job array, or `None` outside one. `variable` reads the environment.
    pub fn from_slurm(variable: impl Fn(&str) -> Option<String>) -> Result<Option<Self>> {
        let read = |name: &str| variable(&format!("SLURM_ARRAY_TASK_{name}"));
        if read("ID").is_none() {
            return Ok(None);
        }
        let number = |name: &str| read(name)?.parse::<usize>().ok();
        let place = || {
            let (count, first, step) = (number("COUNT")?, number("MIN").unwrap_or(0), number("STEP").unwrap_or(1));
            let offset = number("ID")?.checked_sub(first)?;
            let last = count.checked_sub(1)?.checked_mul(step)?.checked_add(first)?;
            let even = offset.checked_rem(step)? == 0 && number("MAX").is_none_or(|max| max == last);
            (even && offset / step < count).then_some(Self { index: offset / step, count })
        };
        place().map(Some).ok_or_else(|| {
            let shown = ["ID", "COUNT", "MIN", "MAX", "STEP"]
                .map(|name| format!("{name}={}", read(name).as_deref().unwrap_or("unset")));
            Error::input(format!(
                "the Slurm job array's tasks are not evenly numbered (SLURM_ARRAY_TASK_{}); pass --shard I/N",
                shown.join(", ")
            ))
        })
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if index < count => Ok(Self { index, count }),
            _ => Err("expected I/N, where I counts from 0 and is below N".into()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slurm(settings: &str) -> Result<Option<String>> {
        let variable = |name: &str| {
            let prefix = format!("{}=", name.strip_prefix("SLURM_ARRAY_TASK_")?);
            settings.split(' ').find_map(|setting| setting.strip_prefix(&prefix)).map(String::from)
        };
        Ok(Shard::from_slurm(variable)?.map(|shard| shard.to_string()))
    }

    #[test]
    fn each_job_is_in_one_shard() {
        for (count, position) in (1..6).flat_map(|count| (0..12).map(move |position| (count, position))) {
            assert_eq!((0..count).filter(|&index| Shard { index, count }.holds(position)).count(), 1);
        }
    }

    #[test]
    fn an_index_is_below_its_count() {
        assert_eq!("2/3".parse(), Ok(Shard { index: 2, count: 3 }));
        assert!(["3/3", "0/0", "-1/3", "1", "a/b"].iter().all(|text| text.parse::<Shard>().is_err()));
    }

    #[test]
    fn slurm_arrays_may_start_anywhere_and_step() {
        assert_eq!(slurm("").unwrap(), None);
        assert_eq!(slurm("ID=1 COUNT=4 MIN=1 MAX=4 STEP=1").unwrap().unwrap(), "0/4");
        assert_eq!(slurm("ID=30 COUNT=3 MIN=10 MAX=30 STEP=10").unwrap().unwrap(), "2/3");
    }

    #[test]
    fn uneven_slurm_arrays_are_refused() {
        for settings in ["ID=1 COUNT=3 MIN=0 MAX=7 STEP=1", "ID=1", "ID=0 COUNT=0", "ID=1 COUNT=2 STEP=0"] {
            assert!(slurm(settings).unwrap_err().to_string().contains("--shard"), "{settings}");
        }
    }
}

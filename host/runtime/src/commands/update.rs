//! Replaces arguments of recorded launches, and checks again the conditions of their variants.

use std::collections::btree_map::{BTreeMap, Entry};

use super::command::Command;
use super::list::List;
use super::plan::{Plan, Step};
use super::{CommandBuffer, Launch, launch};
use crate::error::{ensure, error};
use crate::{Argument, Result};

/// A new argument for a recorded launch.
#[derive(Clone, Debug)]
pub struct Update {
    /// The index that recording the launch returned.
    pub command: usize,
    /// The parameter's index.
    pub parameter: usize,
    /// Of the same kind as the old one, apart from buffers and null pointers. A value keeps its size.
    pub argument: Argument,
}

/// Launches by the index of their commands.
type Launches = BTreeMap<usize, Launch>;

impl CommandBuffer {
    /// Replaces arguments in a finalized command buffer: all of them, or on failure none.
    ///
    /// A launch that no longer meets the conditions of its specialised kernel gets another. That one assumes only what
    /// the old and the new arguments share, so a value that keeps changing costs one compilation.
    pub fn update(&mut self, updates: &[Update]) -> Result<()> {
        let plan = self.ready()?;
        let mut changed = plan.changed_launches(updates)?;
        let outgrown = plan.prepare_variants(&changed)?;
        plan.swap_launches(&mut changed);
        let outcome = plan.patch_lists(changed.keys().copied(), &outgrown);
        if outcome.is_err() {
            plan.swap_launches(&mut changed);
            plan.reopen();
            // If the old commands cannot be restored either, the next run says that they need finalizing.
            plan.finalize().ok();
        }
        plan.publish_usage();
        outcome
    }
}

impl Plan {
    fn changed_launches(&self, updates: &[Update]) -> Result<Launches> {
        let mut changed = Launches::new();
        for Update { command, parameter, argument } in updates {
            let launch = match changed.entry(*command) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let (recorded, count) =
                        (self.commands.get(*command).and_then(Command::as_launch), self.commands.len());
                    entry.insert(
                        recorded
                            .ok_or_else(|| error!(InvalidValue, "command {command} of {count} is not a launch"))?
                            .clone(),
                    )
                }
            };
            replace(&mut launch.arguments, *parameter, argument).map_err(|cause| launch.blame(cause))?;
        }
        changed.into_iter().map(|(index, launch)| Ok((index, launch.checked(&self.device)?))).collect()
    }

    /// Compiles variants for the launches that their present ones do not admit, and returns those launches' indices.
    fn prepare_variants(&self, changed: &Launches) -> Result<Vec<usize>> {
        let (mut outgrown, mut wanted) = (Vec::new(), Vec::new());
        for (&index, launch) in changed {
            let Step::Backend(list) = &self.steps[self.step_of(index)] else { unreachable!("launches are in lists") };
            let (variant, shape) = (list.variant(index), launch.shape());
            if variant.shape.admits(&shape) {
                launch.check_against(variant)?;
            } else {
                outgrown.push(index);
                wanted.push((&launch.kernel, variant.shape.join(&shape)));
            }
        }
        launch::prepare(wanted)?;
        Ok(outgrown)
    }

    fn swap_launches(&mut self, launches: &mut Launches) {
        for (&index, launch) in launches {
            if let Command::Launch(recorded) = &mut self.commands[index] {
                std::mem::swap(recorded, launch);
            }
        }
    }

    /// Brings the backend's lists in line with the commands, whose `changed` indices rise.
    fn patch_lists(&mut self, changed: impl Iterator<Item = usize>, outgrown: &[usize]) -> Result<()> {
        let mut rebuilt = None;
        for index in changed {
            let step = self.step_of(index);
            let (Step::Backend(list), Command::Launch(launch)) = (&mut self.steps[step], &self.commands[index]) else {
                unreachable!("only launches change")
            };
            if rebuilt != Some(step) && (outgrown.binary_search(&index).is_ok() || !list.update(index, launch)?) {
                *list = List::new(&self.device, &self.commands, list.commands.clone(), &self.options)?;
                rebuilt = Some(step);
            }
            self.completed = false;
        }
        Ok(())
    }

    fn step_of(&self, command: usize) -> usize {
        self.steps.partition_point(|step| match step {
            Step::Backend(list) => list.commands.end <= command,
            Step::Host(index, _) => *index < command,
        })
    }
}

fn replace(arguments: &mut [Argument], index: usize, new: &Argument) -> Result<()> {
    let count = arguments.len();
    let old =
        arguments.get_mut(index).ok_or_else(|| error!(InvalidValue, "it has no argument {index}, only {count}"))?;
    ensure!(
        old.is_replaceable_by(new),
        InvalidValue,
        "argument {index} is {}, and cannot become {}",
        old.describe(),
        new.describe()
    );
    *old = new.clone();
    Ok(())
}

//! Decides which launches are sent together.
//!
//! A context runs its commands in order, so its launches need no wait between them. Two contexts have no order, so a
//! launch that shares a buffer with another context's must wait for it.

use std::collections::HashMap;
use std::ops::Range;

/// Batches that are started together. Each is consecutive launches of one context, by their indices.
pub type Stage = Vec<Range<usize>>;

/// Splits launches, each given as its context and its buffers, into stages. Each starts once the one before has
/// ended.
pub fn stages<B: Iterator<Item = usize> + Clone>(launches: impl Iterator<Item = (usize, B)>) -> Vec<Stage> {
    let mut stages: Vec<Stage> = Vec::new();
    let mut user_of = HashMap::new();
    let mut previous_context = None;
    for (index, (context, buffers)) in launches.enumerate() {
        let must_wait = buffers.clone().any(|buffer| user_of.get(&buffer).is_some_and(|&user| user != context));
        match stages.last_mut() {
            Some(stage) if !must_wait => match stage.last_mut() {
                Some(batch) if previous_context == Some(context) => batch.end += 1,
                _ => stage.push(index..index + 1),
            },
            _ => {
                user_of.clear();
                stages.push(alone(index));
            }
        }
        user_of.extend(buffers.map(|buffer| (buffer, context)));
        previous_context = Some(context);
    }
    stages
}

/// A stage of one launch.
pub fn alone(index: usize) -> Stage {
    std::iter::once(index..index + 1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(launches: &[(usize, &[usize])]) -> String {
        format!("{:?}", stages(launches.iter().map(|(context, buffers)| (*context, buffers.iter().copied()))))
    }

    #[test]
    fn one_context_is_one_batch() {
        assert_eq!(plan(&[(1, &[7]), (1, &[7, 8]), (1, &[])]), "[[0..3]]");
    }

    #[test]
    fn contexts_that_share_nothing_run_together() {
        assert_eq!(plan(&[(1, &[7]), (2, &[8]), (2, &[8]), (1, &[7])]), "[[0..1, 1..3, 3..4]]");
    }

    #[test]
    fn a_shared_buffer_makes_the_other_context_wait() {
        assert_eq!(
            plan(&[(1, &[7]), (2, &[8]), (2, &[7, 8]), (1, &[9]), (1, &[8])]),
            "[[0..1, 1..2], [2..3, 3..4], [4..5]]"
        );
    }
}

//! Moving data between memory's order, where each lane's elements lie together, and a vector for each element.

use crate::llvm::{Builder, Value};

impl Builder {
    /// Some elements of one vector.
    pub fn permute(&self, vector: Value, picks: impl IntoIterator<Item = Option<usize>>) -> Value {
        self.shuffle(vector, vector.ty().poison(), picks)
    }

    /// Vectors of one length, end to end, and padded to a power of two of them.
    pub fn concatenate(&self, vectors: &[Value]) -> Value {
        if let [only] = vectors {
            return *only;
        }
        let join = |pair: &[Value]| {
            self.shuffle(
                pair[0],
                pair.get(1).copied().unwrap_or(pair[0].ty().poison()),
                (0..2 * pair[0].length()).map(Some),
            )
        };
        self.concatenate(&vectors.chunks(2).map(join).collect::<Vec<_>>())
    }

    /// Takes the elements of a power of two of equal vectors, as one sequence, and deals them out to as many vectors:
    /// result `i` has elements `i`, `i + n`, `i + 2n` and so on.
    pub(super) fn deal(&self, mut vectors: Vec<Value>) -> Vec<Value> {
        let size = vectors[0].length();
        for _ in 0..vectors.len().ilog2() {
            let half = |parity: usize| {
                vectors
                    .chunks(2)
                    .map(move |pair| self.shuffle(pair[0], pair[1], (0..size).map(|at| Some(2 * at + parity))))
            };
            vectors = half(0).chain(half(1)).collect();
        }
        vectors
    }

    /// Undoes [`Builder::deal`], separately within each `segment` elements of the vectors.
    pub(super) fn collate(&self, mut vectors: Vec<Value>, segment: usize) -> Vec<Value> {
        let size = vectors[0].length();
        for _ in 0..vectors.len().ilog2() {
            let (evens, odds) = vectors.split_at(vectors.len() / 2);
            let pick = |start: usize, at: usize| at - at % segment + (start + at % segment) / 2 + at % 2 * size;
            let zip = |(&even, &odd): (&Value, &Value)| {
                [0, segment].map(|start| self.shuffle(even, odd, (0..size).map(|at| Some(pick(start, at)))))
            };
            vectors = evens.iter().zip(odds).flat_map(zip).collect();
        }
        vectors
    }
}

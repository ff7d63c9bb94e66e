//! Accesses in which each lane moves a row of elements at once.

use super::Vectoriser;
use super::memory::Transfer;
use crate::llvm::Value;

/// Before AVX-512, only shuffles that stay within this many bytes are cheap.
const TILE_BYTES: u64 = 16;
/// With registers of this size, any shuffle within one is.
const WIDE_REGISTER_BYTES: u64 = 64;

impl Vectoriser<'_> {
    fn tile_side(&self, transfer: &Transfer) -> usize {
        (TILE_BYTES / self.layout.size(transfer.element)) as usize
    }

    pub(super) fn moves_in_tiles(&self, transfer: &Transfer) -> bool {
        self.simd.register_bits < 8 * WIDE_REGISTER_BYTES && transfer.count.min(self.width) >= self.tile_side(transfer)
    }

    /// Square tiles lie side by side in the vectors, and are all transposed at once.
    fn in_tiles(&self, transfer: &Transfer, address: &dyn Fn(usize) -> Value) -> Vec<Value> {
        let (side, build) = (self.tile_side(transfer), &self.build);
        let addresses: Vec<Value> = (0..self.width).map(address).collect();
        let place = |lane: usize, column: usize| self.element_at(transfer, addresses[lane], column as i64);
        let lanes_in = |row: usize| (row..self.width).step_by(side);
        let columns = (0..transfer.count).step_by(side);
        let Some(data) = &transfer.data else {
            let piece = |lane, column| {
                build.load(transfer.element.vector(side), place(lane, column)).aligned(transfer.alignment)
            };
            let row = |row, column| build.concatenate(&Vec::from_iter(lanes_in(row).map(|lane| piece(lane, column))));
            return columns
                .flat_map(|column| build.collate((0..side).map(|at| row(at, column)).collect(), side))
                .collect();
        };
        let tiles: Vec<_> = data.chunks(side).map(|columns| build.collate(columns.to_vec(), side)).collect();
        for lane in 0..self.width {
            for (column, rows) in columns.clone().zip(&tiles) {
                let piece = build.permute(rows[lane % side], (0..side).map(|at| Some(lane - lane % side + at)));
                build.store(piece, place(lane, column)).aligned(transfer.alignment);
            }
        }
        Vec::new()
    }

    /// One access for each lane's elements, and shuffles between those rows and the elements' vectors.
    pub(super) fn transposed(&self, transfer: &Transfer, address: &dyn Fn(usize) -> Value) -> Vec<Value> {
        let (count, width) = (transfer.count, self.width);
        if self.moves_in_tiles(transfer) {
            return self.in_tiles(transfer, address);
        }
        let cut =
            |vector: Value, start: usize, length: usize| self.build.permute(vector, (start..start + length).map(Some));
        // Shuffles cost least within one register's worth of lanes.
        let group = width.min(count.max((WIDE_REGISTER_BYTES / self.layout.size(transfer.element)) as usize));
        let regroup = |vectors: &[Value], length: usize| {
            if vectors.len() * length == group * count {
                return vectors.to_vec();
            }
            let all = self.build.concatenate(vectors);
            (0..group * count / length).map(|index| cut(all, index * length, length)).collect::<Vec<_>>()
        };
        let starts = (0..width).step_by(group);
        if let Some(data) = &transfer.data {
            for start in starts {
                let rows = regroup(
                    &self.build.collate(data.iter().map(|&lanes| cut(lanes, start, group)).collect(), group),
                    count,
                );
                (start..)
                    .zip(rows)
                    .for_each(|(lane, row)| _ = self.build.store(row, address(lane)).aligned(transfer.alignment));
            }
            return Vec::new();
        }
        let row = |lane| self.build.load(transfer.element.vector(count), address(lane)).aligned(transfer.alignment);
        let groups: Vec<Vec<Value>> = starts
            .map(|start| self.build.deal(regroup(&Vec::from_iter((start..start + group).map(row)), group)))
            .collect();
        (0..count).map(|at| self.build.concatenate(&Vec::from_iter(groups.iter().map(|columns| columns[at])))).collect()
    }
}

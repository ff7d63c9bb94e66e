//! Row-major `C = A * B` through `matrixmultiply`, cut into tiles for the worker pool.

use std::ops::Range;

/// Each tile packs its own panels of A and B, so smaller tiles waste time; both are whole micro-kernels.
const TILE_STEP: usize = 16;
const LARGEST_TILE: usize = 1024;

/// One product, with A of `m` x `k`, B of `k` x `n` and C of `m` x `n` elements.
pub struct Sgemm {
    sizes: [usize; 3],
    tile: [usize; 2],
}

impl Sgemm {
    /// Halves the longer side of a tile until there is one for each of `threads`.
    pub fn new([m, n, k]: [usize; 3], threads: usize) -> Self {
        let side = |length: usize, parts: usize| length.div_ceil(parts).next_multiple_of(TILE_STEP).max(TILE_STEP);
        let mut parts = [m, n].map(|length| length.div_ceil(LARGEST_TILE).max(1));
        while parts[0] * parts[1] < threads {
            parts[usize::from(n / parts[1] > m / parts[0])] *= 2;
        }
        Self { sizes: [m, n, k], tile: [side(m, parts[0]), side(n, parts[1])] }
    }

    pub fn tiles(&self) -> u64 {
        (self.sizes[0].div_ceil(self.tile[0]) * self.sizes[1].div_ceil(self.tile[1])) as u64
    }

    /// Computes some of C's tiles.
    ///
    /// # Safety
    /// - Each pointer is aligned and addresses a matrix of its size.
    /// - C overlaps neither A nor B, and nothing else touches these tiles meanwhile.
    pub unsafe fn run(&self, tiles: Range<u64>, a: *const f32, b: *const f32, c: *mut f32) {
        let [m, n, k] = self.sizes;
        let tiles_per_row = n.div_ceil(self.tile[1]);
        for tile in tiles.start as usize..tiles.end as usize {
            let (row, column) = (tile / tiles_per_row * self.tile[0], tile % tiles_per_row * self.tile[1]);
            let (rows, columns) = (self.tile[0].min(m - row), self.tile[1].min(n - column));
            let (a, b, c) = (a.wrapping_add(row * k), b.wrapping_add(column), c.wrapping_add(row * n + column));
            let (k_stride, n_stride) = (k as isize, n as isize);
            // SAFETY: the tile lies inside the matrices that the caller vouches for.
            unsafe {
                matrixmultiply::sgemm(rows, k, columns, 1.0, a, k_stride, 1, b, n_stride, 1, 0.0, c, n_stride, 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_make_up_the_whole_product() {
        for ([m, n, k], threads) in [([1, 1, 1], 8), ([37, 53, 9], 5), ([3, 1100, 2], 1), ([20, 20, 0], 2)] {
            let a: Vec<f32> = (0..m * k).map(|i| (i % 7) as f32).collect();
            let b: Vec<f32> = (0..k * n).map(|i| (i % 5) as f32 - 2.0).collect();
            let mut c = vec![f32::NAN; m * n];
            let product = Sgemm::new([m, n, k], threads);
            // SAFETY: the three vectors have the sizes given.
            unsafe { product.run(0..product.tiles(), a.as_ptr(), b.as_ptr(), c.as_mut_ptr()) };
            let element = |i: usize| (0..k).map(|p| a[i / n * k + p] * b[p * n + i % n]).sum::<f32>();
            assert_eq!(c, (0..m * n).map(element).collect::<Vec<_>>());
        }
    }
}

//! Makes kernels that take a flat id apart with `%` and `/`, which the compiler folds into dimensions.

use fastrand::Rng;

use super::generate::{IN_LENGTH, Kernel, OUT_LENGTH, define, pick};

const RADICES: [u64; 14] = [2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 32, 40, 64, 67];
const TYPES: [&str; 6] = ["int", "int", "uint", "size_t", "long", "ushort"];
/// `@` stands for the number, and `#` for the radix.
const REMAINDERS: [&str; 3] = ["@ % #", "@ % #", "@ - @ / # * #"];
/// What must not change when the ids are folded.
const QUERIES: &str = "get_global_id(1) * 3 + get_global_id(2) * 5 + get_global_size(0) * 7 + get_global_size(1) * 11 \
                       + get_work_dim() * 13 + get_global_offset(0)";

pub fn kernel(seed: u64) -> Kernel {
    let random = &mut Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let (id, [first, second]) = (*pick(random, &TYPES), [(); 2].map(|()| *pick(random, &RADICES)));
    let (groups, barriers) = *pick(random, &[(false, false), (false, false), (true, false), (true, true)]);
    let (axis, local, global) = range(random, groups, first);
    let offset = (0..global.len()).map(|_| *pick(random, &[0, 0, 0, 0, 0, 0, 1, first])).collect();
    let mut ids = vec![format!("get_global_id({axis})")];
    if groups {
        ids.push(format!("get_local_id({axis})"));
        ids.push(format!("get_group_id({axis}) * get_local_size({axis}) + get_local_id({axis})"));
    }
    let flat = pick(random, &ids).clone()
        + *pick(random, &["", "", "", "", "", "", "", " * 2", " * 4 + 1", " + 3", " - 2", " + in[0] % 9 * 8"]);
    let mut remainder =
        |number, radix: u64| pick(random, &REMAINDERS).replace('@', number).replace('#', &radix.to_string());
    let (x, y) = (remainder("i", first), remainder("row", second));
    let body = format!(
        "const int g = (get_global_id(1) - get_global_offset(1)) * get_global_size(0) + get_global_id(0) - get_global_offset(0);\n\
         const {id} i = {flat}, row = i / {first}, x = {x}, y = {y}, z = row / {second};\n\
         global const uint *middle = in + 64;\n{}",
        statements(random, groups, barriers, IN_LENGTH / 2)
    );
    let marked = define(seed, groups, &body);
    let bound = global[axis] - random.u64(..global[axis].min(40));
    Kernel { seed, marked, local: groups.then_some(local), global, offset, bound, aliased: false, groups }
}

/// The dimension that is flat, and a local and a global size.
fn range(random: &mut Rng, groups: bool, radix: u64) -> (usize, Vec<u64>, Vec<u64>) {
    let group = if random.u8(..4) == 0 { random.u64(1..=128) } else { radix * random.u64(1..=128 / radix) };
    let unit = if groups { group } else { *pick(random, &[1, radix, 64]) };
    let mut global = vec![unit * random.u64(1..=OUT_LENGTH as u64 / 5 / unit)];
    let (mut local, axis) = (vec![group], usize::from(random.u8(..6) == 0));
    if axis == 1 || random.u8(..4) == 0 {
        global.insert(1 - axis, 2 * random.u64(1..=2));
        local.insert(1 - axis, random.u64(1..=2));
    }
    (axis, local, global)
}

/// `out` is added to, which shows a work-item that runs twice or never.
fn statements(random: &mut Rng, groups: bool, barriers: bool, table: usize) -> String {
    let mut text = String::from("uint sum = x ^ y * 3 ^ z * 5, own[4] = {1, 2, 3, 4};\n");
    if !barriers && random.bool() {
        text += "if (i >= n) return;\n";
    }
    text += *pick(
        random,
        &[
            "sum += middle[x] * middle[y + 100];\n",
            "sum += middle[y * 3 + x] ^ middle[x * 20 + y];\n",
            "for (int k = 0; k < n % 7 + 40; k++) sum += middle[k * 67 + x] * middle[y * 41 + k];\n",
            "for (int k = 0; k < 50; k++) sum += middle[k * 67 + x] * middle[3000 - (row & 63) * 41 - k];\n",
            "for (int k = 0; k < (x & 3); k++) own[(k + y) & 3] += middle[x + k];\n",
        ],
    );
    if random.u8(..6) == 0 {
        text += &format!("atomic_add(&twin[(uint)row % {table}], sum);\n");
    }
    if groups {
        text += "const int l = get_local_id(1) * get_local_size(0) + get_local_id(0), size = get_local_size(0) * get_local_size(1);\n\
                 sum += l * 17 + get_local_size(0) + get_num_groups(0) * 19 + get_group_id(1) + get_local_id(2);\n";
    }
    if barriers {
        text += "local uint tile[256];\ntile[l] = sum; own[sum & 3] = l; barrier(FENCE);\n";
        text += *pick(
            random,
            &[
                "sum += tile[(uint)(x * 5 + y) % size];\n",
                "for (int s = size / 2; s > 0; s /= 2) { if (l < s) tile[l] += tile[l + s] + middle[x]; barrier(FENCE); }\n\
                 sum += tile[0];\n",
            ],
        );
    }
    text + &format!("out[g] += sum + own[y & 3] + {QUERIES};\n")
}

//! What work-items do together, and the builtins that piglit leaves out.

use kernmux_e2e::Sandbox;

use super::processor::{Job, Processor};
use super::{Portable, portable};

pub const TESTS: &[Portable] = portable![
    collectives_follow_work_item_order,
    shuffles_exchange_values_within_a_group,
    a_shuffle_may_be_skipped_by_those_that_wait_no_more,
    atomics_count_every_work_item,
    asynchronous_copies_gather_and_scatter,
    state_survives_barriers_in_a_loop,
    restrict_does_not_hide_other_work_items,
    restrict_holds_for_one_call,
    a_table_of_pointers_still_aliases_after_a_barrier,
    large_values_are_copied_and_cleared,
    program_variables_outlast_launches,
    expressions_have_their_specified_values,
];

/// What only the CPU allows, beyond the language.
pub const CPU_TESTS: &[Portable] = portable![vectors_may_be_misaligned];

fn collectives_follow_work_item_order(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global long *out) {
        int id = get_local_linear_id(), x = (id * 7 + get_group_id(0)) % 11 - 5;
        out += 9 * (get_group_id(0) * get_sub_group_size() + get_sub_group_local_id());
        out[0] = work_group_reduce_add(x);
        out[1] = work_group_scan_inclusive_add((float)x);
        out[2] = work_group_scan_exclusive_min((long)x);
        out[3] = sub_group_scan_inclusive_max((uint)x);
        out[4] = work_group_broadcast((double)x, 2, 1);
        out[5] = work_group_all(x + 6) && !sub_group_all(x);
        out[6] = work_group_any(x == 5) && !work_group_any(x == 6);
        out[7] = sub_group_broadcast(x, 14);
        out[8] = get_num_sub_groups() * 100 + get_max_sub_group_size() + get_sub_group_id();
    }";
    let job = Job { global: [15, 3, 1], local: Some([5, 3, 1]), ..Job::new(source, 0) }.with(&[0i64; 45 * 9]);
    let results: Vec<[i64; 9]> = processor.run(sandbox, &job);
    for (item, result) in results.into_iter().enumerate() {
        let (id, x) = (item % 15, Vec::from_iter((0..15).map(|id| (id * 7 + item as i64 / 15) % 11 - 5)));
        let least = x[..id].iter().copied().min().unwrap_or(i64::MAX);
        let most = x[..=id].iter().map(|&x| i64::from(x as u32)).max().unwrap();
        assert_eq!(result, [x.iter().sum(), x[..=id].iter().sum(), least, most, x[7], 1, 1, x[14], 115], "item {item}");
    }
}

fn shuffles_exchange_values_within_a_group(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global int4 *out) {
        int id = get_sub_group_local_id(), x = get_global_id(0), sum = x;
        for (uint mask = get_sub_group_size() / 2; mask > 0; mask /= 2) sum += sub_group_shuffle_xor(sum, mask);
        int up = sub_group_shuffle_up((double)x, 3), down = sub_group_shuffle_down((char)x, 1);
        if (id >= 12) return;
        out[x] = (int4)(sum, id < 3 ? 0 : up, down, sub_group_shuffle((float)x, 11 - id));
    }";
    let job = Job { local: Some([16, 1, 1]), ..Job::new(source, 32) }.with(&[[-1; 4]; 32]);
    let expected = |x: i32| match (x / 16, x % 16) {
        (_, 12..) => [-1; 4],
        (group, id) => [120 + 256 * group, if id < 3 { 0 } else { x - 3 }, x + 1, 16 * group + 11 - id],
    };
    assert_eq!(processor.run::<[i32; 4]>(sandbox, &job), Vec::from_iter((0..32).map(expected)));
}

fn a_shuffle_may_be_skipped_by_those_that_wait_no_more(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global const int *bound, global int *out) {
        int id = get_local_id(0), value = id;
        if (id > 5 && id >= *bound) return;
        if (id % 2 == 1 || id == *bound) value = sub_group_shuffle_xor(value, 2);
        out[id] = value;
    }";
    let job = Job { local: Some([64, 1, 1]), ..Job::new(source, 64) }.with(&[40]).with(&[-1; 64]);
    let expected = |id: i32| if id >= 40 { -1 } else { id ^ (id % 2 * 2) };
    assert_eq!(processor.run::<i32>(sandbox, &job), Vec::from_iter((0..64).map(expected)));
}

fn atomics_count_every_work_item(sandbox: &Sandbox, processor: &Processor) {
    let source = "
        void add(atomic_float *sum, float x) {
            float seen = atomic_load_explicit(sum, memory_order_relaxed);
            while (!atomic_compare_exchange_weak(sum, &seen, seen + x)) {}
        }
        kernel void k(global long *out) {
            local atomic_float sum;
            local atomic_flag taken;
            long id = get_global_id(0);
            if (get_local_id(0) == 0) {
                atomic_init(&sum, 0);
                atomic_flag_clear(&taken);
            }
            work_group_barrier(CLK_LOCAL_MEM_FENCE);
            add(&sum, 0.25f);
            atomic_fetch_add(&sum, 0.25f);
            atomic_fetch_max((global atomic_double *)out + 5, (double)id);
            atom_add(out, id << 32);
            atomic_fetch_min((global atomic_long *)out + 1, -id);
            atomic_fetch_max_explicit((global atomic_ulong *)out + 2, -id, memory_order_acq_rel, memory_scope_device);
            atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
            atomic_inc((global int *)(out + 3));
            work_group_barrier(CLK_LOCAL_MEM_FENCE);
            if (!atomic_flag_test_and_set(&taken))
                atom_add(out + 4, (long)atomic_exchange(&sum, 0.0f));
        }";
    let job = Job { local: Some([50, 1, 1]), ..Job::new(source, 1000) }.with(&[0i64; 6]);
    assert_eq!(processor.run::<i64>(sandbox, &job), [499_500 << 32, -999, -1, 1000, 500, 999f64.to_bits() as i64]);
}

fn asynchronous_copies_gather_and_scatter(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global const short3 *in, global short3 *out) {
        local short3 tile[10];
        event_t events[1] = {async_work_group_strided_copy(tile, in + get_group_id(0), 10, 2, 0)};
        prefetch(in, 10);
        wait_group_events(1, events);
        tile[get_local_id(0) + 3] *= (short)2;
        barrier(CLK_LOCAL_MEM_FENCE);
        events[0] = async_work_group_copy(out + 10 * get_group_id(0), tile, 10, 0);
        wait_group_events(1, events);
    }";
    let input: Vec<[i16; 4]> = (0..20).map(|at| [at, -at, 100 + at, 0]).collect();
    let job = Job { local: Some([7, 1, 1]), ..Job::new(source, 14) }.with(&input).with(&[[0i16; 4]; 20]);
    for (at, pixel) in processor.run::<[i16; 4]>(sandbox, &job).into_iter().enumerate() {
        let expected = input[at % 10 * 2 + at / 10].map(|lane| if at % 10 < 3 { lane } else { 2 * lane });
        assert_eq!(pixel[..3], expected[..3], "element {at}");
    }
}

fn state_survives_barriers_in_a_loop(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global uint *out) {
        local uint ring[24];
        uint id = get_local_id(0), own = get_global_id(0), steps = 0;
        for (int round = 0; round < 5; round++) {
            ring[id] = own;
            barrier(CLK_LOCAL_MEM_FENCE);
            own += ring[(id + 1) % 24];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (; own > 1; steps++) own = own % 2 ? 3 * own + 1 : own / 2;
        out[get_global_id(0)] = steps;
    }";
    let mut values: Vec<u32> = (0..72).collect();
    for _ in 0..5 {
        values = (0..72).map(|at| values[at] + values[at / 24 * 24 + (at + 1) % 24]).collect();
    }
    let next = |&own: &u32| (own > 1).then(|| if own % 2 == 1 { 3 * own + 1 } else { own / 2 });
    let steps: Vec<_> = values.iter().map(|&own| std::iter::successors(Some(own), next).count() as u32 - 1).collect();
    let job = Job { local: Some([24, 1, 1]), ..Job::new(source, 72) }.with(&[0u32; 72]);
    assert_eq!(processor.run::<u32>(sandbox, &job), steps);
}

fn restrict_does_not_hide_other_work_items(sandbox: &Sandbox, processor: &Processor) {
    let source = "
        int exchange(local int *restrict cell, int value) {
            cell[0] = value;
            barrier(CLK_LOCAL_MEM_FENCE);
            int next = cell[1];
            barrier(CLK_LOCAL_MEM_FENCE);
            cell[0] = 0;
            return next;
        }
        kernel void k(global int *restrict out) {
            local int cells[5];
            int id = get_local_id(0);
            cells[4] = 50;
            out[id] = exchange(cells + id, id);
            barrier(CLK_GLOBAL_MEM_FENCE);
            int next = out[id + 1];
            barrier(CLK_GLOBAL_MEM_FENCE);
            out[id] = next;
        }";
    let job = Job { local: Some([4, 1, 1]), ..Job::new(source, 4) }.with(&[9; 5]);
    assert_eq!(processor.run::<i32>(sandbox, &job), [2, 3, 50, 9, 9]);
}

fn restrict_holds_for_one_call(sandbox: &Sandbox, processor: &Processor) {
    let source = "uint advance(global uint *restrict from, global uint *restrict to, int own, int same) {
        uint old = from[own];
        barrier(CLK_GLOBAL_MEM_FENCE);
        uint older = to[own];
        to[same] = old + 1;
        return older;
    }
    kernel void k(global const int *zeros, global uint *out) {
        int own = get_local_id(0), same = own + zeros[own];
        global uint *from = out, *to = out + 4, *spare;
        uint sum = 0;
        for (int round = 0; round < 301; round++) {
            sum += advance(from, to, own, same);
            spare = from, from = to, to = spare;
        }
        out[8 + own] = sum;
    }";
    let job = Job { local: Some([4, 1, 1]), ..Job::new(source, 4) }.with(&[0; 4]).with(&[0; 12]);
    assert_eq!(processor.run::<[u32; 4]>(sandbox, &job), [[300; 4], [301; 4], [(0..300).sum(); 4]]);
}

fn a_table_of_pointers_still_aliases_after_a_barrier(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global int *out) {
        local int front[16], back[16];
        local int *sides[2] = {front, back};
        int id = get_local_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        front[id] = 1;
        back[id] = 2;
        sides[out[id]][id] = 7;
        out[id] = 10 * front[id] + back[id];
    }";
    let job = Job { local: Some([16, 1, 1]), ..Job::new(source, 16) }.with(&[[0, 1]; 8]);
    assert_eq!(processor.run::<[i32; 2]>(sandbox, &job), [[72, 17]; 8]);
}

fn large_values_are_copied_and_cleared(sandbox: &Sandbox, processor: &Processor) {
    let source = "typedef struct { uchar bytes[1001]; } Block;
        kernel void k(global const Block *in, global Block *out) {
            Block cleared = {{0}};
            size_t id = get_global_id(0);
            cleared.bytes[in->bytes[id]] = 1;
            out[id] = id % 2 ? in[id] : cleared;
        }";
    let input: Vec<u8> = (0..6 * 1001).map(|at| (at % 251) as u8).collect();
    let expected =
        (0..input.len()).map(|at| if at / 1001 % 2 == 1 { input[at] } else { u8::from(at % 1001 == at / 1001) });
    let job = Job::new(source, 6).with(&input).with(&vec![9u8; input.len()]);
    assert_eq!(processor.run::<u8>(sandbox, &job), expected.collect::<Vec<_>>());
}

fn program_variables_outlast_launches(sandbox: &Sandbox, processor: &Processor) {
    let source = "const int weights[2] = {1, 100};
        global int total = 5, squares[40];
        int take_ticket(void) { static atomic_int next; return atomic_fetch_add(&next, 1); }
        kernel void fill(global int *out) {
            int id = get_global_id(0);
            squares[id] = id * id;
            atomic_add(&total, weights[take_ticket() % 2]);
        }
        kernel void show(global int *out) { out[get_global_id(0)] = total + squares[39 - get_global_id(0)]; }";
    let job = Job { kernels: ["fill", "fill", "show"].map(Into::into).into(), ..Job::new(source, 40) }.with(&[0; 40]);
    assert_eq!(processor.run::<i32>(sandbox, &job), Vec::from_iter((0..40).rev().map(|id| 4045 + id * id)));
}

fn vectors_may_be_misaligned(sandbox: &Sandbox, processor: &Processor) {
    let source = "kernel void k(global const int *in, global int *out) {
        *(global int8 *)(out + 1 + 8 * get_global_id(0)) = *(global const int8 *)(in + get_global_id(0)) * 2;
    }";
    let job = Job::new(source, 3).with(&Vec::from_iter(0..10)).with(&[0; 25]);
    let doubled = (0..24).map(|at| 2 * (at / 8 + at % 8));
    assert_eq!(processor.run::<i32>(sandbox, &job), Vec::from_iter([0].into_iter().chain(doubled)));
}

/// Each is true. `one` is a 1 that the compiler cannot see.
const TRUTHS: &[&str] = &[
    "length((float2)(0x3p100f, 0x4p100f) * one) == 0x5p100f",
    "length((float3)(0x3p-140f, 0, 0x4p-140f) * one) == 0x5p-140f",
    "distance((double4)(0x3p900, 1, 1, 0) * one, (double4)(0, 1, 1, 0x4p900)) == 0x5p900",
    "all(normalize((float2)(0, -0x1p-145f) * one) == (float2)(0, -1))",
    "all(normalize((float3)(INFINITY, 5, 0) * one) == (float3)(1, 0, 0))",
    "all(normalize((float4)(one - 1)) == 0) && all(fast_normalize((float2)(0, 4 * one)) == (float2)(0, 1))",
    "all(cross((float4)(1, 2, 3, 9) * one, (float4)(4, 5, 6, 9)) == (float4)(-3, 6, -3, 0))",
    "dot((half3)(1, 2, 3) * (half)one, (half3)(4, 5, 6)) == 32",
    "({ half low = fmin((half)one, (half)in[0] - 3), high = fmax((half)(one * NAN), (half)in[1]); low * high == -2; })",
    "nextafter((half)one, (half)2) == 1 + 0x1p-10f && nextafter(one - 1, -1.0f) == -0x1p-149f",
    "exp((half)one) == (half)M_E_F && ilogb((half)(0x1p-20f * one)) == -20",
    "({ half2 whole; all(fract((half2)(-0x1p-20f * one, 2.5f), &whole) == (half2)(1 - 0x1p-11f, 0.5f)); })",
    "({ int2 quotient; remquo((float2)(0x1p40f, -301) * one, (float2)3, &quotient); quotient.x == 85 && quotient.y == -100; })",
    "({ int sign; lgamma_r(-0.5 * one, &sign) > 1.2655 && sign == -1; })",
    "isnan(nan((ushort)one)) && isnan(nan((ulong)one)) && !isnormal(0x1p-127f * one)",
    "mad_sat(LONG_MAX / 2, 3 * (long)one, -5L) == LONG_MAX && mul_hi(ULONG_MAX, 5 * (ulong)one) == 4",
    "ctz((char)(one - 1)) == 8 && all(convert_uchar2_sat((int2)(-4, 300) * (int)one) == (uchar2)(0, 255))",
    "all(shuffle2((int2)(1, 2), (int2)(3, 4), (uint4)(7, 0, 2, 5) * (uint)one) == (int4)(4, 1, 3, 2))",
    "({ int own; int *any = &own; to_private(any) == &own && !to_global(any) && to_global(in + i) == in + i; })",
    "({ int own, *any = &own; for (int n = 0; n < i; n++) any = n % 2 ? &own : (int *)out + n; !to_global(any) != i % 2; })",
    "({ int zero = one - 1; out[at] = (int)i / zero + (uint)i % zero + INT_MIN % (zero - 1); 7 / (zero - 1) == -7; })",
    "(0x7fffffffffffffffULL * (uint)(9 * one)) % 1000000007ULL == 620548013 && -(1LL << 70) / (long)(one * 256) == -(1L << 62)",
    "(float)((ulong)one * (3ULL << 80)) == 0x3p80f && (long long)(0x5p70 * one) >> 70 == 5",
    "isnan(powr(-one, 2.0f)) && isnan(powr(one, INFINITY)) && pow(-one, INFINITY) == 1 && cbrt(-27 * one) == -3",
    "({ int power; float whole; __builtin_frexp(12 * one, &power) == 0.75 && power == 4 && __builtin_modff(-2.5f * one, &whole) == -0.5f && whole == -2; })",
    "({ float sine, cosine; __builtin_sincosf(one - 1, &sine, &cosine); sine == 0 && cosine == 1; })",
    "__builtin_lroundf(-2.5f * one) == -3 && __builtin_lrint(2.5 * one) == 2 && __builtin_llround(0x1p40 * one) == 1L << 40",
];

fn expressions_have_their_specified_values(sandbox: &Sandbox, processor: &Processor) {
    let statements = TRUTHS.iter().map(|truth| format!("float one = in[i]; out[at] = {truth}"));
    let job = Job::of_statements("global float *in, global int *out", statements, 5);
    let results: Vec<[i32; 5]> = processor.run(sandbox, &job.with(&[1f32; 5]).with(&vec![0; 5 * TRUTHS.len()]));
    let untrue: Vec<_> = TRUTHS.iter().zip(results).filter(|(_, result)| *result != [1; 5]).collect();
    assert!(untrue.is_empty(), "{untrue:#?}");
}

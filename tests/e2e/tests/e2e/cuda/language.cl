// Kernels whose results must be the same on the CPU and on the GPU.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void ids(global ulong *out) {
    ulong hash = get_work_dim();
    for (uint axis = 0; axis < 4; axis++) {
        size_t facts[] = {get_global_id(axis), get_local_id(axis), get_group_id(axis), get_global_size(axis),
                          get_local_size(axis), get_num_groups(axis), get_global_offset(axis)};
        for (int i = 0; i < 7; i++)
            hash = hash * 1000003 + facts[i];
    }
    out[get_global_linear_id()] = hash;
}

kernel void positions(global ulong *out) {
    out[get_global_linear_id()] = get_global_id(0) + (get_global_id(1) << 20) + (get_global_id(2) << 40);
}

kernel void local_memory(global ulong *out, local char *small, local ulong *large) {
    local int declared[64];
    size_t id = get_local_id(0), other = 63 - id;
    small[id % 3] = id % 3;
    declared[id] = id * id;
    large[id * 200] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = small[other % 3] + declared[other] + large[other * 200];
}

kernel void atomics(global ulong *out) {
    local atomic_int count;
    if (get_local_id(0) == 0)
        atomic_init(&count, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(&count, 2);
    atom_max(&out[0], get_global_id(0) << 33);
    atomic_fetch_xor((global atomic_ulong *)&out[1], get_global_id(0) * 2654435761);
    for (ulong seen = 0, found; (found = atom_cmpxchg(&out[2], seen, seen + 3)) != seen;)
        seen = found;
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_add(&out[3], (ulong)atomic_load(&count) + work_group_scan_inclusive_add((int)get_local_id(0)));
}

typedef struct { char tag; long weights[3]; } record;
constant short table[] = {3, -1, 4, -1, 5};

long fetch(const long *anywhere) { return *anywhere; }

kernel void values(global ulong *out, record r, char3 v, half h, double d, global long *absent) {
    size_t id = get_global_id(0);
    local long shared;
    shared = 77;
    barrier(CLK_LOCAL_MEM_FENCE);
    const long *source = id % 3 == 0 ? (const long *)&shared : id % 3 == 1 ? (const long *)&r.weights[id % 2] : (const long *)&out[id];
    out[id] = fetch(source) + r.tag + v.z + table[id % 5] + (long)(h * (half)id) + (long)(d * id) + (absent == 0);
}

kernel void images(global ulong *out, read_only image2d_t picture, sampler_t sampler) {
    int id = get_global_id(0);
    uint4 pixel = read_imageui(picture, sampler, (int2)(id % 12 - 2, id / 12 - 2));
    out[id] = pixel.x + 256 * pixel.w + 65536 * get_image_width(picture);
}

int collatz(int n) {
    int steps = 0;
    for (; n > 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

kernel void loops(global ulong *out) {
    if (get_global_id(0) % 7 == 0)
        return;
    for (int i = 0; i < 4; i++)
        out[get_global_id(0)] += collatz(get_global_id(0) + i);
}

kernel void greet(global ulong *out) {
    *out = printf("%s %d %v2hlf %c\n", "hello", -7, (float2)(0.5f, 2.0f), 'x');
}

// In hundredths of an ulp of float. The reference is the double-precision builtin.
uint error(float got, double want) {
    if (got == (float)want || (isnan(got) && isnan(want)))
        return 0;
    if (isnan(got) || isnan(want) || isinf(want))
        return UINT_MAX;
    double bounded = clamp(want, -0x1p128, 0x1p128), result = clamp((double)got, -0x1p128, 0x1p128);
    return convert_uint_sat_rtp(100 * ldexp(fabs(result - bounded), 23 - clamp(ilogb(bounded), -126, 127)));
}

// Each work-item tries 2^12 floats, so 2^20 work-items try them all.
kernel void accuracy(global uint *worst) {
    uint errors[12] = {0};
    for (uint i = 0; i < 1 << 12; i++) {
        uint bits = i << 20 | get_global_id(0);
        float x = as_float(bits), y = as_float(bits * 2654435761u), power = (int)(bits * 40503 >> 16) / 4096.0f - 8;
        double w = x;
        uint found[] = {
            error(exp(x), exp(w)),   error(exp2(x), exp2(w)),   error(exp10(x), exp10(w)),
            error(log(x), log(w)),   error(log2(x), log2(w)),   error(sin(x), sin(w)),
            error(cos(x), cos(w)),   error(tan(x), tan(w)),     error(pow(x, power), pow(w, (double)power)),
            error(sqrt(x), sqrt(w)), error(rsqrt(x), rsqrt(w)), error(x / y, w / y),
        };
        for (int k = 0; k < 12; k++)
            errors[k] = max(errors[k], found[k]);
    }
    for (int k = 0; k < 12; k++)
        atomic_max(&worst[k], errors[k]);
}

// Access patterns that the optimiser has special paths for. The range is 64 by 32, in groups of 16 by 8, and each
// kernel fills a table of its own in `out`.
#define W 64
#define H 32
#define KERNEL(number) kernel void k##number(global const uint *in, global uint *tables)
#define START(number)                                                                                                  \
    int x = get_global_id(0), y = get_global_id(1), i = y * W + x;                                                     \
    global uint *out = tables + number * 2 * W * H;                                                                    \
    global const uchar *bytes = (global const uchar *)in
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

// Indices in a fixed pattern, which an odd offset spoils in every other row.
KERNEL(0) { START(0); out[i] = in[i / 2] + in[i ^ 5] * 3 + bytes[(x & ~1) + 1 + y] + in[(x + y) >> 2]; }
KERNEL(1) { START(1); int j = i / 4 * 8 + i % 4; out[j] = in[j + 4]; out[j + 4] = in[j] + 1; }
KERNEL(2) { START(2); ((global uint2 *)out)[i ^ 2] = ((global const uint2 *)in)[i / 2 * 2].yx; }

// Transpositions, with a guard that some rows fail.
KERNEL(3) { START(3); if (x < 61 && y < 29) out[x * H + y] = in[i]; }
KERNEL(4) { START(4); ((global ushort *)out)[i] = bytes[x * 100 + y]; }
KERNEL(5) {
    START(5);
    local uint tile[8][17];
    int lx = get_local_id(0), ly = get_local_id(1);
    tile[ly][lx] = in[i];
    SYNC;
    out[i] = tile[lx % 8][ly] + tile[ly][lx];
}

// Masked accesses of each size, one of them up to the last byte of its buffer.
KERNEL(6) { START(6); if (in[i] % 3) ((global uchar *)out)[i] = bytes[i + 4090]; if (x < 5) out[W * H + i] = bytes[8 * W * H - 5 + x]; }
KERNEL(7) { START(7); if (in[i] & 1) ((global uchar4 *)out)[i] = ((global const uchar4 *)in)[in[i] % 999].wzyx; }
KERNEL(8) {
    START(8);
    uint4 row = 0;
    if (in[i] & 2) row = ((global const uint4 *)in)[in[i] & 2 ? in[i] % 500 : 1 << 28];
    if (in[i] & 4) out[i * 37 % (W * H)] = row.x + row.y * 3 + row.z * 5 + row.w * 7;
}
KERNEL(9) { START(9); ulong2 pair = ((global const ulong2 *)in)[in[i] % 1000]; ((global ulong *)out)[i] = pair.x - pair.y; }

// Masked stores at both ends of local arrays that lie side by side.
KERNEL(10) {
    START(10);
    local uint a[8][3], b[8][16], c[3];
    int lx = get_local_id(0), ly = get_local_id(1);
    b[ly][15 - lx] = in[i];
    if (lx < 3) a[ly][lx] = in[i] + 1;
    if (lx > 12 && ly == 0) c[15 - lx] = in[i] + 2;
    SYNC;
    out[i] = a[ly][lx % 3] + b[7 - ly][lx] * 3 + c[lx % 3] * 5;
}

// Work-items that are idle from some id on, and ones that only seem to be.
KERNEL(11) {
    START(11);
    local uint sums[8][16];
    int lx = get_local_id(0), ly = get_local_id(1);
    sums[ly][lx] = in[i];
    SYNC;
    for (int n = 8; n > 0; n /= 2) {
        if (lx < n) sums[ly][lx] += sums[ly][lx + n];
        SYNC;
        if (lx <= ly - 2 && n != 4) sums[ly][lx] ^= n;
        SYNC;
        if (lx == n || ly == 3) sums[ly][lx] *= 3;
        SYNC;
        if (lx >= n) sums[ly][lx] += 7;
        SYNC;
    }
    out[i] = sums[ly][lx];
}

// Rows that share their loads between barriers.
KERNEL(12) {
    START(12);
    local uint a[8][16], b[8][16];
    int lx = get_local_id(0), ly = get_local_id(1);
    uint sum = 0;
    for (int round = 0; round < in[0] % 2 + 2; round++) {
        a[ly][lx] = in[i + round];
        b[ly][lx] = in[i + 77 * round];
        SYNC;
        for (int p = 0; p < 8; p++) sum += a[ly][p] * b[p][lx];
        SYNC;
    }
    out[i] = sum;
}

// Edges that clamp, and a private array that is updated under conditions.
KERNEL(13) {
    START(13);
    uint sum = 0;
    for (int dx = -2; dx <= 2; dx++) sum = sum * 3 + in[clamp(y + dx, 0, H - 1) * W + clamp(x + dx, 0, W - 1)];
    out[i] = sum;
}
KERNEL(14) {
    START(14);
    uchar best[6] = {0};
    for (int n = 0; n < in[1] % 4 + 20; n++)
        if (bytes[i + n] > best[n % 6]) best[n % 6] = bytes[i + n];
    out[i] = best[in[i] % 6];
}

// Lanes that leave a loop at different times, on comparisons of several sizes.
KERNEL(15) {
    START(15);
    ulong n = in[i] % 1000 + 1;
    uint steps = 0;
    for (; n != 1 && steps < 90 && bytes[i + steps] != 7; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
    out[i] = steps + n;
}

// Rows that share their loads, and count in one place.
KERNEL(16) {
    START(16);
    local uint counts[2];
    counts[0] = counts[1] = 0;
    SYNC;
    uint sum = 0;
    for (int p = 0; p < H; p++) sum += in[y * H + p] * in[p * W + x];
    out[i] = sum;
    atomic_inc(&counts[0]);
    atomic_add(&counts[1], sum);
    SYNC;
    out[W * H + i] = counts[x % 2];
}

// A pointer that walks by what it finds.
KERNEL(17) {
    START(17);
    global const uint *p = in + i;
    float sum = 0;
#pragma unroll
    for (int step = 0; step < 12; step++, p += *p % 100) sum = sqrt(sum + *p % 1000);
    out[i] = as_uint(sum);
}

// Arithmetic that LLVM hoists out of the condition under which it cannot wrap.
KERNEL(18) {
    START(18);
    uint at = x, skip = in[0] % 2 + 3;
    for (uint round = in[1] % 2 + 2; round > 0; round--)
        if (at >= skip) (out + y * W)[at - skip] += round;
}
KERNEL(19) {
    START(19);
    uint at = x, skip = in[0] % 3 + 3;
    for (uint round = in[1] % 2 + 2; round > 0; round--)
        if (at >= skip) out[i] += in[(at - skip) * 2 + 1] + (at - skip) / 32 + (at - skip < 5);
}

// Look-ups in small tables: of each size of element, under a mask, across a page, and shorter than the index's reach.
constant ushort SQUARES[8] = {0, 1, 4, 9, 16, 25, 36, 49};
KERNEL(20) {
    START(20);
    uint v = in[i];
    out[i] = bytes[v >> 24] + bytes[y * 130 + (v & 63)] * 3 + ((global const ushort *)in)[v & 255] + SQUARES[v >> 29];
    out[W * H + i] = in[bytes[i]] + in[y * 40 + (v & 15)] + (((global const ulong *)in)[v >> 27] >> 20);
}
KERNEL(21) {
    START(21);
    uchar v = bytes[i];
    if (v < 100) out[i] = bytes[8 * W * H - 100 + v] + in[2 * W * H - 100 + v];
    if (v & 1) out[W * H + i] = bytes[(v >> 5) + 9] + in[min((uint)v, 11u)] + bytes[128 + (char)v];
}

// The unspecified fourth lane spoils no other.
KERNEL(22) { START(22); out[i] = as_uint(vload3(i, bytes) + (uchar3)1) & 0xffffff; }

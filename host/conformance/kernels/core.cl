// The kernels of the conformance suite that need only OpenCL C 1.2.

kernel void ramp(global uint *out, uint start, uint step) {
  out[get_global_id(0)] = start + step * (uint)get_global_id(0);
}

// Two of these do not commute, so the result shows their order.
kernel void affine(global uint *data, uint scale, uint shift) {
  data[get_global_id(0)] = data[get_global_id(0)] * scale + shift;
}

kernel void add(global const uint *left, global const uint *right, global uint *sum) {
  sum[get_global_id(0)] = left[get_global_id(0)] + right[get_global_id(0)];
}

// Each work-group reads what a distant one wrote in the launch before.
kernel void mirror(global const uint *in, global uint *out) {
  out[get_global_id(0)] = in[get_global_size(0) - 1 - get_global_id(0)];
}

kernel void alias(global uint *first, global uint *second) {
  size_t i = get_global_id(0);
  first[i] += 1;
  second[i] *= 10;
  first[i] += 2;
}

kernel void ids(global uint *out) {
  size_t at = 0;
  for (int d = 2; d >= 0; d--) at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
  for (int d = 0; d < 3; d++)
    out[3 * at + d] = get_global_id(d) + 1000 * get_local_id(d) + 100000 * get_group_id(d);
}

kernel void sizes(global uint *out) {
  for (int d = 0; d < 3; d++)
    if (get_global_id(d) != get_global_offset(d)) return;
  out[0] = get_work_dim();
  for (int d = 0; d < 3; d++) {
    out[1 + d] = get_global_size(d);
    out[4 + d] = get_local_size(d);
    out[7 + d] = get_num_groups(d);
  }
}

kernel void scalars(global uint *out, uchar a, long b, short c, float d, char e) {
  out[0] = a;
  out[1] = b >> 32;
  out[2] = b;
  out[3] = c;
  out[4] = as_uint(d);
  out[5] = e;
}

kernel void vectors(global uint *out, uchar2 a, uint3 b, uint8 c) {
  out[0] = a.y;
  out[1] = b.x;
  out[2] = b.z;
  out[3] = c.s7;
}

typedef struct {
  uchar tag;
  uint count;
  ulong big;
} record;

kernel void fields(global uint *out, uchar before, record value) {
  out[0] = before;
  out[1] = value.tag;
  out[2] = value.count;
  out[3] = value.big >> 32;
}

kernel void many(global uint *out, uint a, uint b, uint c, uint d, uint e, uint f, uint g, uint h, uint i, uint j,
                 uint k, uint l, uint m, uint n, uint o, uint p) {
  vstore16((uint16)(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p), 0, out);
}

kernel void first_or_zero(global uint *out, global const uint *maybe) { out[0] = maybe ? maybe[0] : 0; }

kernel void lookup(global uint *data, constant uint *table) {
  data[get_global_id(0)] = table[data[get_global_id(0)]];
}

kernel void neighbours(global uint *data, local uint *own, local uint *doubled) {
  size_t l = get_local_id(0), n = get_local_size(0);
  own[l] = data[get_global_id(0)];
  doubled[l] = 2 * own[l];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = own[(l + 1) % n] + 1000 * doubled[(l + n - 1) % n];
}

__attribute__((reqd_work_group_size(16, 1, 1))) kernel void total(global const uint *in, global uint *out) {
  local uint part[16];
  size_t l = get_local_id(0);
  part[l] = in[get_global_id(0)];
  for (size_t span = 8; span > 0; span /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < span) part[l] += part[l + span];
  }
  if (l == 0) out[get_group_id(0)] = part[0];
}

kernel void count(global uint *counter) { atomic_inc(counter); }

// Takes time in proportion to `rounds`, and has no closed form.
kernel void spin(global uint *out, uint rounds) {
  uint state = 1;
  for (uint round = 0; round < rounds; round++) state = (state ^ (state >> 13)) * 0x5bd1e995 + round;
  out[0] = state;
  out[1] = rounds;
}

// A node is a value and the address of the next.
kernel void follow(global const ulong *node, global uint *out) {
  for (; node; node = (global const ulong *)node[1]) *out++ = node[0];
}

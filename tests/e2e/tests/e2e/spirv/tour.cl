// One kernel for each family of SPIR-V instructions. Each writes 16 words for each of 32 work-items.
#define START const int i = get_global_id(0); global uint *o = out + 16 * i; const uint x = in[i], y = in[i + 32]
#define KERNEL(name) kernel void name(global const uint *in, global uint *out)

typedef struct { char tag; int4 lanes; short pair[2]; } Record;
typedef struct __attribute__((packed)) { char tag; int value; } Packed;
constant Record records[2] = {{1, (int4)(2, 3, 4, 5), {6, 7}}, {8, (int4)(9), {10, 11}}};
constant Packed packed[2] = {{1, 2}, {3, 4}};
constant short *constant inside = &records[1].pair[1];

__attribute__((noinline)) Record changed(Record record, int by) {
  record.lanes += by;
  record.pair[by & 1] = by;
  return record;
}

KERNEL(integers) {
  START;
  o[0] = (int)x / ((int)(y & 255) + 1) + (int)x % 7 + x / (y | 1);
  o[1] = (x << y) ^ ((int)x >> 3) ^ ((ulong)x * y >> 33);
  o[2] = mul_hi(x, y) + mul_hi((int)x, (int)y);
  o[3] = add_sat(x, y) + sub_sat((int)x, (int)y) + hadd(x, y);
  o[4] = clz(x >> (y & 31)) + popcount(y) + rotate(x, y);
  o[5] = abs((int)x) + abs_diff((char)x, (char)y) + upsample((short)x, (ushort)y);
  o[6] = min(x, y) + max((int)x, (int)y) + clamp((short)x, (short)-9, (short)900);
  o[7] = any(as_char4(x)) + 2 * all(as_short2(y)) + 4 * any((int)x);
  o[8] = as_uint(shuffle(as_uchar4(x), as_uchar4(y)).wzyx);
  o[9] = as_uint(select(as_char4(x), as_char4(y), as_char4(x ^ y))) + bitselect(x, y, 0xf0f0u);
  o[10] = convert_char_sat((int)x >> 23) + convert_uchar_sat((int)y >> 22);
  o[11] = (ushort)upsample(x, y) % ((uchar)(short)get_global_id(0) + 1);
}

KERNEL(reals) {
  START;
  const float a = (int)x / 65536.0f, b = (y >> 8) / 4096.0f + 1;
  const float4 v = (float4)(a, b, -a, 1 / (b - b));
  float whole;
  int exponent;
  o[0] = as_uint(fma(a, b, 3.0f));
  o[1] = as_uint(exp(a / 9000) - sqrt(b));
  o[2] = as_uint(fmod(a, b) + fmax(a, b));
  o[3] = as_uint(fract(a, &whole)) ^ as_uint(whole);
  o[4] = as_uint(frexp(b, &exponent)) ^ exponent;
  o[5] = convert_int_rte(a) + convert_uchar_sat_rtp(a / 64) + (uint)b;
  o[6] = as_uint(convert_float_rtz(x)) ^ as_uint((float)((double)a / b));
  o[7] = isinf(v).w + isnan(v * 0).w * 2 + signbit(v).x * 4 + isless(a, b) * 8 + isfinite(a) * 16;
  o[8] = as_uint(dot(v.xy, v.yx));
  vstore3(as_uint3(ldexp(v.xyz, i & 3)), 0, o + 9);
  vstore_half2_rtz(v.xy / 8, 0, (global half *)(o + 12));
  o[13] = as_uint(vload_half(1, (global half *)(o + 12)));
}

KERNEL(memory) {
  START;
  int table[6] = {1, 2, 3, 4, 5, 6}, zeros[9] = {0};
  table[x % 6] = y;
  zeros[y % 9] = x;
  const Record record = changed(records[x & 1], y & 1023);
  o[0] = table[y % 6] + zeros[x % 9];
  o[1] = record.tag + record.lanes.z + record.pair[0] + record.pair[1];
  o[2] = packed[y & 1].value + *inside;
  o[3] = vload4(0, table + 1).z + (&table[x % 6] - table) + (in + i == in + 3);
}

KERNEL(branches) {
  START;
  uint sum = 0;
  for (uint round = 0; round < (x & 7); round++) {
    switch (((ulong)y << 32 | x) >> round & 0x8000000100000001ul) {
      case 0: case 1ul << 32: sum += 3;
      case 1: sum *= 5; break;
      case 0x100000001ul: continue;
      case 1ul << 63: goto done;
      default: sum ^= y;
    }
    sum++;
  }
done:
  o[0] = sum;
  o[1] = get_local_id(0) + 10 * get_group_id(0) + 100 * get_num_groups(0) + 1000 * get_work_dim();
  o[2] = get_global_size(x & 1) + get_local_size(y % 3) + get_global_offset(0);
}

__attribute__((reqd_work_group_size(8, 1, 1))) KERNEL(groups) {
  START;
  local uint row[8];
  local int cells[4];
  const int l = get_local_id(0);
  event_t copied = async_work_group_copy(row, in + 8 * get_group_id(0), 8, 0);
  if (l < 4) cells[l] = 0;
  wait_group_events(1, &copied);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&cells[0], (int)(x >> 8));
  atomic_min(&cells[1], (int)x);
  atomic_max((local uint *)&cells[2], x);
  atomic_dec(&cells[3]);
  mem_fence(CLK_LOCAL_MEM_FENCE);
  barrier(CLK_LOCAL_MEM_FENCE);
  vstore4(as_uint4(vload4(0, cells)), 0, o);
  o[4] = row[7 - l];
  o[6] = atomic_cmpxchg(o + 5, 0, x) + atomic_xchg(o + 5, y);
}

#if __OPENCL_C_VERSION__ >= 200
int through(int *anywhere) { return *anywhere + (to_global(anywhere) != 0); }

KERNEL(modern) {
  START;
  int own = x & 255, expected = 0;
  o[0] = through(&own) + through((global int *)in + i);
  o[1] = work_group_reduce_max((int)x) + work_group_reduce_min(x);
  o[2] = work_group_scan_exclusive_add(x & 255) + work_group_broadcast(y, 3);
  o[3] = work_group_any(x < 1u << 28) + 2 * work_group_all(x > 1u << 28);
  o[4] = get_global_linear_id() + get_local_linear_id();
  o[6] = atomic_compare_exchange_strong((global atomic_int *)o + 5, &expected, own);
  o[7] = atomic_fetch_add_explicit((global atomic_int *)o + 5, 2, memory_order_relaxed);
  o[8] = atomic_load((global atomic_int *)o + 5);
}
#endif

// clang's own SPIR-V loses the signs in these.
KERNEL(conversions) {
  START;
  vstore2(as_uint2(convert_long((int)x)), 0, o);
  vstore2(as_uint2(convert_ulong(x)), 1, o);
  o[4] = convert_int_sat(x) + convert_uchar_sat(y) + convert_short_sat((int)y >> 15);
  vstore4(as_uint4(convert_int4(as_char4(x)) + convert_int4(as_uchar4(y))), 2, o);
}

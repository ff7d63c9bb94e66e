// global: 1024
// target: cpu:x86-64-v3
// stage: lowered
// has: avx2.pshuf.b
// has: split_table
kernel void k(global uchar *pixels, global const uchar *curve) { pixels[get_global_id(0)] = curve[pixels[get_global_id(0)] / 4]; }

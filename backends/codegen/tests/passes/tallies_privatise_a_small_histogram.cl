// global: 1048576
// bytes: 1 1024
// stage: regions
// has: ptr %tallies
// has: syncscope("singlethread")
kernel void k(global const uchar *data, global uint *bins) { atomic_inc(&bins[data[get_global_id(0)]]); }

// global: 1048576
// bytes: 1 4
// stage: regions
// lacks: syncscope("singlethread")
kernel void k(global uint *out, global uint *next) { out[atomic_inc(next)] = get_global_id(0); }

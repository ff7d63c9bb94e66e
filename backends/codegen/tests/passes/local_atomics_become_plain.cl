// global: 1024
// local: 64
// stage: regions
// has: atomicrmw
// stage: vectorised
// lacks: atomicrmw
kernel void k(global const uchar *data, local int *bins) { atomic_inc(&bins[data[get_global_id(0)]]); }

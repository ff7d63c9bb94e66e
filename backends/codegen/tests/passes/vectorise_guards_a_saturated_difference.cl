// global: 1024
// options: -fvector-width=16
// stage: vectorised
// has: load <16 x float>
kernel void k(global float *y, global const float *x) {
    y[get_global_id(0)] = x[sub_sat((uint)get_global_id(0), 2u)];
}

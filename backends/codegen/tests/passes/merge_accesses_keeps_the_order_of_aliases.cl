// options: -fvector-width=4
// stage: vectorised
// lacks: load <8 x i32>
kernel void k(global int *out, global const int *in) {
    size_t at = 2 * get_global_id(0);
    out[at] = in[at];
    out[at + 1] = in[at + 1];
}

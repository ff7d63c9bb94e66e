// global: 1024
// stage: optimised
// has: llvm.loop.unroll.runtime.disable
// lacks: xtraiter
kernel void k(global float *out, global const int *start, global const int *index, global const float *in) {
    float sum = 0;
    for (int j = start[get_global_id(0)]; j < start[get_global_id(0) + 1]; j++) sum += in[index[j]] * in[j];
    out[get_global_id(0)] = sum;
}

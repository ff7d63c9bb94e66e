// global: 1024
// options: -fvector-width=16
// stage: vectorised
// lacks: alloca
// lacks: @llvm.masked
kernel void k(global int *out, int n) {
    int table[32] = {0};
    for (int j = 0; j < n; j++) table[j & 31] += out[get_global_id(0)] * j;
    out[get_global_id(0)] = table[n & 31];
}

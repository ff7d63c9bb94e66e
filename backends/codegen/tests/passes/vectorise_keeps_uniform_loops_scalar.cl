// global: 1024
// options: -fvector-width=16
// stage: vectorised
// has: load float
// lacks: <16 x i1>
kernel void k(global float *y, global const float *taps, int n) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum = sum * y[get_global_id(0)] + taps[j];
    y[get_global_id(0)] = sum;
}

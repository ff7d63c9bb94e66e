// global: 1024
// target: cpu:x86-64-v3
// options: -fvector-width=16
// stage: optimised
// has: phi <16 x i1>
// stage: lowered
// lacks: phi <16 x i1>
kernel void k(global float *data) {
    float x = data[get_global_id(0)];
    while (x < 100) x = x * x + 2;
    data[get_global_id(0)] = x;
}

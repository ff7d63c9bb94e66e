// global: 1024
// stage: vectorised
// has: guards:
kernel void k(global const float *in, global float *out) {
    int x = get_global_id(0);
    float sum = 0;
    for (int dx = -2; dx <= 2; dx++) sum += in[clamp(x + dx, 0, 1023)];
    out[x] = sum;
}

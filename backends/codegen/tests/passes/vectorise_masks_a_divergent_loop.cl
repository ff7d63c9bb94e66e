// global: 1024
// options: -fvector-width=8
// stage: vectorised
// has: phi <8 x i1>
kernel void k(global uint *steps) {
    uint x = steps[get_global_id(0)], count = 0;
    for (; x > 1; count++) x = x & 1 ? 3 * x + 1 : x / 2;
    steps[get_global_id(0)] = count;
}

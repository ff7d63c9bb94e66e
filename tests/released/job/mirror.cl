// Touches each thing that a binary expects of its runtime: ids, values, local memory, a barrier, an image and printf.
// The function and its loop are places for markers.
int times(int value, int factor) {
    int sum = 0;
    for (int round = 0; round < factor; round++) sum += value;
    return sum;
}

kernel void mirror(global int *out, local int *shared, read_only image2d_t picture, sampler_t nearest, int scale) {
    size_t own = get_local_id(0);
    shared[own] = times(get_global_id(0), scale) + (int)read_imageui(picture, nearest, (int2)(1, 0)).x;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[get_local_size(0) - 1 - own];
    if (get_global_id(0) == 0) printf("scale %d\n", scale);
}

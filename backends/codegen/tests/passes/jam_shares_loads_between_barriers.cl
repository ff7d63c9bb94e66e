// global: 256 256
// local: 16 16
// has: rows of dimension 1 at once
kernel void k(global float *data) {
    local float tile[16][16];
    size_t x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * 256 + get_global_id(0);
    tile[y][x] = data[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int p = 0; p < 16; p++) sum += tile[y][p] * tile[p][x];
    data[at] = sum;
}

// Sorts each work-group's elements in local memory.
__kernel void bitonic_block(__global const int *in, __global int *out, __local int *block)
{
    int lid = get_local_id(0);
    int size = get_local_size(0);

    block[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int run = 2; run <= size; run <<= 1) {
        for (int distance = run >> 1; distance > 0; distance >>= 1) {
            int mine = block[lid];
            int theirs = block[lid ^ distance];
            bool keep_smaller = ((lid & run) == 0) == ((lid & distance) == 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            block[lid] = keep_smaller ? min(mine, theirs) : max(mine, theirs);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    out[get_global_id(0)] = block[lid];
}

// The same work as vadd.cpp: each work-item adds 32 elements.
kernel void vadd(global const int *a, global const int *b, global int *sum) {
    size_t first = 2 * get_global_id(0);
    for (size_t i = first; i < first + 2; i++)
        vstore16(vload16(i, a) + vload16(i, b), i, sum);
}

// For each query, the index of the first sorted element that is not smaller.
__kernel void binary_search(__global const int *sorted, const int n, __global const int *queries,
                            __global int *found)
{
    size_t id = get_global_id(0);
    int wanted = queries[id];
    int low = 0, high = n;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (sorted[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    found[id] = low;
}

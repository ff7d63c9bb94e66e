// global: 4096
// target: cpu:x86-64-v3
// has: wide along dimension 0
kernel void k(global const int *next, global int *nodes) {
    int node = nodes[get_global_id(0)];
    while (node > 0) node = next[node / 2 + 1];
    nodes[get_global_id(0)] = node;
}

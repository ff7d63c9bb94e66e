// global: 4096
// value: 1 4096
// stage: specialised
// lacks: icmp
// lacks: call i64 @__kmx
// has: store i32 8192
kernel void k(global int *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = n + get_global_size(0);
}

// global: 4096
// stage: remark
// has: vectorised
// lacks: not vectorised
kernel void k(global const uint *keys, global uint *counts) {
    for (uint i = get_global_id(0); i < 1 << 20; i += 4096) counts[keys[i] % 16 * 4096 + get_global_id(0)]++;
}

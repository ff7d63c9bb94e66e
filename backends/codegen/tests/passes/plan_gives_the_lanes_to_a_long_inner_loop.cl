// global: 1024
// value: 0 4096
// has: not vectorised
// stage: optimised
// has: vector.reduce.add
kernel void k(int length, global const uchar *rows, global const uchar *key, global uchar *scores) {
    int row = get_global_id(0), distance = 0;
    for (int at = 0; at < length; at++) distance += rows[row * length + at] ^ key[at];
    scores[row] = clamp((distance + 50) / 100 - row % 7 + (distance >> 9), 0, 255);
}

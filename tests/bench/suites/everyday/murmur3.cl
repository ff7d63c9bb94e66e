// MurmurHash3 (32 bits) of fixed-length keys, in a grid-stride loop.
__kernel void murmur3(__global const uint *keys, __global uint *hashes, uint count, uint words, uint seed)
{
    for (uint key = get_global_id(0); key < count; key += get_global_size(0)) {
        uint h = seed;
        for (uint w = 0; w < words; w++) {
            uint k = keys[key * words + w] * 0xcc9e2d51u;
            h ^= rotate(k, 15u) * 0x1b873593u;
            h = rotate(h, 13u) * 5u + 0xe6546b64u;
        }
        h ^= words * 4;
        h = (h ^ (h >> 16)) * 0x85ebca6bu;
        h = (h ^ (h >> 13)) * 0xc2b2ae35u;
        hashes[key] = h ^ (h >> 16);
    }
}

// The SHA-1 compression of one 16-word block for each work-item.
#define ROTL(x, n) (((x) << (n)) | ((x) >> (32 - (n))))

__constant uint INITIAL[5] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};

__kernel void sha1_block(__global const uint *blocks, __global uint *digests)
{
    const uint id = get_global_id(0);
    uint w[80];
    for (int t = 0; t < 16; t++)
        w[t] = blocks[id * 16 + t];
    for (int t = 16; t < 80; t++)
        w[t] = ROTL(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);

    uint a = INITIAL[0], b = INITIAL[1], c = INITIAL[2], d = INITIAL[3], e = INITIAL[4];
    for (int t = 0; t < 80; t++) {
        uint f, k;
        if (t < 20) {
            f = (b & c) | (~b & d);
            k = 0x5A827999;
        } else if (t < 40) {
            f = b ^ c ^ d;
            k = 0x6ED9EBA1;
        } else if (t < 60) {
            f = (b & c) | (b & d) | (c & d);
            k = 0x8F1BBCDC;
        } else {
            f = b ^ c ^ d;
            k = 0xCA62C1D6;
        }
        const uint sum = ROTL(a, 5) + f + e + k + w[t];
        e = d;
        d = c;
        c = ROTL(b, 30);
        b = a;
        a = sum;
    }

    __global uint *digest = digests + id * 5;
    digest[0] = INITIAL[0] + a;
    digest[1] = INITIAL[1] + b;
    digest[2] = INITIAL[2] + c;
    digest[3] = INITIAL[3] + d;
    digest[4] = INITIAL[4] + e;
}

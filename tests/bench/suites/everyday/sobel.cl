// Edge strength of a grey image. The border is left alone.
__kernel void sobel(__global const uchar *in, __global uchar *out, const uint width, const uint height)
{
    uint col = get_global_id(0);
    uint row = get_global_id(1);
    if (col >= 1 && col < width - 1 && row >= 1 && row < height - 1) {
        uint c = row * width + col;
        int gx = in[c - width + 1] + 2 * in[c + 1] + in[c + width + 1]
               - in[c - width - 1] - 2 * in[c - 1] - in[c + width - 1];
        int gy = in[c + width - 1] + 2 * in[c + width] + in[c + width + 1]
               - in[c - width - 1] - 2 * in[c - width] - in[c - width + 1];
        out[c] = (uchar)min(255, (int)sqrt((float)(gx * gx + gy * gy)));
    }
}

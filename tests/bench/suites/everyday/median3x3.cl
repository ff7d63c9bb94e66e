// Median filter of a grey image; edge pixels are repeated.
__kernel void median3x3(__global const uchar *src, __global uchar *dst, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);

    uchar window[9];
    int n = 0;
    for (int j = y - 1; j <= y + 1; j++)
        for (int i = x - 1; i <= x + 1; i++)
            window[n++] = src[min(max(j, 0), height - 1) * width + min(max(i, 0), width - 1)];

    // Five rounds of selection sort reach the middle.
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            if (window[j] < window[i]) {
                uchar smaller = window[j];
                window[j] = window[i];
                window[i] = smaller;
            }
        }
    }
    dst[y * width + x] = window[4];
}

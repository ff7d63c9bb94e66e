// One generation of Conway's Life on a torus, a byte for each cell.
__kernel void life(__global const uchar *cells, __global uchar *next, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int neighbours = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx != 0 || dy != 0)
                neighbours += cells[((y + dy + height) % height) * width + (x + dx + width) % width];
    next[y * width + x] = neighbours == 3 || (neighbours == 2 && cells[y * width + x]);
}

// Edge detection after Canny. It is all integer arithmetic, so every device gives the same bits.
// Each kernel with two dimensions has one work-item for each pixel.

#define TILE 16
#define LEVELS 256

int2 here(void) { return (int2)(get_global_id(0), get_global_id(1)); }

// Where a pixel is in memory. The border repeats outwards.
int at(int2 pixel) {
    int2 size = (int2)(get_global_size(0), get_global_size(1));
    pixel = clamp(pixel, (int2)0, size - 1);
    return pixel.y * size.x + pixel.x;
}

// A noisy test card: rings over a chequerboard. To use a photograph, drop this run and bind `photo` to a file.
kernel void draw(global uchar4 *photo) {
    int2 pixel = here(), offset = pixel - (int2)(200, 120);
    int radius2 = offset.x * offset.x + offset.y * offset.y;
    int shade = radius2 < 9000 ? radius2 / 3000 % 2 * 150 + 50 : (pixel.x / 40 + pixel.y / 40) % 2 * 90 + 70;
    uint hash = at(pixel) * 2654435761u;
    int4 noise = convert_int4(as_uchar4(hash ^ hash >> 15)) / 8;
    photo[at(pixel)] = convert_uchar4_sat(shade + noise);
}

kernel void to_grey(global const uchar4 *photo, global uchar *grey) {
    int4 colour = convert_int4(photo[at(here())]);
    grey[at(here())] = (77 * colour.x + 150 * colour.y + 29 * colour.z) >> 8;
}

// A 5 x 5 Gaussian. The work-group first loads its tile, and the two pixels around it, into local memory.
__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void blur(global const uchar *grey, global uchar *smooth) {
    local uchar tile[TILE + 4][TILE + 4];
    int2 own = (int2)(get_local_id(0), get_local_id(1)), corner = here() - own - 2;
    for (int y = own.y; y < TILE + 4; y += TILE)
        for (int x = own.x; x < TILE + 4; x += TILE)
            tile[y][x] = grey[at(corner + (int2)(x, y))];
    barrier(CLK_LOCAL_MEM_FENCE);

    const int weights[5] = {1, 4, 6, 4, 1};
    int sum = 0;
    for (int y = 0; y < 5; y++)
        for (int x = 0; x < 5; x++)
            sum += weights[y] * weights[x] * tile[own.y + y][own.x + x];
    smooth[at(here())] = (sum + 128) >> 8;
}

// Sobel's operator: how steep the picture is, and the step to the neighbour across the edge.
kernel void gradient(global const uchar *smooth, global uchar *strength, global char2 *across) {
    int2 slope = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            slope += (int2)(x * (2 - y * y), y * (2 - x * x)) * (int)smooth[at(here() + (int2)(x, y))];
    uint2 size = abs(slope);
    strength[at(here())] = min((size.x + size.y) / 2, LEVELS - 1u);
    across[at(here())] = 2 * size.x > 5 * size.y ? (char2)(1, 0)
                       : 2 * size.y > 5 * size.x ? (char2)(0, 1)
                                                 : (char2)(slope.x * slope.y < 0 ? -1 : 1, 1);
}

// Iterations reuse the buffers, so whatever atomics add to starts from zero each time.
kernel void clear(global uint *counts) { counts[get_global_id(0)] = 0; }

// Keeps only the crest of each edge, and counts the crests of each strength.
kernel void thin(global const uchar *strength, global const char2 *across, global uchar *crests,
                 global uint *histogram) {
    int2 step = convert_int2(across[at(here())]);
    uchar own = strength[at(here())];
    bool is_crest = own > strength[at(here() - step)] && own >= strength[at(here() + step)];
    crests[at(here())] = is_crest ? own : 0;
    if (is_crest)
        atomic_inc(&histogram[own]);
}

typedef struct {
    uint threshold, edge_pixels, sum_of_places;
} Summary;

// One work-item moves the threshold to halfway between the means of the weak and the strong crests.
kernel void choose(global const uint *histogram, global Summary *summary) {
    uint threshold = LEVELS / 4;
    for (int round = 0; round < 8; round++) {
        uint count[2] = {0, 0}, sum[2] = {0, 0};
        for (uint level = 0; level < LEVELS; level++) {
            count[level > threshold] += histogram[level];
            sum[level > threshold] += histogram[level] * level;
        }
        threshold = (sum[0] / max(count[0], 1u) + sum[1] / max(count[1], 1u)) / 2;
    }
    *summary = (Summary){threshold, 0, 0};
}

kernel void mark(global const uchar *crests, global Summary *summary, global uchar *edges) {
    bool is_edge = crests[at(here())] > summary->threshold;
    edges[at(here())] = is_edge ? 255 : 0;
    if (is_edge) {
        atomic_inc(&summary->edge_pixels);
        atomic_add(&summary->sum_of_places, at(here()));
    }
}

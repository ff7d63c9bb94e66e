// One explicit time step of the heat equation on a 3-D grid, with insulated walls.
#define AT(x, y, z) (((z) * ny + (y)) * nx + (x))

__kernel void heat3d(int nx, int ny, int nz, float alpha, __global const float *t, __global float *out)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    const float centre = t[AT(x, y, z)];
    const float west = x > 0 ? t[AT(x - 1, y, z)] : centre;
    const float east = x < nx - 1 ? t[AT(x + 1, y, z)] : centre;
    const float north = y > 0 ? t[AT(x, y - 1, z)] : centre;
    const float south = y < ny - 1 ? t[AT(x, y + 1, z)] : centre;
    const float below = z > 0 ? t[AT(x, y, z - 1)] : centre;
    const float above = z < nz - 1 ? t[AT(x, y, z + 1)] : centre;
    out[AT(x, y, z)] = centre + alpha * (west + east + north + south + below + above - 6.0f * centre);
}

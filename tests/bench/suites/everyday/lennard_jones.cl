// Lennard-Jones forces from a neighbour list, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    double x, y, z;
} Vec3;

__kernel void lennard_jones(__global const Vec3 *position, __global const int *neighbours, __global Vec3 *force,
                            const int atoms, const int per_atom, const double cutoff2)
{
    int i = get_global_id(0);
    Vec3 me = position[i];
    Vec3 sum = {0.0, 0.0, 0.0};
    for (int n = 0; n < per_atom; n++) {
        int j = neighbours[n * atoms + i];
        if (j == i)
            continue;
        double dx = me.x - position[j].x, dy = me.y - position[j].y, dz = me.z - position[j].z;
        double r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < cutoff2) {
            double inverse2 = 1.0 / r2;
            double inverse6 = inverse2 * inverse2 * inverse2;
            double strength = 24.0 * inverse2 * inverse6 * (2.0 * inverse6 - 1.0);
            sum.x += strength * dx;
            sum.y += strength * dy;
            sum.z += strength * dz;
        }
    }
    force[i] = sum;
}

// Great-circle distance from one place to many, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void haversine(__global const double *latitude, __global const double *longitude,
                        __global double *kilometres, const double from_latitude, const double from_longitude)
{
    const size_t i = get_global_id(0);
    const double here = radians(from_latitude), there = radians(latitude[i]);
    const double north = sin((there - here) / 2);
    const double east = sin(radians(longitude[i] - from_longitude) / 2);
    kilometres[i] = 2 * 6371.0 * asin(sqrt(north * north + cos(here) * cos(there) * east * east));
}

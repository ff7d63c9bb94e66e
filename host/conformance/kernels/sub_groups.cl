// The kernel of the conformance suite that needs sub-groups, and OpenCL C 3.0.

#pragma OPENCL EXTENSION cl_khr_subgroups : enable

kernel void sub_groups(global uint *out) {
  if (get_global_id(0) == 0) {
    out[0] = get_sub_group_size();
    out[1] = get_num_sub_groups();
  }
}

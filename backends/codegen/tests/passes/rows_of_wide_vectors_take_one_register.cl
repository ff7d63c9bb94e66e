// global: 1024
// options: -cl-wfv=always
// stage: remark
// has: vectorised 16 wide
// stage: vectorised
// lacks: <256 x float>
kernel void k(global float16 *values) { values[get_global_id(0)] = exp(values[get_global_id(0)]); }

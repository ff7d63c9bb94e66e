---
version: '1.20'
kernels:
  - name: cm
    execution_env: {simd_size: 1, slm_size: 64, a_later_key: true}
    payload_arguments:
      - {arg_type: arg_bypointer, size: 8, arg_index: 0, addrmode: stateless, addrspace: global}
      - {arg_type: arg_bypointer, size: 0, arg_index: 0, addrmode: stateful, addrspace: global}
      - {arg_type: arg_bypointer, size: 8, arg_index: 1, addrmode: stateless, addrspace: global}
      - {arg_type: arg_bypointer, size: 0, arg_index: 2, addrmode: stateful, addrspace: sampler}
      - {arg_type: arg_bypointer, arg_index: 3, addrmode: stateful, addrspace: image, access_type: writeonly,
         image_type: image_2d_media_block}
      - {arg_type: arg_bypointer, arg_index: 4, addrmode: stateful, addrspace: image, access_type: readonly,
         image_type: image_1d}
      - {arg_type: arg_byvalue, size: 2, arg_index: 5, source_offset: 0}
  - name: plain
    execution_env: {simd_size: 16, required_work_group_size: [8, 2, 1]}
    payload_arguments:
      - {arg_type: printf_buffer, size: 8}
      - {arg_type: arg_byvalue, size: 4, arg_index: 0}
  - name: Intel_Symbol_Table_Void_Program
kernels_misc_info:
  - name: plain
    args_info:
      - {index: 0, name: n, address_qualifier: __private, type_name: 'char;1'}
      - {index: 1, name: null, address_qualifier: __global, type_name: 'float*;8', type_qualifiers: const}
...

//! The functions that a flattened kernel may still call. Each target replaces them with its own code.

/// How their names begin, and those of the builtin library's functions.
pub const PREFIX: &str = "__kmx_";

// `i64 (i32 dimension)`, where the dimension is a constant from 0 to 2.
pub const GLOBAL_ID: &str = "__kmx_global_id";
pub const LOCAL_ID: &str = "__kmx_local_id";
pub const GROUP_ID: &str = "__kmx_group_id";
pub const GLOBAL_SIZE: &str = "__kmx_global_size";
pub const LOCAL_SIZE: &str = "__kmx_local_size";
pub const NUM_GROUPS: &str = "__kmx_num_groups";
pub const GLOBAL_OFFSET: &str = "__kmx_global_offset";

/// `i32 ()`
pub const WORK_DIM: &str = "__kmx_work_dim";
/// `void ()`
pub const BARRIER: &str = "__kmx_barrier";
/// `i32 (ptr addrspace(2) format, ptr arguments)`, as the client crate's `print` module describes them.
pub const PRINT: &str = "__kmx_print";
/// `void (i32 site)`: adds one for the calling work-item to a marker's counter. `site` is a constant, and indexes the
/// `marker_sites` of the kernel's signature.
pub const COUNT: &str = "__kmx_count";

//! The structs and constants of `ze_api.h` that the backend uses.

pub const DEVICE_TYPE_GPU: u32 = 1;
pub const DEVICE_TYPE_CPU: u32 = 2;
pub const DEVICE_INTEGRATED: u32 = 1;
pub const MODULE_FP16: u32 = 1;
pub const MODULE_FP64: u32 = 2;
pub const MODULE_INT64_ATOMICS: u32 = 4;
pub const QUEUE_GROUP_COMPUTE: u32 = 1;
pub const QUEUE_ASYNCHRONOUS: u32 = 2;
pub const POOL_HOST_VISIBLE: u32 = 1;
pub const POOL_KERNEL_TIMESTAMP: u32 = 4;
pub const SCOPE_HOST: u32 = 4;
pub const IMAGE_KERNEL_WRITE: u32 = 1;
pub const MODULE_FORMAT_SPIRV: u32 = 0;
pub const MODULE_FORMAT_NATIVE: u32 = 1;
pub const INDIRECT_SHARED: u32 = 4;
/// The `stype` of [`DeviceProperties`] that makes `timer_resolution` a rate.
pub const DEVICE_PROPERTIES_1_2: u32 = 0x2_0006;

pub const IMAGE_1D: u32 = 0;
pub const IMAGE_1D_ARRAY: u32 = 1;
pub const IMAGE_2D: u32 = 2;
pub const IMAGE_2D_ARRAY: u32 = 3;
pub const IMAGE_3D: u32 = 4;
pub const IMAGE_BUFFER: u32 = 5;

// `ze_image_format_layout_t`, with 8, 16 and 32 bits in a channel.
pub const ONE_CHANNEL_LAYOUTS: [u32; 3] = [0, 1, 2];
pub const TWO_CHANNEL_LAYOUTS: [u32; 3] = [3, 5, 7];
pub const FOUR_CHANNEL_LAYOUTS: [u32; 3] = [4, 6, 8];

pub const CHANNEL_UINT: u32 = 0;
pub const CHANNEL_SINT: u32 = 1;
pub const CHANNEL_UNORM: u32 = 2;
pub const CHANNEL_SNORM: u32 = 3;
pub const CHANNEL_FLOAT: u32 = 4;

pub const SWIZZLE_R: u32 = 0;
pub const SWIZZLE_G: u32 = 1;
pub const SWIZZLE_B: u32 = 2;
pub const SWIZZLE_A: u32 = 3;
pub const SWIZZLE_0: u32 = 4;
pub const SWIZZLE_1: u32 = 5;

pub const ADDRESS_NONE: u32 = 0;
pub const ADDRESS_REPEAT: u32 = 1;
pub const ADDRESS_CLAMP: u32 = 2;
pub const ADDRESS_CLAMP_TO_BORDER: u32 = 3;
pub const ADDRESS_MIRROR: u32 = 4;

/// Declares structs that start with a type tag and an unused extension pointer. `size` is C's `sizeof` on 64 bits.
macro_rules! tagged {
    ($($name:ident = $stype:literal, size $size:literal { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name {
            pub stype: u32,
            pub next: usize,
            $(pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: the fields are integers and raw pointers.
                Self { stype: $stype, ..unsafe { std::mem::zeroed() } }
            }
        }

        const _: () = assert!(size_of::<usize>() != 8 || size_of::<$name>() == $size);
    )*};
}

tagged! {
    DriverProperties = 0x1, size 40 { uuid: [u8; 16], version: u32 }
    DeviceProperties = 0x3, size 368 {
        kind: u32, vendor_id: u32, device_id: u32, flags: u32, subdevice_id: u32, core_clock_rate: u32,
        max_allocation: u64, max_hardware_contexts: u32, max_queue_priority: u32,
        threads_per_eu: u32, eu_simd_width: u32, eus_per_subslice: u32, subslices_per_slice: u32, slices: u32,
        timer_resolution: u64, timestamp_bits: u32, kernel_timestamp_bits: u32, uuid: [u8; 16], name: [u8; 256],
    }
    ComputeProperties = 0x4, size 88 {
        max_group_items: u32, max_group_size: [u32; 3], max_group_count: [u32; 3], max_local_memory: u32,
        sub_group_size_count: u32, sub_group_sizes: [u32; 8],
    }
    ModuleProperties = 0x5, size 64 {
        spirv_version: u32, flags: u32, float_flags: [u32; 3], max_arguments_size: u32, printf_buffer_size: u32,
        native_uuid: [u8; 16],
    }
    QueueGroupProperties = 0x6, size 40 { flags: u32, max_fill_pattern: usize, queues: u32 }
    MemoryProperties = 0x7, size 296 { flags: u32, clock_rate: u32, bus_width: u32, total_size: u64, name: [u8; 256] }
    ImageProperties = 0xa, size 56 {
        max_size_1d: u32, max_size_2d: u32, max_size_3d: u32, max_buffer_size: u64, other_limits: [u32; 4],
    }
    ContextDesc = 0xd, size 24 { flags: u32 }
    QueueDesc = 0xe, size 40 { ordinal: u32, index: u32, flags: u32, mode: u32, priority: u32 }
    ListDesc = 0xf, size 24 { ordinal: u32, flags: u32 }
    EventPoolDesc = 0x10, size 24 { flags: u32, count: u32 }
    EventDesc = 0x11, size 32 { index: u32, signal: u32, wait: u32 }
    FenceDesc = 0x12, size 24 { flags: u32 }
    ImageShape = 0x13, size 72 {
        flags: u32, kind: u32, layout: u32, channel: u32, swizzle: [u32; 4],
        width: u64, height: u32, depth: u32, layers: u32, mip_levels: u32,
    }
    DeviceAllocDesc = 0x15, size 24 { flags: u32, ordinal: u32 }
    HostAllocDesc = 0x16, size 24 { flags: u32 }
    ModuleDesc = 0x1b, size 56 {
        format: u32, size: usize, input: *const u8, options: *const std::ffi::c_char, constants: usize,
    }
    KernelDesc = 0x1d, size 32 { flags: u32, name: *const std::ffi::c_char }
    KernelProperties = 0x1e, size 96 {
        arguments: u32, required_group_size: [u32; 3], required_sub_groups: u32, required_sub_group_size: u32,
        max_sub_group_size: u32, max_sub_groups: u32, local_memory: u32, private_memory: u32, spill_memory: u32,
        uuid: [u8; 32],
    }
    SamplerDesc = 0x1f, size 32 { address_mode: u32, filter_mode: u32, normalized: u8 }
}

/// Origin, then size.
pub type ImageRegion = [[u32; 3]; 2];

/// When a command started and ended, in ticks.
#[repr(C)]
#[derive(Default)]
pub struct KernelTimestamps {
    pub global: [u64; 2],
    /// On the timer that runs only with the context.
    context: [u64; 2],
}

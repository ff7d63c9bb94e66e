// Discovery and contexts. The one device passes for a Tiger Lake GPU, so that ocloc compiles for it.
#include "stand_in.h"

Pocl pocl;
atomic_bool device_lost;
static Driver *driver;
static Device *device;

static bool open_pocl(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (!strstr(name, "Portable") || clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &pocl.device, NULL))
            continue;
        pocl.context = clCreateContext(NULL, 1, &pocl.device, NULL, NULL, NULL);
        pocl.queue = clCreateCommandQueue(pocl.context, pocl.device, 0, NULL);
        return pocl.queue;
    }
    return false;
}

static void initialise(void) {
    REQUIRE(open_pocl(), "PoCL is not installed");
    driver = NEW(Driver, NULL);
    device = NEW(Device, NULL);
}

ze_result_t zeInit(ze_init_flags_t flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    REQUIRE(flags == 0, "flags would bind the whole process");
    pthread_once(&once, initialise);
    return ZE_RESULT_SUCCESS;
}

// The "count, then fill" convention. Returns whether to fill.
static bool offer(uint32_t *count, uint32_t available, const void *items) {
    bool fill = items && *count;
    REQUIRE(!fill || *count >= available, "room for %u of %u", *count, available);
    *count = available;
    return fill;
}

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
    REQUIRE(driver, "zeInit was not called");
    if (offer(count, 1, drivers))
        *drivers = (void *)driver;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t handle, ze_driver_properties_t *p) {
    LIVE(Driver, handle);
    REQUIRE_TYPE(p, DRIVER_PROPERTIES);
    p->driverVersion = 0x01030001;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGet(ze_driver_handle_t handle, uint32_t *count, ze_device_handle_t *devices) {
    LIVE(Driver, handle);
    if (offer(count, 1, devices))
        *devices = (void *)device;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t handle, ze_device_properties_t *p) {
    LIVE(Device, handle);
    bool as_rate = p->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    REQUIRE(as_rate || p->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, "stype is not DEVICE_PROPERTIES");
    *p = (ze_device_properties_t){
        .stype = p->stype,
        .type = ZE_DEVICE_TYPE_GPU,
        .vendorId = 0x8086,
        .deviceId = 0x9a49,
        .flags = setting("STAND_IN_DISCRETE", 0) ? 0 : ZE_DEVICE_PROPERTY_FLAG_INTEGRATED,
        .coreClockRate = 1200,
        .maxMemAllocSize = 1ull << 30,
        .numThreadsPerEU = 7,
        .physicalEUSimdWidth = 8,
        .numEUsPerSubslice = 16,
        .numSubslicesPerSlice = 6,
        .numSlices = 1,
        .timerResolution = as_rate ? TICKS_PER_SECOND : 1000000000 / TICKS_PER_SECOND,
        .timestampValidBits = 36,
        .kernelTimestampValidBits = 32,
        .name = "Level Zero stand-in",
    };
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetComputeProperties(ze_device_handle_t handle, ze_device_compute_properties_t *p) {
    LIVE(Device, handle);
    REQUIRE_TYPE(p, DEVICE_COMPUTE_PROPERTIES);
    p->maxTotalGroupSize = p->maxGroupSizeX = p->maxGroupSizeY = p->maxGroupSizeZ = MAX_GROUP_SIZE;
    p->maxGroupCountX = p->maxGroupCountY = p->maxGroupCountZ = UINT32_MAX;
    p->maxSharedLocalMemory = MAX_LOCAL_MEMORY;
    p->numSubGroupSizes = 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetModuleProperties(ze_device_handle_t handle, ze_device_module_properties_t *p) {
    LIVE(Device, handle);
    REQUIRE_TYPE(p, DEVICE_MODULE_PROPERTIES);
    p->spirvVersionSupported = ZE_MAKE_VERSION(1, 2);
    p->flags = ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
    p->maxArgumentsSize = MAX_ARGUMENT_SIZE;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetImageProperties(ze_device_handle_t handle, ze_device_image_properties_t *p) {
    LIVE(Device, handle);
    REQUIRE_TYPE(p, DEVICE_IMAGE_PROPERTIES);
    p->maxImageDims1D = p->maxImageDims2D = 8192;
    p->maxImageDims3D = p->maxImageArraySlices = 2048;
    p->maxImageBufferSize = 65536;
    p->maxSamplers = 16;
    p->maxReadImageArgs = p->maxWriteImageArgs = MAX_ARGUMENTS;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t handle, uint32_t *count, ze_device_memory_properties_t *p) {
    LIVE(Device, handle);
    if (offer(count, 1, p)) {
        REQUIRE_TYPE(p, DEVICE_MEMORY_PROPERTIES);
        p->totalSize = 4ull << 30;
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t handle, uint32_t *count,
                                                   ze_command_queue_group_properties_t *groups) {
    LIVE(Device, handle);
    if (!offer(count, 2, groups))
        return ZE_RESULT_SUCCESS;
    for (int i = 0; i < 2; i++) {
        REQUIRE_TYPE(&groups[i], COMMAND_QUEUE_GROUP_PROPERTIES);
        groups[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        groups[i].maxMemoryFillPatternSize = MAX_FILL_PATTERN;
        groups[i].numQueues = 1;
    }
    groups[COMPUTE_GROUP].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextCreate(ze_driver_handle_t handle, const ze_context_desc_t *desc, ze_context_handle_t *context) {
    REQUIRE_TYPE(desc, CONTEXT_DESC);
    *context = (void *)NEW(Context, LIVE(Driver, handle));
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextDestroy(ze_context_handle_t context) {
    DESTROY(Context, context);
    if (setting("STAND_IN_VERBOSE", 0))
        fputs("Level Zero stand-in: context destroyed with nothing left in it\n", stderr);
    return ZE_RESULT_SUCCESS;
}

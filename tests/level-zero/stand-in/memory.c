// Allocations, images and samplers.
#include "stand_in.h"

#include <sys/mman.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Allocation *allocations;

Allocation *find_allocation(const void *address) {
    pthread_mutex_lock(&lock);
    Allocation *a = allocations;
    while (a && (uintptr_t)address - (uintptr_t)a->address >= a->size)
        a = a->next;
    pthread_mutex_unlock(&lock);
    return a;
}

static ze_result_t allocate(Context *context, size_t size, size_t alignment, bool host_access, void **address) {
    REQUIRE(size, "the size is 0");
    REQUIRE((alignment & (alignment - 1)) == 0, "the alignment %zu is no power of two", alignment);
    if (size > 1ull << 30)
        return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    char *storage = clSVMAlloc(pocl.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0);
    if (!storage)
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    // New memory holds anything.
    memset(storage, 0xcd, size);
    Allocation *a = NEW(Allocation, context);
    a->storage = storage;
    a->address = host_access ? storage : mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    a->size = size;
    pthread_mutex_lock(&lock);
    a->next = allocations;
    allocations = a;
    pthread_mutex_unlock(&lock);
    *address = a->address;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemAllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *host, size_t size,
                           size_t alignment, void **address) {
    REQUIRE_TYPE(host, HOST_MEM_ALLOC_DESC);
    return allocate(LIVE(Context, context), size, alignment, true, address);
}

ze_result_t zeMemAllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *desc, size_t size,
                             size_t alignment, ze_device_handle_t device, void **address) {
    LIVE(Device, device);
    REQUIRE_TYPE(desc, DEVICE_MEM_ALLOC_DESC);
    return allocate(LIVE(Context, context), size, alignment, false, address);
}

ze_result_t zeMemAllocShared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *desc,
                             const ze_host_mem_alloc_desc_t *host, size_t size, size_t alignment,
                             ze_device_handle_t device, void **address) {
    LIVE(Device, device);
    REQUIRE_TYPE(desc, DEVICE_MEM_ALLOC_DESC);
    return zeMemAllocHost(context, host, size, alignment, address);
}

ze_result_t zeMemFree(ze_context_handle_t context, void *address) {
    Allocation *a = find_allocation(address);
    REQUIRE(a && a->address == address, "%p starts no allocation", address);
    REQUIRE(a->object.parent == &LIVE(Context, context)->object, "the allocation belongs to another context");
    DESTROY(Allocation, a);
    pthread_mutex_lock(&lock);
    Allocation **link = &allocations;
    while (*link != a)
        link = &(*link)->next;
    *link = a->next;
    pthread_mutex_unlock(&lock);
    if (a->address != a->storage)
        munmap(a->address, a->size);
    clSVMFree(pocl.context, a->storage);
    return ZE_RESULT_SUCCESS;
}

static bool convert_format(ze_image_format_t format, cl_image_format *result) {
    static const struct { int channels, size_class; } layouts[] = {
        [ZE_IMAGE_FORMAT_LAYOUT_8] = {1, 0},           [ZE_IMAGE_FORMAT_LAYOUT_16] = {1, 1},
        [ZE_IMAGE_FORMAT_LAYOUT_32] = {1, 2},          [ZE_IMAGE_FORMAT_LAYOUT_8_8] = {2, 0},
        [ZE_IMAGE_FORMAT_LAYOUT_16_16] = {2, 1},       [ZE_IMAGE_FORMAT_LAYOUT_32_32] = {2, 2},
        [ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8] = {4, 0},     [ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16] = {4, 1},
        [ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32] = {4, 2},
    };
    static const cl_channel_type types[][3] = {
        [ZE_IMAGE_FORMAT_TYPE_UINT] = {CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32},
        [ZE_IMAGE_FORMAT_TYPE_SINT] = {CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32},
        [ZE_IMAGE_FORMAT_TYPE_UNORM] = {CL_UNORM_INT8, CL_UNORM_INT16},
        [ZE_IMAGE_FORMAT_TYPE_SNORM] = {CL_SNORM_INT8, CL_SNORM_INT16},
        [ZE_IMAGE_FORMAT_TYPE_FLOAT] = {0, CL_HALF_FLOAT, CL_FLOAT},
    };
    // Swizzles as digits: 0 to 3 are the stored channels, 4 is zero and 5 is one.
    static const struct { int channels, swizzle; cl_channel_order order; } orders[] = {
        {1, 0x0445, CL_R}, {1, 0x4440, CL_A}, {2, 0x0145, CL_RG}, {4, 0x0123, CL_RGBA}, {4, 0x2103, CL_BGRA},
    };
    if (format.layout > ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32 || format.type > ZE_IMAGE_FORMAT_TYPE_FLOAT)
        return false;
    int swizzle = format.x << 12 | format.y << 8 | format.z << 4 | format.w;
    *result = (cl_image_format){0, types[format.type][layouts[format.layout].size_class]};
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
        if (orders[i].channels == layouts[format.layout].channels && orders[i].swizzle == swizzle)
            result->image_channel_order = orders[i].order;
    return result->image_channel_order && result->image_channel_data_type;
}

ze_result_t zeImageCreate(ze_context_handle_t context, ze_device_handle_t device, const ze_image_desc_t *desc,
                          ze_image_handle_t *result) {
    static const cl_mem_object_type types[] = {
        CL_MEM_OBJECT_IMAGE1D,       CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D,
        CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D,
    };
    LIVE(Device, device);
    REQUIRE_TYPE(desc, IMAGE_DESC);
    REQUIRE(desc->type <= ZE_IMAGE_TYPE_BUFFER, "there is no image type %d", desc->type);
    // As in Intel's driver.
    if (desc->type == ZE_IMAGE_TYPE_BUFFER)
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    bool is_array = desc->type == ZE_IMAGE_TYPE_1DARRAY || desc->type == ZE_IMAGE_TYPE_2DARRAY;
    REQUIRE(is_array == (desc->arraylevels > 0), "%u array levels do not suit the type", desc->arraylevels);
    cl_image_format format;
    if (!convert_format(desc->format, &format))
        return ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT;
    cl_image_desc shape = {types[desc->type], desc->width, desc->height, desc->depth, .image_array_size = desc->arraylevels};
    cl_mem made = clCreateImage(pocl.context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    if (!made)
        return ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT;
    Image *image = NEW(Image, LIVE(Context, context));
    image->image = made;
    image->desc = *desc;
    *result = (void *)image;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageDestroy(ze_image_handle_t handle) {
    Image *image = LIVE(Image, handle);
    DESTROY(Image, image);
    clReleaseMemObject(image->image);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeSamplerCreate(ze_context_handle_t context, ze_device_handle_t device, const ze_sampler_desc_t *desc,
                            ze_sampler_handle_t *result) {
    static const cl_addressing_mode modes[] = {
        [ZE_SAMPLER_ADDRESS_MODE_NONE] = CL_ADDRESS_NONE,
        [ZE_SAMPLER_ADDRESS_MODE_REPEAT] = CL_ADDRESS_REPEAT,
        [ZE_SAMPLER_ADDRESS_MODE_CLAMP] = CL_ADDRESS_CLAMP_TO_EDGE,
        [ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER] = CL_ADDRESS_CLAMP,
        [ZE_SAMPLER_ADDRESS_MODE_MIRROR] = CL_ADDRESS_MIRRORED_REPEAT,
    };
    LIVE(Device, device);
    REQUIRE_TYPE(desc, SAMPLER_DESC);
    REQUIRE(desc->addressMode <= ZE_SAMPLER_ADDRESS_MODE_MIRROR, "there is no address mode %d", desc->addressMode);
    cl_filter_mode filter = desc->filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
    cl_sampler made = clCreateSampler(pocl.context, desc->isNormalized, modes[desc->addressMode], filter, NULL);
    if (!made)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    Sampler *sampler = NEW(Sampler, LIVE(Context, context));
    sampler->sampler = made;
    *result = (void *)sampler;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeSamplerDestroy(ze_sampler_handle_t handle) {
    clReleaseSampler(LIVE(Sampler, handle)->sampler);
    DESTROY(Sampler, handle);
    return ZE_RESULT_SUCCESS;
}

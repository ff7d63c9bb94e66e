// Kernel state, with the argument checks that Intel's driver leaves out, and launches.
#include "stand_in.h"

ze_result_t zeKernelDestroy(ze_kernel_handle_t handle) {
    Kernel *kernel = LIVE(Kernel, handle);
    DESTROY(Kernel, kernel);
    if (kernel->kernel)
        clReleaseKernel(kernel->kernel);
    return ZE_RESULT_SUCCESS;
}

static Object *resource(Parameter parameter, void *handle) {
    if (parameter.kind == SAMPLER)
        return &LIVE(Sampler, handle)->object;
    if (parameter.kind == IMAGE) {
        Image *image = LIVE(Image, handle);
        REQUIRE(!parameter.written || image->desc.flags & ZE_IMAGE_FLAG_KERNEL_WRITE, "the image lacks KERNEL_WRITE");
        return &image->object;
    }
    Allocation *allocation = find_allocation(handle);
    REQUIRE(allocation || !handle, "%p is in no allocation", handle);
    return (Object *)allocation;
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t handle, uint32_t index, size_t size, const void *value) {
    Kernel *kernel = LIVE(Kernel, handle);
    REQUIRE(index < (uint32_t)kernel->count, "argument %u of %d", index, kernel->count);
    Parameter parameter = kernel->parameters[index];
    Argument *argument = &kernel->state.arguments[index];
    *argument = (Argument){.set = true, .size = size};
    if (parameter.kind == LOCAL) {
        REQUIRE(size && !value, "argument %u is local memory", index);
        return ZE_RESULT_SUCCESS;
    }
    size_t expected = parameter.kind == BY_VALUE ? parameter.size : sizeof(void *);
    REQUIRE(expected ? size == expected : size <= MAX_ARGUMENT_SIZE, "%zu bytes for argument %u", size, index);
    REQUIRE(value || parameter.kind == GLOBAL, "argument %u has no value", index);
    if (value)
        memcpy(argument->bytes, value, size);
    if (parameter.kind != BY_VALUE)
        argument->resource = resource(parameter, *(void **)argument->bytes);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t handle, ze_kernel_properties_t *p) {
    REQUIRE_TYPE(p, KERNEL_PROPERTIES);
    p->numKernelArgs = LIVE(Kernel, handle)->count;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t handle, uint32_t x, uint32_t y, uint32_t z) {
    if (!x || !y || !z || (uint64_t)x * y * z > MAX_GROUP_SIZE)
        return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    memcpy(LIVE(Kernel, handle)->state.group_size, (size_t[]){x, y, z}, sizeof(size_t[3]));
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGlobalOffsetExp(ze_kernel_handle_t handle, uint32_t x, uint32_t y, uint32_t z) {
    memcpy(LIVE(Kernel, handle)->state.offset, (size_t[]){x, y, z}, sizeof(size_t[3]));
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSuggestGroupSize(ze_kernel_handle_t handle, uint32_t global_x, uint32_t global_y, uint32_t global_z,
                                     uint32_t *x, uint32_t *y, uint32_t *z) {
    LIVE(Kernel, handle);
    REQUIRE(global_x && global_y && global_z, "the range is empty");
    for (*x = 64; global_x % *x; --*x) {}
    *y = *z = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetIndirectAccess(ze_kernel_handle_t handle, ze_kernel_indirect_access_flags_t flags) {
    LIVE(Kernel, handle)->state.indirect = flags & ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
    return ZE_RESULT_SUCCESS;
}

// Memory that is reached through a stored pointer is resident only with indirect access.
static void require_no_links(const Allocation *allocation) {
    enum { SEARCHED = 4096 };
    for (size_t at = 0; at + sizeof(void *) <= allocation->size && at < SEARCHED; at += sizeof(void *)) {
        Allocation *linked = find_allocation(*(void **)(allocation->storage + at));
        REQUIRE(!linked || linked == allocation, "an argument links to other memory, without indirect access");
    }
}

static void pass_argument(const Kernel *kernel, const LaunchState *state, int index) {
    const Argument *argument = &state->arguments[index];
    const void *value = argument->bytes;
    switch (kernel->parameters[index].kind) {
    case GLOBAL:
        if (!argument->resource)
            break;
        const Allocation *allocation = (Allocation *)argument->resource;
        if (!state->indirect)
            require_no_links(allocation);
        REQUIRE_CL(clSetKernelArgSVMPointer(kernel->kernel, index, storage_at(allocation, *(void **)value)));
        return;
    case LOCAL:
        value = NULL;
        break;
    case IMAGE:
        value = &((Image *)argument->resource)->image;
        break;
    case SAMPLER:
        value = &((Sampler *)argument->resource)->sampler;
        break;
    case BY_VALUE:
        break;
    }
    REQUIRE_CL(clSetKernelArg(kernel->kernel, index, argument->size, value));
}

void launch(const Kernel *kernel, const LaunchState *state, ze_group_count_t groups) {
    REQUIRE(kernel->kernel, "the stand-in cannot run vector-compute kernels");
    for (int i = 0; i < kernel->count; i++)
        pass_argument(kernel, state, i);
    const size_t *local = state->group_size;
    size_t global[] = {groups.groupCountX * local[0], groups.groupCountY * local[1], groups.groupCountZ * local[2]};
    cl_uint dimensions = global[2] > 1 || state->offset[2] ? 3 : global[1] > 1 || state->offset[1] ? 2 : 1;
    REQUIRE_CL(clEnqueueNDRangeKernel(pocl.queue, kernel->kernel, dimensions, state->offset, global, local, 0, NULL, NULL));
}

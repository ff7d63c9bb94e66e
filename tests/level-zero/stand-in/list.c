// Recording command lists.
#include "stand_in.h"

ze_result_t zeCommandListCreate(ze_context_handle_t context, ze_device_handle_t device,
                                const ze_command_list_desc_t *desc, ze_command_list_handle_t *result) {
    LIVE(Device, device);
    REQUIRE_TYPE(desc, COMMAND_LIST_DESC);
    REQUIRE(desc->commandQueueGroupOrdinal == COMPUTE_GROUP, "the queue group cannot compute");
    *result = (void *)NEW(List, LIVE(Context, context));
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListClose(ze_command_list_handle_t handle) {
    LIVE(List, handle)->closed = true;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t handle) {
    List *list = LIVE(List, handle);
    DESTROY(List, list);
    for (size_t i = 0; i < list->count; i++)
        free(list->commands[i].state);
    free(list->commands);
    return ZE_RESULT_SUCCESS;
}

void hold_list(List *list, int change) {
    for (size_t i = 0; i < list->count; i++) {
        for (int u = 0; u < list->commands[i].use_count; u++) {
            Object *used = list->commands[i].uses[u];
            REQUIRE(!used->destroyed, "command %zu uses a destroyed %s", i, used->kind);
            used->in_flight += change;
        }
    }
    list->object.in_flight += change;
}

static void *use(Command *command, void *object) {
    if (object)
        command->uses[command->use_count++] = object;
    return object;
}

static Command *append(ze_command_list_handle_t handle, Operation operation, ze_event_handle_t signal, uint32_t waits,
                       const ze_event_handle_t *events) {
    List *list = LIVE(List, handle);
    REQUIRE(!list->closed, "the list is closed");
    REQUIRE(!waits && !events, "the stand-in orders commands by barriers alone");
    list->commands = realloc(list->commands, ++list->count * sizeof(Command));
    Command *command = &list->commands[list->count - 1];
    *command = (Command){.operation = operation};
    if (signal)
        command->signal = use(command, LIVE(Event, signal));
    return command;
}

// Where the bytes at `address` really are. Memory from elsewhere than this driver is the host's own.
static void *resolve(Command *command, const void *address, size_t size) {
    REQUIRE(address, "the address is null");
    Allocation *a = use(command, find_allocation(address));
    if (!a)
        return (void *)address;
    size_t offset = (const char *)address - a->address;
    REQUIRE(size <= a->size - offset, "%zu bytes at %zu overrun an allocation of %zu", size, offset, a->size);
    return storage_at(a, address);
}

#define EVENTS ze_event_handle_t signal, uint32_t waits, ze_event_handle_t *events

ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t list, EVENTS) {
    append(list, BARRIER, signal, waits, events);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t list, ze_kernel_handle_t handle,
                                            const ze_group_count_t *groups, EVENTS) {
    Command *command = append(list, LAUNCH, signal, waits, events);
    Kernel *kernel = command->kernel = use(command, LIVE(Kernel, handle));
    REQUIRE(kernel->state.group_size[0], "the group size is not set");
    REQUIRE(groups->groupCountX && groups->groupCountY && groups->groupCountZ, "a group count is 0");
    size_t size = offsetof(LaunchState, arguments) + kernel->count * sizeof(Argument);
    command->state = memcpy(malloc(size), &kernel->state, size);
    command->groups = *groups;
    for (int i = 0; i < kernel->count; i++) {
        REQUIRE(kernel->state.arguments[i].set, "argument %d is not set", i);
        use(command, kernel->state.arguments[i].resource);
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t list, void *to, const void *from, size_t size, EVENTS) {
    Command *command = append(list, COPY, signal, waits, events);
    REQUIRE(size, "the size is 0");
    REQUIRE((char *)to + size <= (char *)from || (char *)from + size <= (char *)to, "the regions overlap");
    command->to = resolve(command, to, size);
    command->from = resolve(command, from, size);
    command->size = size;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendMemoryFill(ze_command_list_handle_t list, void *to, const void *pattern,
                                          size_t pattern_size, size_t size, EVENTS) {
    Command *command = append(list, FILL, signal, waits, events);
    REQUIRE(pattern_size && pattern_size <= MAX_FILL_PATTERN && !(pattern_size & (pattern_size - 1)),
            "a pattern of %zu bytes", pattern_size);
    REQUIRE(size && size % pattern_size == 0, "%zu bytes are no whole number of patterns", size);
    command->to = resolve(command, to, size);
    command->size = size;
    command->pattern_size = pattern_size;
    memcpy(command->pattern, pattern, pattern_size);
    return ZE_RESULT_SUCCESS;
}

// A null region is the whole image. An array's layers lie along the first axis that the image lacks.
static void set_region(const Image *image, const ze_image_region_t *r, size_t *origin, size_t *region) {
    const ze_image_desc_t *d = &image->desc;
    ze_image_region_t whole = {.width = d->width,
                               .height = d->type == ZE_IMAGE_TYPE_1DARRAY ? d->arraylevels : d->height,
                               .depth = d->type == ZE_IMAGE_TYPE_2DARRAY ? d->arraylevels : d->depth};
    r = r ? r : &whole;
    REQUIRE(r->width && r->height && r->depth, "the region is empty");
    memcpy(origin, (size_t[]){r->originX, r->originY, r->originZ}, sizeof(size_t[3]));
    memcpy(region, (size_t[]){r->width, r->height, r->depth}, sizeof(size_t[3]));
}

static void *set_image(Command *command, ze_image_handle_t handle, const ze_image_region_t *region, const void *memory) {
    command->image = use(command, LIVE(Image, handle));
    set_region(command->image, region, command->origin, command->region);
    size_t pixel;
    REQUIRE_CL(clGetImageInfo(command->image->image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL));
    return resolve(command, memory, pixel * command->region[0] * command->region[1] * command->region[2]);
}

ze_result_t zeCommandListAppendImageCopyToMemory(ze_command_list_handle_t list, void *to, ze_image_handle_t image,
                                                 const ze_image_region_t *region, EVENTS) {
    Command *command = append(list, IMAGE_READ, signal, waits, events);
    command->to = set_image(command, image, region, to);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendImageCopyFromMemory(ze_command_list_handle_t list, ze_image_handle_t image,
                                                   const void *from, const ze_image_region_t *region, EVENTS) {
    Command *command = append(list, IMAGE_WRITE, signal, waits, events);
    command->from = set_image(command, image, region, from);
    return ZE_RESULT_SUCCESS;
}

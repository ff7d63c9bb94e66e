// Queues, fences and events. Each queue has a thread, so submission is asynchronous.
#include "stand_in.h"

#include <time.h>

typedef struct {
    Object object;
    bool signalled;
} Fence;

typedef struct Submission {
    List *list;
    Fence *fence;
    struct Submission *next;
} Submission;

typedef struct {
    Object object;
    pthread_t worker;
    Submission *pending;
    bool closing;
} Queue;

typedef struct {
    Object object;
    ze_event_pool_desc_t desc;
} EventPool;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void *work(void *argument) {
    Queue *queue = argument;
    pthread_mutex_lock(&lock);
    while (!queue->closing) {
        Submission *s = queue->pending;
        if (!s) {
            pthread_cond_wait(&changed, &lock);
            continue;
        }
        pthread_mutex_unlock(&lock);
        execute_list(s->list);
        pthread_mutex_lock(&lock);
        hold_list(s->list, -1);
        queue->object.in_flight--;
        s->fence->object.in_flight--;
        s->fence->signalled = true;
        queue->pending = s->next;
        free(s);
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

ze_result_t zeCommandQueueCreate(ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_command_queue_desc_t *desc, ze_command_queue_handle_t *result) {
    LIVE(Device, device);
    REQUIRE_TYPE(desc, COMMAND_QUEUE_DESC);
    REQUIRE(desc->ordinal == COMPUTE_GROUP && desc->index == 0, "no such compute queue");
    Queue *queue = NEW(Queue, LIVE(Context, context));
    pthread_create(&queue->worker, NULL, work, queue);
    *result = (void *)queue;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueDestroy(ze_command_queue_handle_t handle) {
    Queue *queue = LIVE(Queue, handle);
    pthread_mutex_lock(&lock);
    DESTROY(Queue, queue);
    queue->closing = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    pthread_join(queue->worker, NULL);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t handle, uint32_t count,
                                              ze_command_list_handle_t *lists, ze_fence_handle_t fence_handle) {
    if (device_lost)
        return ZE_RESULT_ERROR_DEVICE_LOST;
    REQUIRE(count == 1, "the stand-in takes one list at a time");
    Queue *queue = LIVE(Queue, handle);
    List *list = LIVE(List, lists[0]);
    Fence *fence = LIVE(Fence, fence_handle);
    pthread_mutex_lock(&lock);
    REQUIRE(list->closed, "the list is not closed");
    REQUIRE(!list->object.in_flight, "the list is already in flight");
    REQUIRE(fence->object.parent == &queue->object, "the fence belongs to another queue");
    REQUIRE(!fence->signalled && !fence->object.in_flight, "the fence was not reset");
    hold_list(list, 1);
    queue->object.in_flight++;
    fence->object.in_flight++;
    Submission **last = &queue->pending;
    while (*last)
        last = &(*last)->next;
    *last = malloc(sizeof **last);
    **last = (Submission){list, fence, NULL};
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeFenceCreate(ze_command_queue_handle_t queue, const ze_fence_desc_t *desc, ze_fence_handle_t *result) {
    REQUIRE_TYPE(desc, FENCE_DESC);
    *result = (void *)NEW(Fence, LIVE(Queue, queue));
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeFenceDestroy(ze_fence_handle_t fence) {
    DESTROY(Fence, fence);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeFenceReset(ze_fence_handle_t handle) {
    Fence *fence = LIVE(Fence, handle);
    REQUIRE(!fence->object.in_flight, "the fence is in use by the device");
    fence->signalled = false;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeFenceHostSynchronize(ze_fence_handle_t handle, uint64_t timeout) {
    Fence *fence = LIVE(Fence, handle);
    REQUIRE(timeout != UINT64_MAX, "an endless wait hangs on a lost device");
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    uint64_t nanoseconds = deadline.tv_nsec + timeout % 1000000000;
    deadline = (struct timespec){deadline.tv_sec + timeout / 1000000000 + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_mutex_lock(&lock);
    while (!fence->signalled && pthread_cond_timedwait(&changed, &lock, &deadline) == 0) {}
    bool signalled = fence->signalled;
    pthread_mutex_unlock(&lock);
    return !signalled ? ZE_RESULT_NOT_READY : device_lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolCreate(ze_context_handle_t context, const ze_event_pool_desc_t *desc, uint32_t device_count,
                              ze_device_handle_t *devices, ze_event_pool_handle_t *result) {
    REQUIRE_TYPE(desc, EVENT_POOL_DESC);
    REQUIRE(desc->count, "the pool is empty");
    for (uint32_t i = 0; i < device_count; i++)
        LIVE(Device, devices[i]);
    EventPool *pool = NEW(EventPool, LIVE(Context, context));
    pool->desc = *desc;
    *result = (void *)pool;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t pool) {
    DESTROY(EventPool, pool);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventCreate(ze_event_pool_handle_t handle, const ze_event_desc_t *desc, ze_event_handle_t *result) {
    EventPool *pool = LIVE(EventPool, handle);
    REQUIRE_TYPE(desc, EVENT_DESC);
    REQUIRE(desc->index < pool->desc.count, "event %u of %u", desc->index, pool->desc.count);
    REQUIRE(pool->desc.flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE, "the host could not see this event");
    Event *event = NEW(Event, pool);
    event->timed = pool->desc.flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
    *result = (void *)event;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventDestroy(ze_event_handle_t event) {
    DESTROY(Event, event);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventHostReset(ze_event_handle_t handle) {
    Event *event = LIVE(Event, handle);
    REQUIRE(!event->object.in_flight, "the event is in use by the device");
    event->signalled = false;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t handle, ze_kernel_timestamp_result_t *result) {
    Event *event = LIVE(Event, handle);
    REQUIRE(event->timed, "the event's pool lacks KERNEL_TIMESTAMP");
    if (!event->signalled)
        return ZE_RESULT_NOT_READY;
    result->global = result->context = event->ticks;
    return ZE_RESULT_SUCCESS;
}

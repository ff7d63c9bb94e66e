// Executing a list, in the least helpful order that Level Zero allows.
#include "stand_in.h"

#include <time.h>

static uint64_t ticks_now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * (uint64_t)TICKS_PER_SECOND + t.tv_nsec * (uint64_t)TICKS_PER_SECOND / 1000000000;
}

static void signal_event(Event *event, uint64_t start, uint64_t end) {
    REQUIRE(!event->signalled, "the event was not reset");
    long fixed = setting("STAND_IN_TICKS_ACROSS_WRAP", 0);
    if (fixed) {
        start = (1ull << 32) - fixed / 2;
        end = start + fixed;
    }
    event->ticks = (ze_kernel_timestamp_data_t){(uint32_t)start, (uint32_t)end};
    event->signalled = true;
}

static void perform(const Command *c) {
    static long launches;
    switch (c->operation) {
    case BARRIER:
        break;
    case LAUNCH:
        if (++launches == setting("STAND_IN_LOST_AT_LAUNCH", 0))
            device_lost = true;
        else
            launch(c->kernel, c->state, c->groups);
        break;
    case COPY:
        memcpy(c->to, c->from, c->size);
        break;
    case FILL:
        for (size_t at = 0; at < c->size; at += c->pattern_size)
            memcpy((char *)c->to + at, c->pattern, c->pattern_size);
        break;
    case IMAGE_READ:
        REQUIRE_CL(clEnqueueReadImage(pocl.queue, c->image->image, CL_TRUE, c->origin, c->region, 0, 0, c->to, 0, NULL, NULL));
        break;
    case IMAGE_WRITE:
        REQUIRE_CL(clEnqueueWriteImage(pocl.queue, c->image->image, CL_TRUE, c->origin, c->region, 0, 0, c->from, 0, NULL, NULL));
        break;
    }
    REQUIRE_CL(clFinish(pocl.queue));
}

static void execute(const Command *command) {
    if (device_lost)
        return;
    uint64_t start = ticks_now();
    perform(command);
    if (command->signal && !device_lost)
        signal_event(command->signal, start, ticks_now());
}

// Commands with no barrier between them may finish in any order, so they run backwards.
void execute_list(const List *list) {
    static pthread_mutex_t device = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&device);
    for (size_t begin = 0, end = 0; begin < list->count; begin = ++end) {
        while (end < list->count && list->commands[end].operation != BARRIER)
            end++;
        for (size_t i = end; i > begin; i--)
            execute(&list->commands[i - 1]);
        if (end < list->count)
            execute(&list->commands[end]);
    }
    pthread_mutex_unlock(&device);
}

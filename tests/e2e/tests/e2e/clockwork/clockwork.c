// The plugin in WRAPPED_PLUGIN, on a clock of its own: each work-group takes as many minutes as its third argument says.
//
// The host times whole iterations itself, so this library is also preloaded, and adds those minutes to the host's clock.

#include <dlfcn.h>
#include <kernmux.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SECOND_NS 1000000000ull

typedef struct {
    KernmuxHandle wrapped;
    const KernmuxCommandList *list;
} Commands;

static const KernmuxPluginV1 *wrapped;
static const KernmuxRuntimeV1 *real;
static const KernmuxProfilerV1 *real_profiler;
static KernmuxRuntimeV1 runtime;
static KernmuxProfilerV1 profiler;
static _Atomic uint64_t seconds_ahead;

int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_MONOTONIC) time->tv_sec += seconds_ahead;
    return result;
}

static uint64_t group_seconds(const KernmuxCommand *command) {
    int32_t minutes;
    memcpy(&minutes, command->launch.arguments[2].value.data, sizeof minutes);
    return 60ull * minutes;
}

static uint64_t command_seconds(const KernmuxCommand *command) {
    if (command->kind != KERNMUX_COMMAND_KIND_LAUNCH) return 0;
    return command->launch.range.global[0] / command->launch.range.local[0] * group_seconds(command);
}

static KernmuxStatus create_commands(KernmuxHandle device, const KernmuxCommandList *list, KernmuxHandle *out,
                                     KernmuxSink error) {
    Commands *commands = *out = malloc(sizeof *commands);
    commands->list = list;
    return real->create_commands(device, list, &commands->wrapped, error);
}

static void destroy_commands(KernmuxHandle device, KernmuxHandle handle) {
    Commands *commands = handle;
    real->destroy_commands(device, commands->wrapped);
    free(commands);
}

static KernmuxStatus run(KernmuxHandle device, KernmuxHandle handle, KernmuxSink error) {
    const Commands *commands = handle;
    KernmuxStatus status = real->run(device, commands->wrapped, error);
    for (size_t i = 0; i < commands->list->count; i++) seconds_ahead += command_seconds(&commands->list->commands[i]);
    return status;
}

static KernmuxStatus read_spans(KernmuxHandle device, KernmuxHandle handle, KernmuxSpan *out, size_t count,
                                KernmuxSink error) {
    const Commands *commands = handle;
    for (size_t i = 0; i < count; i++) {
        out[i].start_ns = i == 0 ? 0 : out[i - 1].end_ns;
        out[i].end_ns = out[i].start_ns + command_seconds(&commands->list->commands[i]) * SECOND_NS;
    }
    return KERNMUX_STATUS_OK;
}

static KernmuxStatus read_events(KernmuxHandle device, KernmuxHandle handle, KernmuxEvent *out, size_t capacity,
                                 KernmuxEventCount *count, KernmuxSink error) {
    const Commands *commands = handle;
    KernmuxStatus status = real_profiler->read_events(device, commands->wrapped, out, capacity, count, error);
    for (KernmuxEvent *event = out; status == KERNMUX_STATUS_OK && event < out + count->written; event++) {
        uint64_t group_ns = group_seconds(&commands->list->commands[event->command]) * SECOND_NS;
        event->span = (KernmuxSpan){event->first_group * group_ns, (event->first_group + event->groups) * group_ns};
    }
    return status;
}

static const void *get_interface(KernmuxInterfaceId id) {
    switch (id) {
        case KERNMUX_INTERFACE_ID_RUNTIME_V1: return &runtime;
        case KERNMUX_INTERFACE_ID_PROFILER_V1: return &profiler;
        default: return wrapped->get_interface(id);
    }
}

const KernmuxPluginV1 *kernmux_plugin_entry(const KernmuxHostV1 *host) {
    void *library = dlopen(getenv("WRAPPED_PLUGIN"), RTLD_NOW | RTLD_LOCAL);
    wrapped = ((__typeof__(&kernmux_plugin_entry))dlsym(library, "kernmux_plugin_entry"))(host);

    runtime = *(real = wrapped->get_interface(KERNMUX_INTERFACE_ID_RUNTIME_V1));
    runtime.create_commands = create_commands;
    runtime.destroy_commands = destroy_commands;
    runtime.run = run;
    runtime.read_spans = read_spans;
    runtime.submit = NULL, runtime.wait = NULL, runtime.update_arguments = NULL;

    profiler = *(real_profiler = wrapped->get_interface(KERNMUX_INTERFACE_ID_PROFILER_V1));
    profiler.read_events = read_events;
    profiler.read_costs = NULL;

    static KernmuxPluginV1 plugin = {KERNMUX_ABI_VERSION, {(const uint8_t *)"clockwork", 9}, {0}, get_interface, NULL};
    return &plugin;
}

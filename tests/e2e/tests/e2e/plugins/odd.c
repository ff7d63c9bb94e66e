// A plugin with one device and no work, which misbehaves as the macros say.

#include <kernmux.h>
#include <signal.h>
#include <stdlib.h>

#ifndef ON_ENTRY
#define ON_ENTRY
#endif
#ifndef ON_LISTING
#define ON_LISTING
#endif
#ifndef ON_COMPILERS
#define ON_COMPILERS
#endif
#ifndef DEVICES
#define DEVICES "[{\"name\": \"Odd one\", \"of_a_later_release\": {}, \"capabilities\": {\"teleports\": true}}]"
#endif

void absent_function(void);

static KernmuxStatus list_devices(KernmuxSink out, KernmuxSink error) {
    ON_LISTING;
    out.write(out.context, (KernmuxBytes){(const uint8_t *)DEVICES, sizeof DEVICES - 1});
    return KERNMUX_STATUS_OK;
}

static KernmuxStatus list_compilers(KernmuxSink out, KernmuxSink error) {
    ON_COMPILERS;
    out.write(out.context, (KernmuxBytes){(const uint8_t *)"[]", 2});
    return KERNMUX_STATUS_OK;
}

// With no cause, and a status that no host of today knows.
static KernmuxStatus open_device(uint32_t index, KernmuxHandle *out, KernmuxSink error) { return 1000; }

static const void *get_interface(KernmuxInterfaceId id) {
    void *never = abort;
    static KernmuxRuntimeV1 runtime = {list_devices, open_device};
    runtime.create_buffer = never, runtime.create_executable = never, runtime.create_kernel = never;
    runtime.destroy_buffer = never, runtime.destroy_executable = never;
    runtime.create_commands = never, runtime.destroy_commands = never, runtime.run = never;
    static KernmuxCompilerV1 compiler = {list_compilers};
    compiler.compile = never;
    if (id == KERNMUX_INTERFACE_ID_COMPILER_V1) return &compiler;
    // Later releases have more tables.
    return id == KERNMUX_INTERFACE_ID_RUNTIME_V1 || id > 100 ? &runtime : NULL;
}

const KernmuxPluginV1 *kernmux_plugin_entry(const KernmuxHostV1 *host) {
    static KernmuxPluginV1 plugin = {KERNMUX_ABI_VERSION, {(const uint8_t *)"odd", 3}, {0}, get_interface};
    ON_ENTRY;
    return &plugin;
}

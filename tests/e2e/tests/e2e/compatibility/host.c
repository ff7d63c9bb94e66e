// A host that knows only a released header. It opens each plugin that it is given, and runs a kernel on the CPU.

#include <assert.h>
#include <dlfcn.h>
#include <kernmux.h>
#include <stdio.h>
#include <string.h>

#define TEXT(literal) ((KernmuxBytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static void print(void *stream, KernmuxBytes text) { fwrite(text.data, 1, text.size, stream); }
static void write_log(uint32_t level, KernmuxBytes source, KernmuxBytes message) { print(stderr, message); }

static void copy_with_a_builtin_kernel(const KernmuxRuntimeV1 *runtime) {
    const KernmuxSink sink = {stderr, print};
    const char text[] = "old host";
    KernmuxHandle device, kernel, commands;
    assert(runtime->list_devices(sink, sink) == KERNMUX_STATUS_OK);
    assert(runtime->open_device(0, &device, sink) == KERNMUX_STATUS_OK);
    assert(runtime->create_kernel(device, NULL, TEXT("copy"), TEXT(""), &kernel, sink, sink) == KERNMUX_STATUS_OK);

    KernmuxAllocation buffers[2];
    KernmuxArgument arguments[2];
    for (int i = 0; i < 2; i++) {
        const KernmuxBufferDesc desc = {.size = sizeof text};
        assert(runtime->create_buffer(device, &desc, &buffers[i], sink) == KERNMUX_STATUS_OK);
        arguments[i] = (KernmuxArgument){KERNMUX_ARGUMENT_KIND_BUFFER, .object = buffers[i].handle, .size = desc.size};
    }
    memcpy(buffers[0].mapping, text, sizeof text);

    const KernmuxCommand command = {KERNMUX_COMMAND_KIND_LAUNCH, {kernel, {1, {1, 1, 1}}, arguments, 2}};
    const KernmuxCommandList list = {&command, 1, TEXT("{\"of_another_release\": 1}")};
    assert(runtime->create_commands(device, &list, &commands, sink) == KERNMUX_STATUS_OK);
    assert(runtime->run(device, commands, sink) == KERNMUX_STATUS_OK);
    printf("cpu copied: %s\n", buffers[1].mapping);
}

int main(int count, char **paths) {
    static KernmuxHostV1 host = {KERNMUX_ABI_VERSION, 0, write_log};
    for (int i = 1; i < count; i++) {
        void *library = dlopen(paths[i], RTLD_NOW | RTLD_LOCAL);
        assert(library);
        const KernmuxPluginV1 *plugin = ((__typeof__(&kernmux_plugin_entry))dlsym(library, "kernmux_plugin_entry"))(&host);
        const KernmuxRuntimeV1 *runtime = plugin->get_interface(KERNMUX_INTERFACE_ID_RUNTIME_V1);
        assert(plugin->abi_version == KERNMUX_ABI_VERSION && runtime);
        assert(!plugin->get_interface(UINT32_MAX));
        if (plugin->name.size == 3 && memcmp(plugin->name.data, "cpu", 3) == 0) copy_with_a_builtin_kernel(runtime);
    }
}

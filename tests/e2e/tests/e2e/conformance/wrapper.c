// A backend that passes everything on to the plugin in WRAPPED_PLUGIN, apart from the one change named by QUIRK.

#include <dlfcn.h>
#include <kernmux.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const KernmuxPluginV1 *wrapped;
static const KernmuxRuntimeV1 *real;
static const KernmuxImagesV1 *real_images;
static const KernmuxCompilerV1 *real_compiler;
static const KernmuxProfilerV1 *real_profiler;
static KernmuxRuntimeV1 runtime;
static KernmuxImagesV1 images;
static KernmuxCompilerV1 compiler;
static KernmuxProfilerV1 profiler;

static bool is(const char *quirk) { return strcmp(getenv("QUIRK"), quirk) == 0; }

// The backend may point into what it is given, so copies are never freed.
static void *copy_of(const void *items, size_t size) { return memcpy(malloc(size + 1), items, size); }

// Passes JSON on with some keys misspelt, which readers then ignore.
static void write_without(void *context, KernmuxBytes json) {
    const KernmuxSink *out = context;
    char *text = copy_of(json.data, json.size);
    text[json.size] = '\0';
    const char *keys[] = {"\"transfer_commands", "\"clock", "\"dependencies"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        for (char *key; (key = strstr(text, keys[i]));) key[1] = '_';
    out->write(out->context, (KernmuxBytes){(const uint8_t *)text, json.size});
    free(text);
}

static KernmuxStatus list_plain_devices(KernmuxSink out, KernmuxSink error) {
    return real->list_devices((KernmuxSink){&out, write_without}, error);
}

static KernmuxStatus compile_forgetting_headers(KernmuxBytes request, const KernmuxBytes *inputs, size_t count,
                                                KernmuxSink output, KernmuxSink report, KernmuxSink error) {
    return real_compiler->compile(request, inputs, count, output, (KernmuxSink){&report, write_without}, error);
}

static KernmuxStatus create_buffer(KernmuxHandle device, const KernmuxBufferDesc *desc, KernmuxAllocation *out,
                                   KernmuxSink error) {
    if (is("crash") && desc->size == 4095) raise(SIGSEGV);
    while (is("hang") && desc->size == 4095) pause();
    if (is("lost") && desc->size == 4095) return KERNMUX_STATUS_DEVICE_LOST;
    KernmuxStatus status = real->create_buffer(device, desc, out, error);
    if (is("dirty_buffers") && status == KERNMUX_STATUS_OK) out->mapping[desc->size - 1] = 1;
    return status;
}

static void spoil(KernmuxCommand *command) {
    KernmuxLaunch *launch = &command->launch;
    if (is("no_copy_offset")) command->transfer.source_offset = 0;
    if (is("short_pattern") && command->transfer.pattern.size > 4) command->transfer.pattern.size = 1;
    if (is("no_global_offset")) memset(launch->range.offset, 0, sizeof launch->range.offset);
    if (is("no_argument_offset") && launch->argument_count > 0) {
        KernmuxArgument *arguments = copy_of(launch->arguments, launch->argument_count * sizeof *arguments);
        arguments[0].offset = 0;
        launch->arguments = arguments;
    }
}

static KernmuxStatus create_commands(KernmuxHandle device, const KernmuxCommandList *list, KernmuxHandle *out,
                                     KernmuxSink error) {
    KernmuxCommandList *own = copy_of(list, sizeof *list);
    KernmuxCommand *commands = copy_of(list->commands, list->count * sizeof *commands);
    for (size_t i = 0; i < list->count; i++) {
        if (is("reversed")) commands[i] = list->commands[list->count - 1 - i];
        spoil(&commands[i]);
    }
    own->commands = commands;
    if (is("short_batches") && own->count > 255) own->count = 255;
    KernmuxStatus status = real->create_commands(device, own, out, error);
    return is("warm_up") && status == KERNMUX_STATUS_OK ? real->run(device, *out, error) : status;
}

static KernmuxStatus ignore_update(KernmuxHandle device, KernmuxHandle commands, size_t index,
                                   const KernmuxArgument *arguments, size_t count, KernmuxSink error) {
    return KERNMUX_STATUS_OK;
}

static KernmuxStatus wait_for_ever(KernmuxHandle device, KernmuxHandle commands, uint64_t timeout, KernmuxSink error) {
    return real->wait(device, commands, KERNMUX_FOREVER, error);
}

static KernmuxStatus read_microseconds(KernmuxHandle device, KernmuxHandle commands, KernmuxSpan *out, size_t count,
                                       KernmuxSink error) {
    KernmuxStatus status = real->read_spans(device, commands, out, count, error);
    for (size_t i = 0; i < count; i++) out[i] = (KernmuxSpan){out[i].start_ns / 1000, out[i].end_ns / 1000};
    return status;
}

static void write_nothing(void *context, KernmuxBytes bytes) {}

static KernmuxStatus create_executable_silently(KernmuxHandle device, const KernmuxBytes *binaries, size_t count,
                                                KernmuxBytes options, KernmuxHandle *out, KernmuxSink error) {
    return real->create_executable(device, binaries, count, options, out, (KernmuxSink){NULL, write_nothing});
}

static KernmuxStatus transfer_image_shifted(KernmuxHandle device, KernmuxHandle image, KernmuxDirection direction,
                                            uint8_t *host, uint64_t size, KernmuxSink error) {
    KernmuxStatus status = real_images->transfer_image(device, image, direction, host, size, error);
    if (direction == KERNMUX_DIRECTION_TO_HOST) memmove(host, host + 1, size - 1);
    return status;
}

static uint64_t interval_in_nanoseconds(KernmuxHandle device, KernmuxTime start, KernmuxTime end) {
    return 1000 * real_profiler->interval_usec(device, start, end);
}

static bool claims_everything(KernmuxBytes binary) { return true; }

static const void *get_interface(KernmuxInterfaceId id) {
    switch (id) {
        case KERNMUX_INTERFACE_ID_RUNTIME_V1: return &runtime;
        case KERNMUX_INTERFACE_ID_IMAGES_V1: return &images;
        case KERNMUX_INTERFACE_ID_COMPILER_V1: return &compiler;
        case KERNMUX_INTERFACE_ID_PROFILER_V1: return is("minimal") ? NULL : &profiler;
        default: return NULL;
    }
}

const KernmuxPluginV1 *kernmux_plugin_entry(const KernmuxHostV1 *host) {
    void *library = dlopen(getenv("WRAPPED_PLUGIN"), RTLD_NOW | RTLD_LOCAL);
    wrapped = ((__typeof__(&kernmux_plugin_entry))dlsym(library, "kernmux_plugin_entry"))(host);
    runtime = *(real = wrapped->get_interface(KERNMUX_INTERFACE_ID_RUNTIME_V1));
    images = *(real_images = wrapped->get_interface(KERNMUX_INTERFACE_ID_IMAGES_V1));
    compiler = *(real_compiler = wrapped->get_interface(KERNMUX_INTERFACE_ID_COMPILER_V1));
    profiler = *(real_profiler = wrapped->get_interface(KERNMUX_INTERFACE_ID_PROFILER_V1));
    runtime.create_buffer = create_buffer;
    runtime.create_commands = create_commands;

    // These keep to the ABI, and leave more of the work to the host.
    if (is("minimal")) {
        runtime.list_devices = list_plain_devices;
        runtime.submit = NULL, runtime.wait = NULL, runtime.update_arguments = NULL, runtime.read_spans = NULL;
        runtime.executable_info = NULL, runtime.flush = NULL, runtime.transfer = NULL;
    }
    if (is("no_run")) runtime.run = NULL;

    if (is("ignored_updates")) runtime.update_arguments = ignore_update;
    if (is("no_timeouts")) runtime.wait = wait_for_ever;
    if (is("spans_in_microseconds")) runtime.read_spans = read_microseconds;
    if (is("silent_errors")) runtime.create_executable = create_executable_silently;
    if (is("crash_on_closing")) runtime.close_device = (void *)abort;
    if (is("missing_entry")) runtime.destroy_commands = NULL;
    if (is("shifted_pixels")) images.transfer_image = transfer_image_shifted;
    if (is("intervals_in_nanoseconds")) profiler.interval_usec = interval_in_nanoseconds;
    if (is("forgotten_headers")) compiler.compile = compile_forgetting_headers;

    static KernmuxPluginV1 plugin = {KERNMUX_ABI_VERSION, {(const uint8_t *)"wrapper", 7}, {0}, get_interface, NULL};
    if (is("greedy_claims")) plugin.claims = claims_everything;
    return &plugin;
}

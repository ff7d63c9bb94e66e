// A whole backend in C. Build it, and put the result in a plugin folder:
//
//     cc -shared -fPIC -I PREFIX/include abacus.c -o libkernmux_abacus.so
//
// The device is a stack machine for floats. Its binaries are text, with one kernel a line:
//
//     #abacus
//     saxpy: a b * c + =c
//
// A letter pushes an argument (`a` is the first): a float, or this work-item's element of a buffer. `+`, `-`, `*` and
// `/` combine the top two, and `=c` pops into a buffer. Only the required entries are here. The host builds the rest
// from them: asynchronous submission, transfer commands, and argument updates.

#include <kernmux.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT(literal) {(const uint8_t *)(literal), sizeof(literal) - 1}

enum { STACK_DEPTH = 16 };
static const char MAGIC[] = "#abacus";

// Every failure gives the user a cause, with the actual values.
static KernmuxStatus fail(KernmuxSink error, KernmuxStatus status, const char *format, ...) {
    char message[256];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    error.write(error.context, (KernmuxBytes){(const uint8_t *)message, strlen(message)});
    return status;
}

// This is where a real backend opens its driver. Facts that it leaves out take their defaults.
static KernmuxStatus list_devices(KernmuxSink out, KernmuxSink error) {
    (void)error;
    out.write(out.context, (KernmuxBytes)TEXT("[{\"name\": \"Abacus stack machine\", \"kind\": \"accelerator\","
                                              "  \"machine\": {\"architecture\": \"abacus\"}}]"));
    return KERNMUX_STATUS_OK;
}

// A handle is whatever the backend likes. This device has no state.
static KernmuxStatus open_device(uint32_t index, KernmuxHandle *out, KernmuxSink error) {
    (void)index, (void)error;
    *out = NULL;
    return KERNMUX_STATUS_OK;
}

// With a mapping, the host reads and writes the buffer by itself.
static KernmuxStatus create_buffer(KernmuxHandle device, const KernmuxBufferDesc *desc, KernmuxAllocation *out,
                                   KernmuxSink error) {
    (void)device;
    out->handle = out->mapping = calloc(1, desc->size);
    if (!out->handle)
        return fail(error, KERNMUX_STATUS_OUT_OF_MEMORY, "no room for %llu bytes", (unsigned long long)desc->size);
    return KERNMUX_STATUS_OK;
}

static void release(KernmuxHandle device, KernmuxHandle object) {
    (void)device;
    free(object);
}

// Makes this the default device of a recipe that names one of our binaries.
static bool claims(KernmuxBytes binary) {
    return binary.size >= strlen(MAGIC) && memcmp(binary.data, MAGIC, strlen(MAGIC)) == 0;
}

// The binary is borrowed only for this call, so the executable is a copy.
static KernmuxStatus create_executable(KernmuxHandle device, const KernmuxBytes *binaries, size_t count,
                                       KernmuxBytes options, KernmuxHandle *out, KernmuxSink error) {
    (void)device, (void)count, (void)options;
    if (!claims(binaries[0])) return fail(error, KERNMUX_STATUS_INVALID_BINARY, "it does not start with %s", MAGIC);
    char *text = calloc(1, binaries[0].size + 1);
    if (!text) return fail(error, KERNMUX_STATUS_OUT_OF_MEMORY, "no room for the binary");
    *out = memcpy(text, binaries[0].data, binaries[0].size);
    return KERNMUX_STATUS_OK;
}

// A kernel points into its executable, which the host keeps alive. Writing a signature to `info` would have the host
// check the kinds and sizes of arguments for us.
static KernmuxStatus create_kernel(KernmuxHandle device, KernmuxHandle executable, KernmuxBytes name,
                                   KernmuxBytes control_code, KernmuxHandle *out, KernmuxSink info, KernmuxSink error) {
    (void)device, (void)control_code, (void)info;
    for (char *line = strchr(executable, '\n'); line; line = strchr(line, '\n')) {
        line++;
        if (strncmp(line, (const char *)name.data, name.size) == 0 && line[name.size] == ':') {
            *out = line + name.size + 1;
            return KERNMUX_STATUS_OK;
        }
    }
    return fail(error, KERNMUX_STATUS_MISSING_KERNEL, "no line starts with `%.*s:`", (int)name.size, name.data);
}

static bool is_end(char step) { return step == '\0' || step == '\n'; }
static bool is_space(char step) { return step == ' ' || step == '\r'; }

static KernmuxStatus check_operand(const KernmuxLaunch *launch, char letter, bool stored, KernmuxSink error) {
    size_t index = (size_t)(letter - 'a');
    if (letter < 'a' || letter > 'z') return fail(error, KERNMUX_STATUS_INVALID_BINARY, "`%c` is no operand", letter);
    if (index >= launch->argument_count)
        return fail(error, KERNMUX_STATUS_INVALID_VALUE, "argument %zu is missing", index);

    const KernmuxArgument *argument = &launch->arguments[index];
    unsigned long long items = launch->range.offset[0] + launch->range.global[0];
    if (argument->kind == KERNMUX_ARGUMENT_KIND_BUFFER && argument->size / sizeof(float) >= items)
        return KERNMUX_STATUS_OK;
    if (argument->kind == KERNMUX_ARGUMENT_KIND_VALUE && argument->value.size == sizeof(float) && !stored)
        return KERNMUX_STATUS_OK;
    return fail(error, KERNMUX_STATUS_INVALID_VALUE, "argument %zu must be %sa buffer of %llu floats", index,
                stored ? "" : "a float or ", items);
}

// The rules that only this backend knows.
static KernmuxStatus check_launch(const KernmuxLaunch *launch, KernmuxSink error) {
    if (launch->range.dimensions > 1) return fail(error, KERNMUX_STATUS_UNSUPPORTED, "a range has one dimension here");
    int depth = 0;
    for (const char *step = launch->kernel; !is_end(*step); step++) {
        if (is_space(*step)) continue;
        bool stores = *step == '=', combines = strchr("+-*/", *step) != NULL;
        if (stores && is_end(*++step)) return fail(error, KERNMUX_STATUS_INVALID_BINARY, "`=` ends the line");
        if (!combines) {
            KernmuxStatus status = check_operand(launch, *step, stores, error);
            if (status != KERNMUX_STATUS_OK) return status;
        }
        int popped = combines ? 2 : stores ? 1 : 0, pushed = stores ? 0 : 1;
        if (depth < popped) return fail(error, KERNMUX_STATUS_INVALID_BINARY, "the stack is too low for `%c`", *step);
        depth += pushed - popped;
        if (depth > STACK_DEPTH) return fail(error, KERNMUX_STATUS_INVALID_BINARY, "the stack is full at `%c`", *step);
    }
    return KERNMUX_STATUS_OK;
}

// Slow work belongs here, and not in `run`. The list stays valid until it is destroyed, so we need no copy. Without
// the capability `transfer_commands`, every command is a launch.
static KernmuxStatus create_commands(KernmuxHandle device, const KernmuxCommandList *list, KernmuxHandle *out,
                                     KernmuxSink error) {
    (void)device;
    KernmuxStatus status = KERNMUX_STATUS_OK;
    for (size_t i = 0; i < list->count && status == KERNMUX_STATUS_OK; i++)
        status = check_launch(&list->commands[i].launch, error);
    *out = (KernmuxHandle)list;
    return status;
}

static void destroy_commands(KernmuxHandle device, KernmuxHandle commands) { (void)device, (void)commands; }

static void *operand(const KernmuxLaunch *launch, char letter, uint64_t item) {
    const KernmuxArgument *argument = &launch->arguments[letter - 'a'];
    if (argument->kind == KERNMUX_ARGUMENT_KIND_VALUE) return (void *)argument->value.data;
    return (uint8_t *)argument->object + argument->offset + item * sizeof(float);
}

static void run_item(const KernmuxLaunch *launch, uint64_t item) {
    float stack[STACK_DEPTH], *top = stack;
    for (const char *step = launch->kernel; !is_end(*step); step++) {
        switch (*step) {
            case '+': top--, top[-1] += *top; break;
            case '-': top--, top[-1] -= *top; break;
            case '*': top--, top[-1] *= *top; break;
            case '/': top--, top[-1] /= *top; break;
            case '=': memcpy(operand(launch, *++step, item), --top, sizeof *top); break;
            default: if (!is_space(*step)) memcpy(top++, operand(launch, *step, item), sizeof *top);
        }
    }
}

static KernmuxStatus run(KernmuxHandle device, KernmuxHandle commands, KernmuxSink error) {
    (void)device, (void)error;
    const KernmuxCommandList *list = commands;
    for (size_t i = 0; i < list->count; i++) {
        const KernmuxLaunch *launch = &list->commands[i].launch;
        // Lets the host name this launch, should it fault or hang.
        if (launch->progress) __atomic_store_n(launch->progress, launch->tag, __ATOMIC_RELAXED);
        for (uint64_t item = 0; item < launch->range.global[0]; item++)
            run_item(launch, launch->range.offset[0] + item);
    }
    return KERNMUX_STATUS_OK;
}

static const void *get_interface(KernmuxInterfaceId id) {
    static const KernmuxRuntimeV1 runtime = {
        .list_devices = list_devices,
        .open_device = open_device,
        .create_buffer = create_buffer,
        .destroy_buffer = release,
        .create_executable = create_executable,
        .destroy_executable = release,
        .create_kernel = create_kernel,
        .create_commands = create_commands,
        .destroy_commands = destroy_commands,
        .run = run,
    };
    return id == KERNMUX_INTERFACE_ID_RUNTIME_V1 ? &runtime : NULL;
}

const KernmuxPluginV1 *kernmux_plugin_entry(const KernmuxHostV1 *host) {
    (void)host;
    static const KernmuxPluginV1 plugin = {KERNMUX_ABI_VERSION, TEXT("abacus"), TEXT("1.0"), get_interface, claims};
    return &plugin;
}

// The contract between kernmux and its plugins. Generated from the crate kernmux-abi: do not edit.
//
// A plugin exports kernmux_plugin_entry, and offers everything else as tables fetched by id. For every function:
// - Pointer arguments are borrowed for the call, unless the function says otherwise.
// - A failure returns a status other than KERNMUX_STATUS_OK, after writing its cause to the call's `error` sink.
// - The host has validated the arguments, and destroys an object only after everything made from it.
// - Any thread may call, several at once, except that calls on one command list never overlap.
// - A null entry in a table means "not offered"; each entry says whether that is allowed.
//
// The JSON documents are described in docs/plugin-documents.md.

#ifndef KERNMUX_H
#define KERNMUX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A timeout that never passes.
#define KERNMUX_FOREVER 18446744073709551615ull

// Changes only if the entry call itself has to.
#define KERNMUX_ABI_VERSION 1

// Stands for a figure that could not be measured.
#define KERNMUX_UNMEASURED 18446744073709551615ull

// Borrowed bytes. Text is UTF-8, with no terminator. `data` may be null when `size` is 0.
typedef struct KernmuxBytes {
    // The first byte.
    const uint8_t *data;
    // How many there are.
    size_t size;
} KernmuxBytes;

// What the host offers a plugin.
typedef struct KernmuxHostV1 {
    // The host's `ABI_VERSION`.
    uint32_t abi_version;
    // The most detailed level that `log` wants: 0 for none, then error, warning, info, debug and trace.
    uint32_t log_level;
    // Writes one line to the host's log.
    void (*log)(uint32_t level, struct KernmuxBytes source, struct KernmuxBytes message);
    // JSON: a `HostInfo`.
    struct KernmuxBytes info;
} KernmuxHostV1;

// Names a table.
typedef uint32_t KernmuxInterfaceId;
// `HostV1`; for layout checks only.
#define KERNMUX_INTERFACE_ID_HOST_V1 0
// `PluginV1`; for layout checks only.
#define KERNMUX_INTERFACE_ID_PLUGIN_V1 1
// `RuntimeV1`.
#define KERNMUX_INTERFACE_ID_RUNTIME_V1 2
// `CompilerV1`.
#define KERNMUX_INTERFACE_ID_COMPILER_V1 3
// `ImagesV1`.
#define KERNMUX_INTERFACE_ID_IMAGES_V1 4
// `ProfilerV1`.
#define KERNMUX_INTERFACE_ID_PROFILER_V1 5

// What every plugin offers.
typedef struct KernmuxPluginV1 {
    // The plugin's `ABI_VERSION`.
    uint32_t abi_version;
    // What users type for the backend, such as `cpu`.
    struct KernmuxBytes name;
    // The plugin's own version, for listings.
    struct KernmuxBytes version;
    // The table with this id, or null if the plugin does not offer it.
    const void *(*get_interface)(KernmuxInterfaceId id);
    // Optional. Whether `binary` is in a format that only this backend runs. Starts no driver.
    bool (*claims)(struct KernmuxBytes binary);
} KernmuxPluginV1;

// The outcome of a call. An unknown value counts as `FAILED`.
typedef uint32_t KernmuxStatus;
// The call succeeded.
#define KERNMUX_STATUS_OK 0
// A wait ran out of time. The work goes on.
#define KERNMUX_STATUS_NOT_READY 1
// The device or its driver failed.
#define KERNMUX_STATUS_FAILED 2
// An argument breaks a rule that only the backend knows.
#define KERNMUX_STATUS_INVALID_VALUE 3
// The device has no room.
#define KERNMUX_STATUS_OUT_OF_MEMORY 4
// The backend does not offer this.
#define KERNMUX_STATUS_UNSUPPORTED 5
// A binary is damaged, or is for another machine.
#define KERNMUX_STATUS_INVALID_BINARY 6
// No kernel has that name.
#define KERNMUX_STATUS_MISSING_KERNEL 7
// The program is wrong; the message is the build log.
#define KERNMUX_STATUS_COMPILE_FAILED 8
// A driver, library or tool is not installed; the message says which.
#define KERNMUX_STATUS_UNAVAILABLE 9
// The device can do no more work. Its objects can still be destroyed.
#define KERNMUX_STATUS_DEVICE_LOST 10

// Takes bytes from the callee and copies them, so that no allocation crosses the boundary. Writes add up.
typedef struct KernmuxSink {
    // The first argument of `write`.
    void *context;
    // Appends `bytes`. Call it only before returning from the call that gave the sink.
    void (*write)(void *context, struct KernmuxBytes bytes);
} KernmuxSink;

// An object of the backend's: a device, buffer, image, executable, kernel or command list.
// Null is no object, except that a device with no state may use it.
typedef void *KernmuxHandle;

// Where a buffer lives.
typedef uint32_t KernmuxMemoryKind;
// Wherever kernels reach it fastest.
#define KERNMUX_MEMORY_KIND_DEVICE 0
// At one address for the host and the device, so that it can hold pointers (SVM).
#define KERNMUX_MEMORY_KIND_SHARED 1
// A firmware debug buffer of an executable. A backend without such things treats it as `DEVICE`.
#define KERNMUX_MEMORY_KIND_DEBUG 2

// A request for a buffer.
typedef struct KernmuxBufferDesc {
    // In bytes; never 0.
    uint64_t size;
    // Where it should live.
    KernmuxMemoryKind kind;
    // Null, or page-aligned memory to use as the buffer, which outlives it. Only with the capability `host_memory`.
    uint8_t *host_memory;
    // The executable that a `DEBUG` buffer belongs to; otherwise null.
    KernmuxHandle executable;
} KernmuxBufferDesc;

// A new buffer.
typedef struct KernmuxAllocation {
    // The buffer.
    KernmuxHandle handle;
    // Where the host can reach its bytes for as long as it lives, or null if it cannot.
    uint8_t *mapping;
} KernmuxAllocation;

// Which way data moves.
typedef uint32_t KernmuxDirection;
// From the host to the device.
#define KERNMUX_DIRECTION_TO_DEVICE 0
// From the device to the host.
#define KERNMUX_DIRECTION_TO_HOST 1

// Says which fields of a `Command` count. All but `LAUNCH` need the capability `transfer_commands`.
typedef uint32_t KernmuxCommandKind;
// Runs `launch`.
#define KERNMUX_COMMAND_KIND_LAUNCH 0
// Copies `transfer.size` bytes from `source` to `host`.
#define KERNMUX_COMMAND_KIND_READ 1
// Copies `transfer.size` bytes from `host` to `destination`.
#define KERNMUX_COMMAND_KIND_WRITE 2
// Copies `transfer.size` bytes from `source` to `destination`, which do not overlap.
#define KERNMUX_COMMAND_KIND_COPY 3
// Repeats `pattern` over `transfer.size` bytes of `destination`.
#define KERNMUX_COMMAND_KIND_FILL 4

// The work-items of a launch. Beyond `dimensions`, sizes are 1 and offsets 0.
typedef struct KernmuxNdRange {
    // 1 to 3.
    uint32_t dimensions;
    // How many work-items there are; never 0.
    uint64_t global[3];
    // The size of a work-group, which divides `global`. All 0 if the backend is to choose, which it never is for a
    // kernel whose signature has a `required_local_size`.
    uint64_t local[3];
    // The first global id.
    uint64_t offset[3];
} KernmuxNdRange;

// Says which fields of an `Argument` count.
typedef uint32_t KernmuxArgumentKind;
// Not given. Only a kernel without a signature gets these.
#define KERNMUX_ARGUMENT_KIND_UNSET 0
// `size` bytes at `offset` in the buffer `object`.
#define KERNMUX_ARGUMENT_KIND_BUFFER 1
// The bytes of `value`.
#define KERNMUX_ARGUMENT_KIND_VALUE 2
// `size` bytes of local memory for each work-group.
#define KERNMUX_ARGUMENT_KIND_LOCAL 3
// A null pointer.
#define KERNMUX_ARGUMENT_KIND_NULL 4
// The image `object`.
#define KERNMUX_ARGUMENT_KIND_IMAGE 5
// `sampler`.
#define KERNMUX_ARGUMENT_KIND_SAMPLER 6

// How an image is sampled: the bits of an OpenCL C `sampler_t`. One address mode, one filter, and maybe `NORMALIZED`.
typedef uint32_t KernmuxSampler;
// Coordinates run from 0 to 1.
#define KERNMUX_SAMPLER_NORMALIZED 1
// The bits of the address mode.
#define KERNMUX_SAMPLER_ADDRESS_MASK 14
// Coordinates are promised to be inside.
#define KERNMUX_SAMPLER_ADDRESS_NONE 0
// Outside, the nearest edge pixel.
#define KERNMUX_SAMPLER_ADDRESS_CLAMP_TO_EDGE 2
// Outside, the border colour.
#define KERNMUX_SAMPLER_ADDRESS_CLAMP 4
// The image repeats.
#define KERNMUX_SAMPLER_ADDRESS_REPEAT 6
// The image repeats, mirrored each time.
#define KERNMUX_SAMPLER_ADDRESS_MIRRORED_REPEAT 8
// The nearest pixel.
#define KERNMUX_SAMPLER_FILTER_NEAREST 16
// A blend of the neighbours.
#define KERNMUX_SAMPLER_FILTER_LINEAR 32

// What one parameter of a kernel receives.
typedef struct KernmuxArgument {
    // Which sort it is.
    KernmuxArgumentKind kind;
    // A sampler's settings.
    KernmuxSampler sampler;
    // A buffer or an image.
    KernmuxHandle object;
    // Where the range of a buffer starts.
    uint64_t offset;
    // The length of that range, or of local memory.
    uint64_t size;
    // A value's bytes.
    struct KernmuxBytes value;
} KernmuxArgument;

// A kernel with its range and arguments.
typedef struct KernmuxLaunch {
    // What to run.
    KernmuxHandle kernel;
    // On which work-items. A device with no such notion gets a single one.
    struct KernmuxNdRange range;
    // By parameter index.
    const struct KernmuxArgument *arguments;
    // How many there are.
    size_t argument_count;
    // Empty, or JSON: `LaunchOptions`.
    struct KernmuxBytes options;
    // Null, or a cell that a backend may store `tag` in, atomically, as the launch starts. A supervisor reads it to
    // name the launch that faulted or hangs. It lasts as long as the process.
    uint32_t *progress;
    // What to store there.
    uint32_t tag;
} KernmuxLaunch;

// Moves or sets bytes. `CommandKind` says which fields count.
typedef struct KernmuxTransfer {
    // The buffer that is read.
    KernmuxHandle source;
    // Where reading starts.
    uint64_t source_offset;
    // The buffer that is written.
    KernmuxHandle destination;
    // Where writing starts.
    uint64_t destination_offset;
    // How many bytes; never 0.
    uint64_t size;
    // Host memory, which is read or written each time the list runs.
    uint8_t *host;
    // 1 to 128 bytes; their number divides `size`.
    struct KernmuxBytes pattern;
} KernmuxTransfer;

// One step of a list.
typedef struct KernmuxCommand {
    // What it does.
    KernmuxCommandKind kind;
    // For `LAUNCH`.
    struct KernmuxLaunch launch;
    // For the other kinds.
    struct KernmuxTransfer transfer;
} KernmuxCommand;

// The commands of one list.
typedef struct KernmuxCommandList {
    // In the order of their effects.
    const struct KernmuxCommand *commands;
    // Never 0.
    size_t count;
    // JSON: `ListOptions`.
    struct KernmuxBytes options;
} KernmuxCommandList;

// When a command ran, in nanoseconds on the device's `clock`. Only differences mean anything.
// A command that could not be timed has an `end_ns` before its `start_ns`.
typedef struct KernmuxSpan {
    // When it began.
    uint64_t start_ns;
    // When it finished.
    uint64_t end_ns;
} KernmuxSpan;
// For a command that could not be timed.
#define KERNMUX_SPAN_UNTIMED (KernmuxSpan){ .start_ns = 1, .end_ns = 0 }

// Devices, buffers, executables, kernels and command lists. Entries are required unless they say otherwise.
typedef struct KernmuxRuntimeV1 {
    // Writes a JSON array of `DeviceInfo`. This is where a vendor's library is opened.
    // With no device it fails as `UNAVAILABLE`, and says why.
    KernmuxStatus (*list_devices)(struct KernmuxSink out, struct KernmuxSink error);
    // Opens the device at `index` in that array.
    KernmuxStatus (*open_device)(uint32_t index, KernmuxHandle *out, struct KernmuxSink error);
    // Optional. Closes a device.
    void (*close_device)(KernmuxHandle device);
    // Makes a buffer that holds zeros, or what `host_memory` holds.
    KernmuxStatus (*create_buffer)(KernmuxHandle device,
                                   const struct KernmuxBufferDesc *desc,
                                   struct KernmuxAllocation *out,
                                   struct KernmuxSink error);
    // Frees a buffer.
    void (*destroy_buffer)(KernmuxHandle device, KernmuxHandle buffer);
    // Copies `size` bytes between `host` and a buffer that has no mapping, and waits. Optional if all have one.
    KernmuxStatus (*transfer)(KernmuxHandle device,
                              KernmuxHandle buffer,
                              KernmuxDirection direction,
                              uint64_t offset,
                              uint8_t *host,
                              uint64_t size,
                              struct KernmuxSink error);
    // Makes writes on one side of a mapping visible on the other. Optional if mappings are coherent.
    KernmuxStatus (*flush)(KernmuxHandle device,
                           KernmuxHandle buffer,
                           KernmuxDirection direction,
                           uint64_t offset,
                           uint64_t size,
                           struct KernmuxSink error);
    // Loads binaries: one, unless the device has the capability `grouped_binaries`.
    // `options` is JSON: `ExecutableOptions`.
    KernmuxStatus (*create_executable)(KernmuxHandle device,
                                       const struct KernmuxBytes *binaries,
                                       size_t count,
                                       struct KernmuxBytes options,
                                       KernmuxHandle *out,
                                       struct KernmuxSink error);
    // Unloads an executable.
    void (*destroy_executable)(KernmuxHandle device, KernmuxHandle executable);
    // Optional. Writes JSON: an `ExecutableInfo`.
    KernmuxStatus (*executable_info)(KernmuxHandle device,
                                     KernmuxHandle executable,
                                     struct KernmuxSink out,
                                     struct KernmuxSink error);
    // Finds a kernel; a built-in one if `executable` is null. `control_code` is usually empty.
    // May write JSON to `info`: a `KernelInfo`.
    KernmuxStatus (*create_kernel)(KernmuxHandle device,
                                   KernmuxHandle executable,
                                   struct KernmuxBytes name,
                                   struct KernmuxBytes control_code,
                                   KernmuxHandle *out,
                                   struct KernmuxSink info,
                                   struct KernmuxSink error);
    // Optional. Releases a kernel.
    void (*destroy_kernel)(KernmuxHandle device, KernmuxHandle kernel);
    // Prepares commands that can be run many times. Their effects appear in order; two lists have no order.
    // `list` and all that it points at stay valid until `destroy_commands`, apart from replaced arguments.
    KernmuxStatus (*create_commands)(KernmuxHandle device,
                                     const struct KernmuxCommandList *list,
                                     KernmuxHandle *out,
                                     struct KernmuxSink error);
    // Releases a list that is not in flight.
    void (*destroy_commands)(KernmuxHandle device, KernmuxHandle commands);
    // Optional; without it the host makes a new list. Replaces all arguments of the launch at `index`, in a list
    // that is not in flight. They stay valid as those of `create_commands` do.
    KernmuxStatus (*update_arguments)(KernmuxHandle device,
                                      KernmuxHandle commands,
                                      size_t index,
                                      const struct KernmuxArgument *arguments,
                                      size_t count,
                                      struct KernmuxSink error);
    // Runs a list and waits for it. Optional if `submit` and `wait` are offered.
    KernmuxStatus (*run)(KernmuxHandle device, KernmuxHandle commands, struct KernmuxSink error);
    // Starts a list that is not in flight, and returns without waiting. Optional, with `wait`, if `run` is offered:
    // the host then calls that on a thread of its own.
    KernmuxStatus (*submit)(KernmuxHandle device, KernmuxHandle commands, struct KernmuxSink error);
    // Waits for a submitted list. Any answer but `NOT_READY` ends its flight.
    KernmuxStatus (*wait)(KernmuxHandle device, KernmuxHandle commands, uint64_t timeout_ns, struct KernmuxSink error);
    // Optional. Writes one span for each command of a timed list, from its last completed run.
    KernmuxStatus (*read_spans)(KernmuxHandle device,
                                KernmuxHandle commands,
                                struct KernmuxSpan *out,
                                size_t count,
                                struct KernmuxSink error);
} KernmuxRuntimeV1;

// The shape of an image.
typedef uint32_t KernmuxImageKind;
// `image1d_t`.
#define KERNMUX_IMAGE_KIND_D1 0
// `image1d_array_t`.
#define KERNMUX_IMAGE_KIND_D1_ARRAY 1
// `image1d_buffer_t`.
#define KERNMUX_IMAGE_KIND_D1_BUFFER 2
// `image2d_t`.
#define KERNMUX_IMAGE_KIND_D2 3
// `image2d_array_t`.
#define KERNMUX_IMAGE_KIND_D2_ARRAY 4
// CM's `image2d_media_block_t`. Elsewhere it is a plain 2D image.
#define KERNMUX_IMAGE_KIND_D2_MEDIA_BLOCK 5
// `image3d_t`.
#define KERNMUX_IMAGE_KIND_D3 6

// What kernels may do with an image.
typedef uint32_t KernmuxImageAccess;
// Read it.
#define KERNMUX_IMAGE_ACCESS_READ_ONLY 1
// Write it.
#define KERNMUX_IMAGE_ACCESS_WRITE_ONLY 2
// Both.
#define KERNMUX_IMAGE_ACCESS_READ_WRITE 3

// The channels of a pixel, in memory order.
typedef uint32_t KernmuxChannelOrder;
// Red.
#define KERNMUX_CHANNEL_ORDER_R 4272
// Red, green.
#define KERNMUX_CHANNEL_ORDER_RG 4274
// Red, green, blue, alpha.
#define KERNMUX_CHANNEL_ORDER_RGBA 4277
// Blue, green, red, alpha.
#define KERNMUX_CHANNEL_ORDER_BGRA 4278

// How one channel is stored.
typedef uint32_t KernmuxChannelType;
// 8 bits for -1 to 1.
#define KERNMUX_CHANNEL_TYPE_SNORM8 4304
// 16 bits for -1 to 1.
#define KERNMUX_CHANNEL_TYPE_SNORM16 4305
// 8 bits for 0 to 1.
#define KERNMUX_CHANNEL_TYPE_UNORM8 4306
// 16 bits for 0 to 1.
#define KERNMUX_CHANNEL_TYPE_UNORM16 4307
// A signed 8-bit integer.
#define KERNMUX_CHANNEL_TYPE_I8 4311
// A signed 16-bit integer.
#define KERNMUX_CHANNEL_TYPE_I16 4312
// A signed 32-bit integer.
#define KERNMUX_CHANNEL_TYPE_I32 4313
// An unsigned 8-bit integer.
#define KERNMUX_CHANNEL_TYPE_U8 4314
// An unsigned 16-bit integer.
#define KERNMUX_CHANNEL_TYPE_U16 4315
// An unsigned 32-bit integer.
#define KERNMUX_CHANNEL_TYPE_U32 4316
// A 16-bit float.
#define KERNMUX_CHANNEL_TYPE_F16 4317
// A 32-bit float.
#define KERNMUX_CHANNEL_TYPE_F32 4318

// A request for an image.
typedef struct KernmuxImageDesc {
    // Its shape.
    KernmuxImageKind kind;
    // What kernels may do with it.
    KernmuxImageAccess access;
    // Its channels.
    KernmuxChannelOrder order;
    // How each is stored.
    KernmuxChannelType channel;
    // Pixels along each axis, with an array's layers as its last axis. Unused axes are 1.
    uint64_t size[3];
} KernmuxImageDesc;

// Images. Every entry is required.
typedef struct KernmuxImagesV1 {
    // Makes an image, whose contents are undefined.
    KernmuxStatus (*create_image)(KernmuxHandle device,
                                  const struct KernmuxImageDesc *desc,
                                  KernmuxHandle *out,
                                  struct KernmuxSink error);
    // Frees an image.
    void (*destroy_image)(KernmuxHandle device, KernmuxHandle image);
    // Copies a whole image to or from `size` tightly packed bytes at `host`, and waits.
    KernmuxStatus (*transfer_image)(KernmuxHandle device,
                                    KernmuxHandle image,
                                    KernmuxDirection direction,
                                    uint8_t *host,
                                    uint64_t size,
                                    struct KernmuxSink error);
} KernmuxImagesV1;

// Compilers. Both entries are required.
typedef struct KernmuxCompilerV1 {
    // Writes a JSON array of `CompilerInfo`.
    KernmuxStatus (*list_compilers)(struct KernmuxSink out, struct KernmuxSink error);
    // Compiles and links `inputs`, which `request` describes in order (JSON: a
    // `CompileRequest`). Writes the product to `output`, and may write JSON to
    // `report`: a `CompileReport`.
    KernmuxStatus (*compile)(struct KernmuxBytes request,
                             const struct KernmuxBytes *inputs,
                             size_t count,
                             struct KernmuxSink output,
                             struct KernmuxSink report,
                             struct KernmuxSink error);
} KernmuxCompilerV1;

// Something that a device counts.
typedef uint32_t KernmuxMetric;
// Cycles of one core.
#define KERNMUX_METRIC_CYCLES 0
// Bytes moved into the device's own memory.
#define KERNMUX_METRIC_DATA_INBOUND 1
// Bytes moved out of the device's own memory.
#define KERNMUX_METRIC_DATA_OUTBOUND 2

// A moment, in units that only its profiler's `interval_usec` knows.
typedef struct KernmuxTime {
    // The clock's reading.
    uint64_t ticks;
} KernmuxTime;

// A metric's running total at one moment. Only differences mean anything.
typedef struct KernmuxMeasurement {
    // When it was read.
    struct KernmuxTime timestamp;
    // The total.
    uint64_t value;
} KernmuxMeasurement;

// What one command added to each metric. Any field may be `UNMEASURED`.
typedef struct KernmuxCost {
    // Of `Metric::CYCLES`.
    uint64_t cycles;
    // Of `Metric::DATA_INBOUND`.
    uint64_t data_inbound;
    // Of `Metric::DATA_OUTBOUND`.
    uint64_t data_outbound;
} KernmuxCost;

// A block of work-groups that one of the device's workers ran.
typedef struct KernmuxEvent {
    // The launch's index in its list.
    uint32_t command;
    // Who ran it, counting from 0. One worker's events never overlap.
    uint32_t worker;
    // The first of its work-groups, in the order in which the backend deals them out.
    uint64_t first_group;
    // How many there are.
    uint64_t groups;
    // How many markers they passed; `UNMEASURED` for a kernel that counts none. A launch's events that
    // have a count are listed in the order of their work-groups.
    uint64_t markers;
    // When, on the clock of the list's spans.
    struct KernmuxSpan span;
} KernmuxEvent;

// The outcome of `read_events`.
typedef struct KernmuxEventCount {
    // How many events were written.
    uint64_t written;
    // How many more there was no room for.
    uint64_t dropped;
} KernmuxEventCount;

// The profiler of a `RuntimeV1`'s devices. Entries are required unless they say otherwise.
typedef struct KernmuxProfilerV1 {
    // Writes JSON: the device's `MetricSources`.
    KernmuxStatus (*sources)(KernmuxHandle device, struct KernmuxSink out, struct KernmuxSink error);
    // Reads a running total. Fails as `UNSUPPORTED` for a metric that has no source.
    KernmuxStatus (*get_metric)(KernmuxHandle device,
                                KernmuxMetric metric,
                                struct KernmuxMeasurement *out,
                                struct KernmuxSink error);
    // Reads the clock.
    struct KernmuxTime (*get_time)(KernmuxHandle device);
    // The whole microseconds from `start` to `end`; 0 if `end` is the earlier.
    uint64_t (*interval_usec)(KernmuxHandle device, struct KernmuxTime start, struct KernmuxTime end);
    // Optional. Writes one cost for each command of a timed list, from its last completed run.
    KernmuxStatus (*read_costs)(KernmuxHandle device,
                                KernmuxHandle commands,
                                struct KernmuxCost *out,
                                size_t count,
                                struct KernmuxSink error);
    // Optional. Writes up to `capacity` events from the last completed run of a list that has an `event_limit`.
    KernmuxStatus (*read_events)(KernmuxHandle device,
                                 KernmuxHandle commands,
                                 struct KernmuxEvent *out,
                                 size_t capacity,
                                 struct KernmuxEventCount *count,
                                 struct KernmuxSink error);
} KernmuxProfilerV1;

// What a `CpuFunction` receives at one `argidx`.
typedef struct KernmuxFunctionArgument {
    // `BUFFER`, which may be written; `VALUE`; `NULL`; or `UNSET`, for an index that the run leaves out.
    KernmuxArgumentKind kind;
    // The bytes, valid during the call. An `int` has 4, a `string` ends with a zero, and a value is 16-byte aligned.
    uint8_t *data;
    // How many there are, a string's zero included.
    uint64_t size;
} KernmuxFunctionArgument;

// A function that a recipe names in `resources.cpus`. Any thread may call it. A failure ends the job.
typedef KernmuxStatus (*KernmuxCpuFunction)(const struct KernmuxFunctionArgument *arguments,
                                            size_t count,
                                            struct KernmuxSink error);

#ifdef __cplusplus
extern "C"
#endif
// Opens a plugin. It must be cheap, and start no driver. Both tables last as long as the process.
__attribute__((visibility("default"))) const KernmuxPluginV1 *kernmux_plugin_entry(const KernmuxHostV1 *host);

#endif  /* KERNMUX_H */

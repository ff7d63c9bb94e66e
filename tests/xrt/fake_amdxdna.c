/* A preload library that stands in for the amdxdna kernel driver, so that unmodified XRT runs
 * with no NPU. Commands finish at once and compute nothing. It trusts XRT's requests.
 *
 * FAKE_NPU_ROOT   folder holding the fake sys/ and dev/ trees; with-npu sets it
 * FAKE_NPU_COPY   "S,D": each command copies its buffer argument S to D (0 is the first buffer)
 * FAKE_NPU_STATE  the state commands end in: 4 completed (default), 5 error, 8 timeout, 3 never ending, ...
 * FAKE_NPU_AFTER  this many commands complete before FAKE_NPU_STATE applies (default 0)
 * FAKE_NPU_LOCK   if set, a mapping beyond `ulimit -l` fails, as it does for an unprivileged user
 * FAKE_NPU_TRACE  if set, print contexts, commands and the start of each buffer on stderr
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE /* it would define some of the functions replaced here */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ---- What XRT sends. Fields we never use are lumped together as `ignored`. ---- */

enum request {
    CLOSE_BUFFER = 0x09,
    CREATE_CONTEXT = 0x40,
    DESTROY_CONTEXT = 0x41,
    CONFIGURE_CONTEXT = 0x42,
    CREATE_BUFFER = 0x43,
    DESCRIBE_BUFFER = 0x44,
    SYNC_BUFFER = 0x45,
    SUBMIT = 0x46,
    QUERY = 0x47,
    SET_DEVICE_STATE = 0x48,
    WAIT = 0x49,
};

enum { KIND_HEAP = 2, KIND_IN_HEAP = 3 }; /* other kinds of buffer are plain shared memory */
enum { TOPIC_GEOMETRY = 1 };
enum { OP_START = 0, OP_CHAIN = 19, OP_START_WITH_CODE = 20 };
enum { STATE_COMPLETED = 4 };

struct qos {
    uint32_t gops, fps, ignored[3], priority;
};

struct context_request {
    uint64_t ignored[2];
    const struct qos *qos;
    uint32_t also_ignored[5];
    uint32_t out_doorbell, out_handle, out_fence;
};

struct user_memory {
    uint64_t ignored;
    char *start;
    uint64_t size;
};

struct buffer_request {
    uint64_t ignored;
    const struct user_memory *user_memory; /* null when the driver allocates */
    uint64_t size;
    uint32_t kind, out_handle;
};

struct describe_request {
    uint64_t ignored[2];
    uint32_t handle, padding;
    uint64_t out_file_offset, out_host_address, out_device_address;
};

struct submit_request {
    uint64_t ignored[3];
    uint64_t command_handle;
    const uint32_t *used_handles; /* the buffers that the driver is to keep in place */
    uint32_t commands, used_count;
    uint64_t out_ticket;
};

struct wait_request {
    uint32_t ignored, milliseconds; /* 0 is no limit */
};

struct query_request {
    uint32_t topic, answer_size;
    void *answer;
};

struct geometry {
    uint32_t ignored;
    uint16_t columns, rows;
    uint32_t also_ignored[2];
    uint16_t compute_rows;
};

/* The contents of a command buffer. */
struct command {
    uint32_t state : 4, ignored : 8, body_words : 11, op : 5;
    uint32_t body[];
};

/* Word positions in a command's body, by op. */
enum {
    START_ARGUMENTS = 1,
    WITH_CODE_EXTRA_COUNT = 4, /* this many more words come before the arguments */
    WITH_CODE_ARGUMENTS = 5,
    CHAIN_LENGTH = 0,
    CHAIN_FAILED_INDEX = 2,
    CHAIN_HANDLES = 6, /* two words each */
};

/* The 32-bit words of the arguments before `bo0` in the fixture's kernel. */
enum { WORDS_BEFORE_BUFFERS = 5 };

/* ---- The device. Its node is a memfd, and allocated buffers are ranges of that file. ---- */

#define DEVICE_NODE "/dev/accel/accel0"
#define NONE UINT64_MAX
enum { PAGE = 4096, HEAP_ADDRESS = 0x4000000, MAX_BUFFERS = 1 << 18, MAX_SLOTS = 8 };

struct buffer {
    uint64_t size, file_offset, device_address;
    char *memory; /* null until mapped, and again once closed */
};

static _Atomic int device_fd = -1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static struct buffer buffers[MAX_BUFFERS]; /* by handle; handles and space are never reused */
static uint32_t last_buffer, last_context;
static uint64_t file_size = PAGE, heap_size, heap_used, next_ticket;
static int kernels_run;
static bool stuck;

static bool is_device(int fd) { return fd >= 0 && fd == device_fd; }

static uint64_t whole_pages(uint64_t size) { return (size + PAGE - 1) / PAGE * PAGE; }

static int setting(const char *name, int fallback)
{
    const char *value = getenv(name);
    return value ? atoi(value) : fallback;
}

/* Read once, so that the stand-in adds as little as it can to a runner's cost. */
static bool tracing;
static int final_state, completed_first;
static unsigned copy_from = MAX_SLOTS, copy_to = MAX_SLOTS;

__attribute__((constructor)) static void read_settings(void)
{
    const char *pair = getenv("FAKE_NPU_COPY");
    if (pair)
        sscanf(pair, "%u,%u", &copy_from, &copy_to);
    tracing = getenv("FAKE_NPU_TRACE");
    final_state = setting("FAKE_NPU_STATE", STATE_COMPLETED);
    completed_first = setting("FAKE_NPU_AFTER", 0);
}

#define TRACE(...) (tracing ? (void)fprintf(stderr, __VA_ARGS__) : (void)0)

/* ---- Running commands ---- */

/* A buffer argument. Commands carry no sizes, so it reaches to the end of its (parent) buffer. */
struct slot {
    char *start;
    size_t size, offset;
    uint32_t handle; /* 0 when the address is in no buffer */
};

static struct slot find_slot(const uint32_t *words)
{
    uintptr_t address;
    memcpy(&address, words, sizeof address);
    for (uint32_t handle = last_buffer; handle > 0; handle--) {
        const struct buffer *buffer = &buffers[handle];
        size_t offset = address - (uintptr_t)buffer->memory;
        if (buffer->memory && offset < buffer->size)
            return (struct slot){buffer->memory + offset, buffer->size - offset, offset, handle};
    }
    return (struct slot){0};
}

static void trace_slot(int index, struct slot slot)
{
    if (!slot.handle)
        return;
    TRACE(" [%d]=bo%u+%zu:", index, slot.handle, slot.offset);
    for (size_t i = 0; i < slot.size && i < 16; i++)
        TRACE("%02x", (unsigned char)slot.start[i]);
}

static void copy_if_asked(const struct slot *slots)
{
    if (copy_from >= MAX_SLOTS || copy_to >= MAX_SLOTS)
        return;
    struct slot from = slots[copy_from], to = slots[copy_to];
    if (from.handle && to.handle)
        memmove(to.start, from.start, from.size < to.size ? from.size : to.size);
}

/* XRT patches buffer addresses into control code, so a kernel that has some shows no slots. */
static void run_kernel(const struct command *command)
{
    const uint32_t *body = command->body, *end = body + command->body_words;
    const uint32_t *word = command->op == OP_START_WITH_CODE
                               ? body + WITH_CODE_ARGUMENTS + body[WITH_CODE_EXTRA_COUNT]
                               : body + START_ARGUMENTS;
    struct slot slots[MAX_SLOTS] = {0};

    TRACE("npu: op=%d words=%d", (int)command->op, (int)command->body_words);
    if (command->op == OP_START || command->op == OP_START_WITH_CODE) {
        for (int i = WORDS_BEFORE_BUFFERS; i > 0 && word < end; i--, word++)
            TRACE(" %x", *word);
        for (int i = 0; (tracing || copy_to < MAX_SLOTS) && i < MAX_SLOTS && word + 2 <= end; i++, word += 2) {
            slots[i] = find_slot(word);
            trace_slot(i, slots[i]);
        }
    }
    TRACE("\n");
    copy_if_asked(slots);
}

/* A chain stops at its first command that does not complete, and takes that command's state. */
static int run_command(uint32_t handle)
{
    struct command *command = (struct command *)buffers[handle].memory;
    int state = STATE_COMPLETED;
    if (command->op == OP_CHAIN) {
        TRACE("npu: chain of %u\n", command->body[CHAIN_LENGTH]);
        for (uint32_t i = 0; i < command->body[CHAIN_LENGTH] && state == STATE_COMPLETED; i++) {
            state = run_command(command->body[CHAIN_HANDLES + 2 * i]);
            if (state != STATE_COMPLETED)
                command->body[CHAIN_FAILED_INDEX] = i;
        }
    } else {
        run_kernel(command);
        if (kernels_run++ >= completed_first)
            state = final_state;
    }
    stuck |= state < STATE_COMPLETED;
    return command->state = state;
}

/* ---- One function per ioctl. Each returns 0 or an errno value. ---- */

static int create_context(struct context_request *request)
{
    const struct qos *qos = request->qos;
    TRACE("npu: hwctx gops=%u fps=%u priority=%u\n", qos->gops, qos->fps, qos->priority);
    request->out_doorbell = UINT32_MAX; /* no doorbell: XRT submits by ioctl */
    request->out_fence = 0;             /* no fence: XRT waits by ioctl */
    request->out_handle = ++last_context;
    return 0;
}

static int place_in_heap(struct buffer *buffer)
{
    if (heap_used + buffer->size > heap_size)
        return ENOMEM;
    buffer->device_address = HEAP_ADDRESS + heap_used;
    heap_used += whole_pages(buffer->size);
    return 0;
}

static int place_in_file(struct buffer *buffer)
{
    if (ftruncate(device_fd, file_size + whole_pages(buffer->size)) != 0)
        return ENOMEM;
    buffer->file_offset = file_size;
    file_size += whole_pages(buffer->size);
    return 0;
}

static int create_buffer(struct buffer_request *request)
{
    struct buffer buffer = {.size = request->size, .file_offset = NONE, .device_address = NONE};
    if (last_buffer + 1 == MAX_BUFFERS)
        return ENOMEM;

    if (request->user_memory) {
        buffer.memory = request->user_memory->start;
        buffer.size = request->user_memory->size;
    } else if (buffer.size == 0) {
        return EINVAL;
    } else {
        int error = request->kind == KIND_IN_HEAP ? place_in_heap(&buffer) : place_in_file(&buffer);
        if (error)
            return error;
    }
    if (request->kind == KIND_HEAP) {
        buffer.device_address = HEAP_ADDRESS;
        heap_size = buffer.size;
        heap_used = 0;
    }
    request->out_handle = ++last_buffer;
    buffers[last_buffer] = buffer;
    return 0;
}

static int describe_buffer(struct describe_request *request)
{
    const struct buffer *buffer = &buffers[request->handle];
    request->out_file_offset = buffer->file_offset;
    request->out_host_address = NONE;
    request->out_device_address = buffer->device_address;
    return 0;
}

static int close_buffer(const uint32_t *handle)
{
    struct buffer *buffer = &buffers[*handle];
    if (buffer->file_offset != NONE) /* give its pages back */
        fallocate(device_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, buffer->file_offset,
                  whole_pages(buffer->size));
    buffer->memory = NULL;
    return 0;
}

static int submit(struct submit_request *request)
{
    for (uint32_t i = 0; i < request->used_count; i++)
        if (!buffers[request->used_handles[i]].memory)
            return ENOENT;
    run_command(request->command_handle);
    request->out_ticket = next_ticket++;
    return 0;
}

static int wait_for_command(const struct wait_request *request)
{
    if (!stuck)
        return 0;
    while (request->milliseconds == 0)
        pause();
    usleep(1000 * (request->milliseconds < 1000000 ? request->milliseconds : 1000000));
    return ETIME;
}

/* Every answer is zeros, except for the array's shape, which is that of a Strix NPU. */
static int query(struct query_request *request)
{
    memset(request->answer, 0, request->answer_size);
    if (request->topic == TOPIC_GEOMETRY)
        *(struct geometry *)request->answer =
            (struct geometry){.columns = 8, .rows = 6, .compute_rows = 4};
    return 0;
}

static int dispatch(enum request request, void *argument)
{
    switch (request) {
    case CREATE_CONTEXT:  return create_context(argument);
    case CREATE_BUFFER:   return create_buffer(argument);
    case DESCRIBE_BUFFER: return describe_buffer(argument);
    case CLOSE_BUFFER:    return close_buffer(argument);
    case SUBMIT:          return submit(argument);
    case QUERY:           return query(argument);
    case WAIT:            return wait_for_command(argument);
    case DESTROY_CONTEXT:
    case CONFIGURE_CONTEXT:
    case SET_DEVICE_STATE:
    case SYNC_BUFFER:     return 0; /* nothing to do */
    }
    return EOPNOTSUPP;
}

/* ---- Replaced libc functions: paths under /sys/bus/pci and /dev/accel go to FAKE_NPU_ROOT ---- */

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))
#define REDIRECT(path) redirect(path, (char[PATH_MAX]){0})

static bool starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *redirect(const char *path, char *scratch)
{
    const char *root = getenv("FAKE_NPU_ROOT");
    if (!root || !(starts_with(path, "/sys/bus/pci") || starts_with(path, "/dev/accel")))
        return path;
    snprintf(scratch, PATH_MAX, "%s%s", root, path);
    return scratch;
}

int stat(const char *path, struct stat *out) { return REAL(stat)(REDIRECT(path), out); }
int lstat(const char *path, struct stat *out) { return REAL(lstat)(REDIRECT(path), out); }
DIR *opendir(const char *path) { return REAL(opendir)(REDIRECT(path)); }
FILE *fopen(const char *path, const char *mode) { return REAL(fopen)(REDIRECT(path), mode); }
FILE *fopen64(const char *path, const char *mode) { return REAL(fopen64)(REDIRECT(path), mode); }

char *realpath(const char *path, char *out)
{
    /* Without the version, dlsym may pick an old realpath that refuses a null `out`. */
    __typeof__(&realpath) real = dlvsym(RTLD_NEXT, "realpath", "GLIBC_2.3");
    const char *root = getenv("FAKE_NPU_ROOT"), *redirected = REDIRECT(path);
    char *result = real(redirected, out);
    if (redirected != path && starts_with(result, root)) /* hide the root again */
        memmove(result, result + strlen(root), strlen(result) - strlen(root) + 1);
    return result;
}

static bool takes_mode(int flags) { return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE; }

int openat(int folder, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return REAL(openat)(folder, REDIRECT(path), flags, mode);
}

/* ---- Replaced libc functions: the device node, which XRT holds open once per process ---- */

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (strcmp(path, DEVICE_NODE) == 0)
        return device_fd = memfd_create("npu", MFD_CLOEXEC);
    return syscall(SYS_openat, AT_FDCWD, REDIRECT(path), flags, mode);
}

/* What `open` becomes in a program built with _FORTIFY_SOURCE. */
int __open_2(const char *path, int flags) { return open(path, flags, 0); }

int close(int fd)
{
    if (is_device(fd))
        device_fd = -1;
    return syscall(SYS_close, fd);
}

/* Allocators call open, close and mmap while starting, when dlsym is unsafe: hence `syscall`. */
void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (!is_device(fd))
        return (void *)syscall(SYS_mmap, hint, size, protection, flags, fd, offset);

    struct rlimit limit;
    if ((flags & MAP_LOCKED) && getenv("FAKE_NPU_LOCK") && !getrlimit(RLIMIT_MEMLOCK, &limit) && size > limit.rlim_cur)
        return errno = EAGAIN, MAP_FAILED;
    flags &= ~MAP_LOCKED;
    void *memory = (void *)syscall(SYS_mmap, hint, size, protection, flags, fd, offset);
    if (memory == MAP_FAILED)
        return memory;
    pthread_mutex_lock(&lock);
    for (uint32_t handle = last_buffer; handle > 0; handle--) {
        if (buffers[handle].file_offset == (uint64_t)offset) {
            buffers[handle].memory = memory;
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (!is_device(fd))
        return syscall(SYS_ioctl, fd, request, argument);

    pthread_mutex_lock(&lock);
    int error = dispatch(_IOC_NR(request), argument);
    pthread_mutex_unlock(&lock);
    if (!error)
        return 0;
    errno = error;
    return -1;
}
